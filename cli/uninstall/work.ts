// Saves what is on Questline's refs, then deletes them. Real git does both: GitHub's diffs leave out binary and large
// changes, and its API cannot delete a ref only if it has not moved.
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa, ExecaError } from "execa";
import { chunks } from "../../app/github/graphql.ts";
import {
  issueOfBranch,
  issueOfRef,
  LEDGER_BRANCH,
  LEDGER_HISTORY,
  ledgerPath,
  ROLE_BRANCHES,
} from "../../core/names.ts";
import { count } from "../../core/text.ts";
import type { Site } from "../doctor/site.ts";
import { UserError } from "../user-error.ts";
import type { Step } from "./step.ts";

const HEADS = "refs/heads/";
const LEDGER_REF = HEADS + LEDGER_BRANCH;
const REFS_A_PUSH = 100;

/** A ref is no longer where it was saved. A hub that is still running ends each quest in its ledger, for one. */
export class Moved extends UserError {}

type Git = (...args: string[]) => Promise<string>;

interface Held {
  ref: string;
  sha: string;
  /** Where it left the branch that it was to be merged into. Undefined when it changes nothing. */
  from?: string;
}

/** A scratch copy of the repository. The user's own clone gets no ref and no object. */
export class Mirror {
  readonly #site: Site;
  #dir: string | undefined;

  constructor(site: Site) {
    this.#site = site;
  }

  /** Brings it up to date. */
  async open(): Promise<Git> {
    const { url, token } = this.#site;
    const isNew = !this.#dir;
    const cwd = (this.#dir ??= await mkdtemp(join(tmpdir(), "questline-")));
    const env = {
      GIT_DIR: cwd,
      GIT_TERMINAL_PROMPT: "0",
      LC_ALL: "C",
      GIT_CONFIG_COUNT: "2",
      GIT_CONFIG_KEY_0: `http.${url}.git.extraHeader`,
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`x-access-token:${token}`)}`,
      GIT_CONFIG_KEY_1: "core.hooksPath",
      GIT_CONFIG_VALUE_1: "/dev/null",
    };
    const git: Git = async (...args) => {
      try {
        return (await execa("git", args, { cwd, env, stdin: "ignore" })).stdout;
      } catch (error) {
        throw error instanceof ExecaError
          ? new UserError(`git ${args[0]} failed: ${String(error.stderr || error.shortMessage)}`)
          : error;
      }
    };
    if (isNew) {
      await git("init", "--bare");
      await git("config", "remote.origin.url", `${url}.git`);
    }
    const fetch = ["fetch", "--quiet", "--prune", "--no-tags"];
    // Every ledger is wanted. Of the code, git fetches only the files that a patch needs.
    await git(...fetch, "--no-filter", "origin", `+${HEADS}questline/*:${HEADS}questline/*`);
    await git(...fetch, "--filter=blob:none", "origin", `+${HEADS}*:${HEADS}*`, "+refs/questline/*:refs/questline/*");
    return git;
  }

  async close(): Promise<void> {
    if (this.#dir) await rm(this.#dir, { recursive: true, force: true });
  }
}

export async function workSteps(site: Site, mirror: Mirror, folder: string): Promise<Step[]> {
  const git = await mirror.open();
  const held = await listHeld(site, git);
  const file = async (name: string): Promise<string> => {
    await mkdir(folder, { recursive: true });
    // Unreviewed code must not get into a commit by `git add --all`. A folder that has rules of its own keeps them.
    if ((await readdir(folder)).length === 0) await writeFile(join(folder, ".gitignore"), "*\n");
    return join(folder, name);
  };
  const saves = held.flatMap(({ ref, sha, from }): Step[] => {
    // Named for the commit, so that a second run never writes over other work.
    const name = `${ref.replace(/^refs\/(heads\/)?/, "").replaceAll(/[^\w.]+/g, "-")}-${sha.slice(0, 10)}`;
    if (ref === LEDGER_REF) {
      const run = async (): Promise<string> => await git("archive", "--output", await file(`${name}.tar`), sha);
      return [{ what: `Save the ledgers as ${join(folder, name)}.tar`, run }];
    }
    if (!from) return [];
    const run = async (): Promise<string> =>
      await git(
        "diff-tree",
        "--patch",
        "--binary",
        "--full-index",
        `--output=${await file(`${name}.patch`)}`,
        from,
        sha,
      );
    return [{ what: `Save ${ref} as ${join(folder, name)}.patch, a change to ${from.slice(0, 10)}`, run }];
  });
  if (held.length === 0) return [];

  const branches = held.filter(({ ref }) => ref.startsWith(HEADS)).map(({ ref }) => ref.slice(HEADS.length));
  const others = held.length - branches.length;
  const names = [...branches, ...(others > 0 ? [`${count(others, "ref")} under refs/questline`] : [])];
  const remove = async (): Promise<void> => {
    // The ledgers go last: they tell a later run which branches are Questline's.
    const { ledger = [], rest = [] } = Object.groupBy(held, ({ ref }) => (ref === LEDGER_REF ? "ledger" : "rest"));
    for (const batch of [...chunks(rest, REFS_A_PUSH), ...chunks(ledger, 1)]) {
      const leases = batch.map(({ ref, sha }) => `--force-with-lease=${ref}:${sha}`);
      await git("push", "--quiet", ...leases, "origin", ...batch.map(({ ref }) => `:${ref}`)).catch((error: Error) => {
        throw /stale info|cannot lock ref/.test(error.message) ? new Moved(error.message) : error;
      });
    }
  };
  return [...saves, { what: `Delete ${new Intl.ListFormat("en-GB").format(names)}`, run: remove }];
}

/** A branch that an open pull request is from or into stays, so that it can still be merged. */
async function listHeld({ octokit, at, defaultBranch, repository }: Site, git: Git): Promise<Held[]> {
  const lines = await git("for-each-ref", "--format=%(refname) %(objectname)", HEADS, "refs/questline/");
  const tips = new Map(lines.split("\n").map((line) => line.split(" ") as [string, string]));
  const pulls = await octokit.paginate(octokit.rest.pulls.list, { ...at, state: "open", per_page: 100 });
  const inUse = pulls.flatMap(({ head, base }) => [base.ref, ...(head.repo?.id === repository.id ? [head.ref] : [])]);
  const ledgers = tips.has(LEDGER_REF) ? (await git("ls-tree", "-r", "--name-only", LEDGER_REF)).split("\n") : [];

  const held: Held[] = [];
  for (const [ref, sha] of tips) {
    const branch = ref.startsWith(HEADS) ? ref.slice(HEADS.length) : undefined;
    const issue = branch === undefined ? issueOfRef(ref) : issueOfBranch(branch);
    const path = issue !== undefined && ledgers.includes(ledgerPath(issue)) ? ledgerPath(issue) : undefined;
    if (ref === LEDGER_REF || ref.startsWith(`refs/${LEDGER_HISTORY}`)) {
      held.push({ ref, sha });
      continue;
    }
    // A person can name a branch quest/7 too.
    if (branch && (!(path || branch.startsWith(ROLE_BRANCHES)) || [defaultBranch, ...inUse].includes(branch))) continue;
    const named = path && baseIn(await git("cat-file", "blob", `${LEDGER_REF}:${path}`));
    const base = HEADS + (named && tips.has(HEADS + named) ? named : defaultBranch);
    // With no history in common, all that it has is the change.
    const fork = await git("merge-base", base, sha).catch(() => git("hash-object", "-t", "tree", "/dev/null"));
    const [before, after] = (await git("rev-parse", `${fork}^{tree}`, `${sha}^{tree}`)).split("\n");
    held.push({ ref, sha, from: before === after ? undefined : fork });
  }
  return held;
}

/** Of any format, and a damaged ledger is no reason to lose the work. */
function baseIn(text: string): string | undefined {
  try {
    return (JSON.parse(text) as { quest?: { base?: string } }).quest?.base;
  } catch {
    return undefined;
  }
}
