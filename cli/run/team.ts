// The team of a local run: the working tree's files, with the user's own in the place of an organisation's.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import {
  directorySource,
  isTeamFile,
  loadTeam,
  type Problem,
  type Source,
  type Team,
} from "../../agents/loader/index.ts";
import { isPlainFile, TEAM_FOLDERS, textOf } from "../../agents/loader/source.ts";
import { readConfig } from "../../core/config-file.ts";
import { CONFIG_PATH } from "../../core/names.ts";
import { UserError } from "../user-error.ts";
import { problemLine } from "../validate.ts";
import { type Checkout, committedIn } from "./checkout.ts";

export const HOME_REPOSITORY = "acme/.github";
const IS_CONFIG = /^\.github\/questline\.ya?ml$/i;

type Files = Map<string, Uint8Array>;

export interface LocalTeam {
  team: Team;
  /** The working tree's team files, and the home config's under the paths that a repository has for them. */
  own: Files;
  home: Files;
  /** The personal agents that are on. */
  enabled: string[];
  /** The names of the providers that the repository's config defines. */
  ownProviders: string[];
  warnings: string[];
}

export function homeConfigDir(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "questline");
}

export async function readTeam({ root }: Checkout): Promise<LocalTeam> {
  const repository = directorySource(root);
  const home = homeFiles(homeConfigDir());
  const organisation = sourceOf(HOME_REPOSITORY, home);
  const { problems, blockers } = await loadTeam({ repository, organisation, offline: true });
  if (blockers.length > 0) throw new UserError(blockers.map(lineOf).join("\n"));

  const own = await repository.read(repository.entries.filter(isPlainFile).map(({ path }) => path));
  // Only the user turns their agents on: a repository's list is about its organisation's.
  const enabled = (await loadTeam({ repository: sourceOf("", home), offline: true })).config.enabled_agents;
  const team = await loadTeam({
    repository: sourceOf("", withSettings(own, { enabled_agents: enabled })),
    organisation,
    offline: true,
  });
  const warnings = [
    ...new Set([...problems, ...team.problems.filter(({ file }) => !IS_CONFIG.test(file))].map(lineOf)),
  ];
  return { team, own, home, enabled, ownProviders: Object.keys(statedIn(own).providers ?? {}), warnings };
}

/** What makes HEAD's team files those of the working tree, with `settings` over the config's own. */
export async function rulesFiles(
  checkout: Checkout,
  own: Files,
  settings: object,
): Promise<Record<string, Uint8Array | null>> {
  const wanted = withSettings(own, settings);
  const committed = await committedIn(checkout, TEAM_FOLDERS);
  const gone = [...committed.keys()].filter((path) => isTeamFile(path) && !wanted.has(path) && path.includes("/"));
  // A file that is left alone keeps its mode.
  const changed = [...wanted].filter(([path, bytes]) => committed.get(path) !== blobId(bytes));
  return Object.fromEntries([...gone.map((path) => [path, null] as const), ...changed]);
}

/** `_extends` goes, because there is no other repository to read. */
export function withSettings(files: Files, settings: object): Files {
  const config = { ...statedIn(files), _extends: undefined, ...settings };
  return new Map([
    ...[...files].filter(([path]) => !IS_CONFIG.test(path)),
    [CONFIG_PATH, Buffer.from(stringify(config))],
  ]);
}

export function statedIn(files: Files): Record<string, object | undefined> {
  const [, bytes = new Uint8Array()] = [...files].find(([path]) => IS_CONFIG.test(path)) ?? [];
  return readConfig(CONFIG_PATH, textOf(bytes), () => []).stated as Record<string, object>;
}

/** Links are followed here, since that is how people keep their dotfiles. */
function homeFiles(dir: string): Files {
  const files: Files = new Map();
  for (const name of existsSync(dir) ? readdirSync(dir) : []) {
    if (/^config\.ya?ml$/i.test(name)) files.set(CONFIG_PATH, readFileSync(join(dir, name)));
    if (name !== "agents" && name !== "skills") continue;
    for (const below of readdirSync(join(dir, name), { recursive: true, encoding: "utf8" })) {
      const path = join(dir, name, below);
      if (below.split("/").includes(".git") || !statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
      files.set(`.github/questline/${name}/${below}`, readFileSync(path));
    }
  }
  return files;
}

function sourceOf(name: string, files: Files): Source {
  const entries = [...files].map(([path, { length }]) => ({ path, mode: "100644", size: length }));
  return { name, entries, read: async () => files };
}

function lineOf(problem: Problem): string {
  const [repository, path = ""] = problem.file.split(":");
  const inHome = path === CONFIG_PATH ? "config.yml" : path.replace(".github/questline/", "");
  return problemLine(repository === HOME_REPOSITORY ? { ...problem, file: join(homeConfigDir(), inHome) } : problem);
}

function blobId(bytes: Uint8Array): string {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}
