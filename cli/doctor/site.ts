// The installation as GitHub has it on the default branch, which is all that counts. A clone may be ahead or behind.
import { unless } from "../../app/github/errors.ts";
import { RulesReader } from "../../app/read/rules.ts";
import { sourceAt } from "../../app/read/source.ts";
import { WORKFLOW_PATH } from "../../core/names.ts";
import type { Rules } from "../../core/rules.ts";
import { connect, type ConnectOptions, type Connection, readRepository } from "../github.ts";
import { type Choices, choicesIn, type Lock, lockIn } from "../init/installed.ts";
import { LOCK_PATH } from "../installation.ts";
import { UserError } from "../user-error.ts";

export interface Site extends Connection {
  token: string;
  repository: Awaited<ReturnType<typeof readRepository>>;
  defaultBranch: string;
  rules: Rules;
  /** Of the files in the folders that Questline reads. */
  paths: string[];
  workflow: string | undefined;
  choices: Choices | undefined;
  lock: Lock | undefined;
}

/** One whose workflow is there, and is Questline's. */
export type InstalledSite = Site & { workflow: string; choices: Choices };

export function isInstalled(site: Site): site is InstalledSite {
  return site.choices !== undefined;
}

export async function readSite(options: ConnectOptions): Promise<Site> {
  const connection = await connect(options);
  const { octokit, at, fullName } = connection;
  const repository = await readRepository(connection);
  const { id, default_branch: defaultBranch } = repository;
  const tip = await unless([403, 404, 409], octokit.rest.git.getRef({ ...at, ref: `heads/${defaultBranch}` }));
  if (!tip) throw new UserError(`${fullName} is empty, or your token cannot read its contents. Check both.`);

  const reach = { ...connection, id, installation: { mayWriteWorkflows: () => Promise.resolve(false) } };
  const commit = tip.data.object.sha;
  const [source, rules] = await Promise.all([sourceAt(reach, commit), new RulesReader(reach).at(commit, new Map())]);
  const files = await source.read([WORKFLOW_PATH, LOCK_PATH]);
  const [workflow, lock] = [WORKFLOW_PATH, LOCK_PATH].map((path) =>
    files.has(path) ? new TextDecoder().decode(files.get(path)) : undefined,
  );
  return {
    ...connection,
    repository,
    defaultBranch,
    rules,
    paths: source.entries.map(({ path }) => path),
    workflow,
    choices: workflow === undefined ? undefined : choicesIn(workflow),
    lock: lock === undefined ? undefined : lockIn(lock),
  };
}
