// A repository's files as the loader sees them, and which of them can matter to a team.
import { LIMITS } from "../../core/limits.ts";
import { isMisnamedConfig } from "./misnamed.ts";

export interface Entry {
  path: string;
  /** Git's, such as `100644`. */
  mode: string;
  size: number;
}

export interface Source {
  /** `owner/repo`. */
  name: string;
  /** All that is below `TEAM_FOLDERS`, and any of those that is itself a link. Folders may be left out. */
  entries: Entry[];
  /** Each call may be a request, so it is made seldom and with many paths. */
  read(paths: string[]): Promise<Map<string, Uint8Array>>;
}

/** The top-level folders that a source lists recursively. */
export const TEAM_FOLDERS = [".github", ".claude", ".kader"];
export const AGENTS_PATH = ".github/questline/agents";

const TEAM_FILE =
  /^(\.github(\/questline(\.ya?ml|\/[^/]+\.ya?ml|\/(agents|skills|commands)(\/.*)?)?|\/agents(\/.*)?)?|\.claude(\/(agents|skills)(\/.*)?)?|\.kader(\/subagents(\/.*)?)?)$/is;

/** Whether a change to this path can change the team, or what is reported about it. */
export function isTeamFile(path: string): boolean {
  return TEAM_FILE.test(path) || isMisnamedConfig(path);
}

export function isFolder({ mode }: Entry): boolean {
  return /^0?40/.test(mode);
}

export function isPlainFile({ mode }: Entry): boolean {
  return mode.startsWith("100");
}

/** A source, with how its files are named in problems. */
export interface Place {
  source: Source;
  isRepository: boolean;
  /** Its team's files, links and submodules, in order of path. */
  entries: Entry[];
  nameOf: (path: string) => string;
}

export function placeOf(source: Source, isRepository: boolean): Place {
  const entries = source.entries
    .filter((entry) => !isFolder(entry) && isTeamFile(entry.path))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  return { source, isRepository, entries, nameOf: (path) => (isRepository ? path : `${source.name}:${path}`) };
}

export const NOT_PLAIN =
  "This is a link or a submodule, which Questline does not follow. Put the files themselves here.";

/** Why a file is not to be read, if it is not. */
export function obstacle(entry: Entry, limit: number = LIMITS.agentBytes): string | undefined {
  if (!isPlainFile(entry)) return NOT_PLAIN;
  return entry.size > limit
    ? `The file is larger than ${limit / 1024} KiB. Move long text into scripts or skills.`
    : undefined;
}

export function sizeOf(entries: Entry[]): number {
  return entries.reduce((sum, { size }) => sum + size, 0);
}

/** Gives each entry's bytes. A file that was listed and did not come is a passing failure, never an absence. */
export async function readAll({ source }: Place, entries: Entry[]): Promise<(entry: Entry) => Uint8Array> {
  const files = entries.length > 0 ? await source.read(entries.map(({ path }) => path)) : undefined;
  return ({ path }) => {
    const bytes = files?.get(path);
    if (!bytes) throw new Error(`${source.name} lists ${path}, but did not return it.`);
    return bytes;
  };
}

const UTF8 = new TextDecoder();

export function textOf(bytes: Uint8Array): string {
  return UTF8.decode(bytes);
}
