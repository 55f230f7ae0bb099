import { type Commit, findCommit, type Identity, readCommit, writeCommit } from "../git/commits.ts";
import { expandSha } from "../git/history.ts";
import { EMPTY_TREE } from "../git/store.ts";
import { editTree, findEntry, isValidPath, type TreeEdit, typeOfMode } from "../git/trees.ts";
import { forbidden, mayChangeWorkflows } from "./access.ts";
import { scanContent } from "./push-protection.ts";
import type { Account, Repository } from "./records.ts";
import { found, Refusal } from "./refusal.ts";
import type { Act, World } from "./world.ts";

export const WORKFLOWS_FOLDER = ".github/workflows";
const MAX_BLOB_BYTES = 100 << 20;

export function identityOf(world: World, account: Account): Identity {
  return { name: account.login, email: `${account.id}+${account.login}@users.noreply.github.com`, time: world.now() };
}

export function accountOf(world: World, { email }: Identity): Account | undefined {
  const login = /^(?:\d+\+)?(.+)@users\.noreply\.github\.com$/.exec(email)?.[1];
  return login ? world.accounts.get(login.toLowerCase()) : undefined;
}

export function branchTip(repo: Repository, branch: string): string | undefined {
  return repo.git.refs.get(`refs/heads/${branch}`);
}

export function defaultCommit(repo: Repository): Promise<Commit> {
  return readCommit(repo.git, found(branchTip(repo, repo.defaultBranch)));
}

/** The full name of the ref that a branch name, tag name or partial ref name means. */
export function qualifyRef(repo: Repository, name: string): string | undefined {
  return [name, `refs/${name}`, `refs/heads/${name}`, `refs/tags/${name}`].find((ref) => repo.git.refs.has(ref));
}

/** The commit that a SHA, its abbreviation or a ref name means. */
export async function resolveCommit(repo: Repository, name: string): Promise<Commit | undefined> {
  if (name === "HEAD") return defaultCommit(repo);
  const sha = repo.git.refs.get(qualifyRef(repo, name) ?? "") ?? (await expandSha(repo.git, name)) ?? name;
  return findCommit(repo.git, sha);
}

export async function requireCommit(repo: Repository, name: string): Promise<Commit> {
  const commit = await resolveCommit(repo, name);
  if (!commit) throw new Refusal(422, `No commit found for SHA: ${name}`);
  return commit;
}

export async function resolveTree(repo: Repository, name: string): Promise<string | undefined> {
  return (await repo.git.read(name))?.type === "tree" ? name : (await resolveCommit(repo, name))?.tree;
}

export function createBlob(act: Act, content: Buffer, statusIfSecret?: number): Promise<string> {
  if (content.length > MAX_BLOB_BYTES) throw new Refusal(422, "Sorry, your input was too large to process.");
  scanContent(act, content, statusIfSecret);
  return act.repo.git.write("blob", content);
}

export function checkPath({ actor }: Act, path: string): void {
  if (!isValidPath(path)) throw new Refusal(422, "tree.path contains a malformed path component");
  if (`${path}/`.startsWith(`${WORKFLOWS_FOLDER}/`) && !mayChangeWorkflows(actor)) throw forbidden(actor);
}

export interface TreeInput {
  path: string;
  mode: string;
  sha?: string | null;
  content?: string;
}

export async function createTree(act: Act, baseName: string | undefined, inputs: TreeInput[]): Promise<string> {
  const { repo } = act;
  const base = baseName === undefined ? EMPTY_TREE : await resolveTree(repo, baseName);
  if (base === undefined) throw new Refusal(422, "base_tree is not a valid tree oid");
  if (inputs.length === 0) throw new Refusal(422, "Invalid tree info");
  const edits: TreeEdit[] = [];
  for (const { path, mode, sha, content } of inputs) {
    checkPath(act, path);
    if ((sha === undefined) === (content === undefined)) {
      throw new Refusal(422, "Must supply either tree.sha or tree.content, and not both.");
    }
    if (sha === null && !(await findEntry(repo.git, base, path))) throw new Refusal(422, "GitRPC::BadObjectState");
    if (typeof sha === "string") {
      const type = typeOfMode(mode);
      const isValid = type === "commit" ? /^[0-9a-f]{40}$/.test(sha) : (await repo.git.read(sha))?.type === type;
      if (!isValid) throw new Refusal(422, `tree.sha ${sha} is not a valid ${type}`);
    }
    edits.push({ path, mode, sha: sha === undefined ? await createBlob(act, Buffer.from(content ?? "")) : sha });
  }
  return editTree(repo.git, base, edits);
}

export interface CommitInput {
  message: string;
  tree: string;
  parents: string[];
  author?: Identity;
  committer?: Identity;
  signature?: string;
}

/** A commit that GitHub itself makes and signs. */
export async function signedCommit({ world, repo, actor }: Act, input: CommitInput): Promise<Commit> {
  const author = input.author ?? identityOf(world, actor.account);
  const committer = { name: "GitHub", email: "noreply@github.com", time: world.now() };
  const commit = await writeCommit(repo.git, { ...input, author, committer });
  repo.verified.add(commit.sha);
  return commit;
}

/** GitHub signs an App's commit only when the App names no author, committer or signature. */
export async function createCommit(act: Act, input: CommitInput): Promise<Commit> {
  const { world, repo, actor } = act;
  if ((await repo.git.read(input.tree))?.type !== "tree") throw new Refusal(422, "Tree SHA does not exist");
  for (const parent of input.parents) {
    if ((await repo.git.read(parent))?.type !== "commit") {
      throw new Refusal(422, "Parent SHA does not exist or is not a commit object");
    }
  }
  if (actor.integration && !input.author && !input.committer && !input.signature) return signedCommit(act, input);
  const author = input.author ?? input.committer ?? identityOf(world, actor.account);
  return writeCommit(repo.git, { ...input, author, committer: input.committer ?? author });
}
