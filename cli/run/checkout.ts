// The user's repository. Nothing here writes to its working tree, index or HEAD.
import { execa } from "execa";
import { oneLine } from "../../core/text.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";

const NOBODY = { name: "Questline", email: "questline@localhost" };
const SLUG_CHARS = 40;

export interface Checkout {
  root: string;
  head: string;
  /** Files that differ from HEAD, or are untracked. */
  changed: number;
}

/** Detached, so that another Ctrl-C cannot end it while work is being saved. */
function git(
  dir: string,
  args: string[],
  more: { input?: string | Uint8Array; env?: NodeJS.ProcessEnv } = {},
): Promise<{ stdout: string }> {
  return execa("git", ["--no-optional-locks", "-C", dir, ...args], { input: "", detached: true, ...more });
}

async function ask(dir: string, ...args: string[]): Promise<string | undefined> {
  return (await git(dir, args).catch(() => undefined))?.stdout;
}

export async function openCheckout(dir: string): Promise<Checkout> {
  const root = await ask(dir, "rev-parse", "--show-toplevel");
  if (!root)
    throw new UserError(`${printable(dir)} is not in a git repository. Go to one, or run \`git init\` and commit.`);
  const [head, status = ""] = await Promise.all([
    ask(root, "rev-parse", "--verify", "--quiet", "HEAD^{commit}"),
    ask(root, "status", "--porcelain"),
  ]);
  if (!head) throw new UserError("This branch has no commit yet. A quest starts from HEAD, so commit first.");
  if (head.length > 40) throw new UserError("This repository uses SHA-256, and Questline works only with SHA-1.");
  return { root, head, changed: status.split("\n").filter(Boolean).length };
}

/** The ids of HEAD's files below these folders, by path. */
export async function committedIn({ root, head }: Checkout, folders: string[]): Promise<Map<string, string>> {
  const { stdout } = await git(root, ["ls-tree", "-r", "-z", head, "--", ...folders]);
  return new Map([...stdout.matchAll(/ (\w{40})\t([^\0]+)/g)].map(([, id = "", path = ""]) => [path, id]));
}

export function branchNameFor(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["task"];
  const slug = Array.from(`${words.join("-")}-`)
    .slice(0, SLUG_CHARS + 1)
    .join("");
  // A name of digits alone is that of a quest on GitHub.
  return `quest/${slug.replace(/-[^-]*$/, "").replace(/^\d+$/, "task-$&")}`;
}

/**
 * Copies the commits from HEAD to `tip` out of the repository at `source`, as the user's own, and resolves to the new
 * branch that has them. That is `name`, or the first like it that is free.
 */
export async function saveBranch(checkout: Checkout, source: string, tip: string, name: string): Promise<string> {
  const { root, head } = checkout;
  const range = `${tip}\n^${head}\n`;
  const pack = await execa("git", ["--git-dir", source, "pack-objects", "--quiet", "--revs", "--stdout"], {
    input: range,
    encoding: "buffer",
    maxBuffer: Infinity,
    stripFinalNewline: false,
    detached: true,
  });
  await git(root, ["unpack-objects", "-q"], { input: pack.stdout });

  const env = (await ask(root, "var", "GIT_COMMITTER_IDENT")) ? {} : identityOf(NOBODY);
  const format = ["--no-show-signature", "--reverse", "--topo-order", "-z", "--format=%H %T %P%n%B"];
  const copies = new Map<string, string>();
  for (const entry of (await git(root, ["log", ...format, `${head}..${tip}`])).stdout.split("\0").filter(Boolean)) {
    const [ids = "", ...message] = entry.split("\n");
    const [commit = "", tree = "", ...parents] = ids.split(" ");
    const flags = parents.flatMap((parent) => ["-p", copies.get(parent) ?? parent]);
    const made = await git(root, ["commit-tree", "--no-gpg-sign", ...flags, tree], { input: message.join("\n"), env });
    copies.set(commit, made.stdout);
  }

  const taken = (await git(root, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])).stdout.split("\n");
  // Git cannot have both a branch `quest` and one below it.
  const stem = taken.includes("quest") ? name.replace("/", "-") : name;
  let branch = stem;
  for (let serial = 2; taken.some((other) => `${other}/`.startsWith(`${branch}/`)); serial++)
    branch = `${stem}-${serial}`;
  // The empty old value makes git refuse to move a branch that has appeared since.
  await git(root, ["update-ref", "-m", "questline run", `refs/heads/${branch}`, copies.get(tip) ?? tip, ""], { env });
  return branch;
}

export async function summaryOf({ root, head }: Checkout, branch: string): Promise<string> {
  return oneLine((await ask(root, "diff-tree", "-r", "--shortstat", head, `refs/heads/${branch}`)) ?? "");
}

function identityOf({ name, email }: typeof NOBODY): NodeJS.ProcessEnv {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}
