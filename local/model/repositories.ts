import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import PQueue from "p-queue";
import { readCommit, writeCommit } from "../git/commits.ts";
import { EMPTY_TREE, GitStore } from "../git/store.ts";
import { editTree, isValidPath, MODE } from "../git/trees.ts";
import { identityOf } from "./commits.ts";
import type { MergeMethod, Repository, Visibility } from "./records.ts";
import { isValidRefName } from "./refs.ts";
import type { World } from "./world.ts";

export interface RepositoryOptions {
  fullName: string;
  /** Copies this branch with its history. The directory is only read. */
  from?: { dir: string; ref: string };
  /** `main` unless given. */
  defaultBranch?: string;
  /** Committed on top. */
  files?: Record<string, string | Uint8Array>;
  secrets?: Record<string, string>;
  variables?: Record<string, string>;
  /** `public` unless given. */
  visibility?: Visibility;
  /** False keeps the App out. It is never installed under another owner than the first repository's. */
  installed?: boolean;
  deleteBranchOnMerge?: boolean;
  /** All three unless given. */
  mergeMethods?: MergeMethod[];
}

async function firstCommit(world: World, git: GitStore, { from, files = {} }: RepositoryOptions): Promise<string> {
  const parent = from && (await readCommit(git, await git.importHistory(from.dir, from.ref)));
  const edits = Object.entries(files).map(async ([path, content]) => {
    if (!isValidPath(path)) throw new Error(`"${path}" cannot be a path in a repository.`);
    return { path, mode: MODE.file, sha: await git.write("blob", Buffer.from(content)) };
  });
  const tree = await editTree(git, parent?.tree ?? EMPTY_TREE, await Promise.all(edits));
  if (tree === parent?.tree) return parent.sha;
  const author = identityOf(world, world.account("admin", "User"));
  const [parents, message] = parent ? [[parent.sha], "Add files"] : [[], "Initial commit"];
  return (await writeCommit(git, { tree, parents, author, committer: author, message })).sha;
}

export async function createRepository(world: World, options: RepositoryOptions): Promise<Repository> {
  const { fullName, defaultBranch = "main" } = options;
  const [, owner, name] = /^([\w-]+)\/([\w.-]+)$/.exec(fullName) ?? [];
  if (!owner || !name) throw new Error(`"${fullName}" is not a repository name. Use OWNER/NAME.`);
  if (world.repository(owner, name)) throw new Error(`The repository ${fullName} already exists.`);
  if (!isValidRefName(`refs/heads/${defaultBranch}`)) throw new Error(`"${defaultBranch}" is not a branch name.`);

  await mkdir(join(world.dir, "repos"), { recursive: true });
  const git = await GitStore.create(await mkdtemp(join(world.dir, "repos", `${name}-`)), defaultBranch);
  try {
    await git.setRef(`refs/heads/${defaultBranch}`, await firstCommit(world, git, options));
  } catch (error) {
    git.close();
    throw error;
  }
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
    workflows: new Map(),
    runs: new Map(),
  };
  world.repositories.set(fullName.toLowerCase(), repo);
  repo.isInstalled = (options.installed ?? true) && repo.owner === world.organization;
  return repo;
}
