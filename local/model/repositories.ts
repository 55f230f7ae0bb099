import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import PQueue from "p-queue";
import { readCommit, writeCommit } from "../git/commits.ts";
import { DiskStore, EMPTY_TREE, type GitStore } from "../git/store.ts";
import { editTree, isValidPath, MODE } from "../git/trees.ts";
import { identityOf } from "./commits.ts";
import { forkOf } from "./forks.ts";
import type { MergeMethod, Repository, Visibility } from "./records.ts";
import { isBranchOrTag, isValidRefName } from "./refs.ts";
import { Refusal } from "./refusal.ts";
import type { Act, World } from "./world.ts";

export interface RepositoryOptions {
  fullName: string;
  /** Copies this branch with its history. The directory is only read. */
  from?: { dir: string; ref: string };
  /** `main` unless given. */
  defaultBranch?: string;
  /** Committed on top. Null deletes one. */
  files?: Record<string, string | Uint8Array | null>;
  secrets?: Record<string, string>;
  variables?: Record<string, string>;
  /** `public` unless given. */
  visibility?: Visibility;
  /** False keeps the App out. It is never installed under another owner than the first repository's. */
  installed?: boolean;
  deleteBranchOnMerge?: boolean;
  /** All three unless given. */
  mergeMethods?: MergeMethod[];
  /** An empty one, in place of a bare repository on disk. */
  store?: GitStore;
}

async function firstCommit(world: World, git: GitStore, { from, files = {} }: RepositoryOptions): Promise<string> {
  const parent = from && (await readCommit(git, await git.importHistory(from.dir, from.ref)));
  const edits = Object.entries(files).map(async ([path, content]) => {
    if (!isValidPath(path)) throw new Error(`"${path}" cannot be a path in a repository.`);
    return { path, mode: MODE.file, sha: content === null ? null : await git.write("blob", Buffer.from(content)) };
  });
  const tree = await editTree(git, parent?.tree ?? EMPTY_TREE, await Promise.all(edits));
  if (tree === parent?.tree) return parent.sha;
  const author = identityOf(world, world.account("admin", "User"));
  const [parents, message] = parent ? [[parent.sha], "Add files"] : [[], "Initial commit"];
  return (await writeCommit(git, { tree, parents, author, committer: author, message })).sha;
}

async function storeOnDisk({ dir }: World, name: string, defaultBranch: string): Promise<GitStore> {
  await mkdir(join(dir, "repos"), { recursive: true });
  return DiskStore.create(await mkdtemp(join(dir, "repos", `${name}-`)), defaultBranch);
}

export async function createRepository(world: World, options: RepositoryOptions): Promise<Repository> {
  const { fullName, defaultBranch = "main" } = options;
  const [, owner, name] = /^([\w-]+)\/([\w.-]+)$/.exec(fullName) ?? [];
  if (!owner || !name) throw new Error(`"${fullName}" is not a repository name. Use OWNER/NAME.`);
  if (world.repository(owner, name)) throw new Error(`The repository ${fullName} already exists.`);
  if (!isValidRefName(`refs/heads/${defaultBranch}`)) throw new Error(`"${defaultBranch}" is not a branch name.`);

  const git = options.store ?? (await storeOnDisk(world, name, defaultBranch));
  try {
    await git.setRef(`refs/heads/${defaultBranch}`, await firstCommit(world, git, options));
  } catch (error) {
    git.close();
    throw error;
  }
  return register(world, git, { ...options, defaultBranch });
}

/** Gives the actor's fork, which is made unless it exists. */
export async function createFork(
  { world, repo, actor }: Act,
  name: string,
  isDefaultBranchOnly: boolean,
): Promise<Repository> {
  const { login } = actor.account;
  const old = forkOf(world, repo, login);
  if (old) return old;
  if (world.repository(login, name)) throw new Refusal(403, "Name already exists on this account");
  const { defaultBranch, visibility } = repo;
  const git = await repo.git.fork(await mkdtemp(join(world.dir, "repos", `${name}-`)), defaultBranch);
  for (const [ref, sha] of repo.git.refs) {
    if (isDefaultBranchOnly ? ref === `refs/heads/${defaultBranch}` : isBranchOrTag(ref)) await git.setRef(ref, sha);
  }
  const fork = register(world, git, { fullName: `${login}/${name}`, defaultBranch, visibility, installed: false });
  fork.roles.set(actor.account, "admin");
  return Object.assign(fork, { parent: repo, lock: repo.lock });
}

function register(world: World, git: GitStore, options: RepositoryOptions & { defaultBranch: string }): Repository {
  const { fullName, defaultBranch } = options;
  const [owner = "", name = ""] = fullName.split("/");
  const repo: Repository = {
    id: world.nextId(),
    name,
    fullName,
    owner: world.account(owner, "Organization"),
    visibility: options.visibility ?? "public",
    isInstalled: false,
    deletesBranchOnMerge: options.deleteBranchOnMerge ?? false,
    mergeMethods: options.mergeMethods ?? ["merge", "squash", "rebase"],
    roles: new Map(),
    defaultBranch,
    createdAt: world.now(),
    pushedAt: world.now(),
    git,
    lock: new PQueue({ concurrency: 1 }),
    verified: new Set(),
    secrets: { ...options.secrets },
    variables: { ...options.variables },
    issues: [],
    comments: new Map(),
    labels: new Map(),
    checkRuns: new Map(),
    checkRunsBySha: new Map(),
    statusesBySha: new Map(),
    rulesets: new Map(),
    mergeQueue: [],
    workflows: new Map(),
    runs: new Map(),
  };
  world.repositories.set(fullName.toLowerCase(), repo);
  repo.isInstalled = (options.installed ?? true) && repo.owner === world.organization;
  return repo;
}
