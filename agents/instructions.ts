// Which of a repository's instruction files concern a piece of work.
import { posix } from "node:path";
import { ACTION_PATH } from "../core/names.ts";
import { pathMatcher } from "../core/paths.ts";
import { frontMatterField } from "./front-matter.ts";

export const INSTRUCTION_LIMITS = { files: 200, fileBytes: 2 ** 20, fileChars: 40_000, totalChars: 100_000 };

const FOR_ALL = [/^AGENTS\.md$/i, /^(\.claude\/)?CLAUDE\.md$/i, /^\.github\/copilot-instructions\.md$/i];
/** In capitals only, since a `docs/agents.md` is an ordinary page. */
const NESTED = /\/(AGENTS|CLAUDE)\.md$/;
const BY_GLOB = /^\.github\/instructions\/.+\.instructions\.md$/;
const APPLY_TO_CHARS = 4_000;

export interface Scope {
  /** Files, folders or globs. */
  patterns: string[];
  changed: string[];
}

export interface Instructions {
  /** The most general first, and no text twice. */
  given: { path: string; text: string; appliesTo?: string }[];
  /** Those that may concern the work, but did not fit or could not be read. */
  leftOut: string[];
  /** Those for other parts of the repository. */
  others: string[];
}

/** `read` leaves out a file that is too large, or a link that leads to no file of the commit. */
export async function findInstructions(
  files: string[],
  scope: Scope,
  read: (paths: string[]) => Promise<Map<string, string>>,
): Promise<Instructions> {
  const forAll = FOR_ALL.flatMap((name) => files.filter((path) => name.test(path)));
  const byGlob = files.filter((path) => BY_GLOB.test(path));
  // The installed Action has the roles' own AGENTS.md, which say nothing about the repository.
  const nested = files.filter(
    (path) => NESTED.test(path) && !forAll.includes(path) && !path.startsWith(`${ACTION_PATH}/`),
  );
  const touched = byGlob.length + nested.length > 0 ? pathsIn(scope, files) : [];
  const folders = new Set(touched.flatMap(withFolders));
  const isNear = (path: string): boolean => folders.has(posix.dirname(path));
  const near = nested.filter(isNear).toSorted((a, b) => a.split("/").length - b.split("/").length);
  const wanted = [...forAll, ...byGlob, ...near];
  const texts = await read(wanted.slice(0, INSTRUCTION_LIMITS.files));

  const found: Instructions = { given: [], leftOut: [], others: nested.filter((path) => !isNear(path)) };
  let room = INSTRUCTION_LIMITS.totalChars;
  for (const path of wanted) {
    const text = texts.get(path)?.trim();
    const globs = text && BY_GLOB.test(path) ? globsOf(frontMatterField(text, "applyTo")) : undefined;
    const appliesTo = globs?.join(", ") ?? (forAll.includes(path) ? undefined : `${posix.dirname(path)}/`);
    const size = Math.min(text?.length ?? 0, INSTRUCTION_LIMITS.fileChars);
    const twin = found.given.find((other) => other.text === text);
    if (text === "") continue;
    if (globs && !appliesToAny(globs, touched)) found.others.push(appliesTo ? `${path} (for ${appliesTo})` : path);
    else if (twin) twin.appliesTo &&= appliesTo && [...new Set([twin.appliesTo, appliesTo])].join(", ");
    else if (text === undefined || size > room) found.leftOut.push(path);
    else {
      found.given.push({ path, text, appliesTo });
      room -= size;
    }
  }
  return found;
}

/** A pattern also stands for itself, as the files that it names may not exist yet. */
function pathsIn({ patterns, changed }: Scope, files: string[]): string[] {
  const named = new Set(patterns.map((pattern) => posix.join(".", pattern.trim(), ".")));
  const matches = pathMatcher([...named].filter((glob) => glob === "." || /[*?{[]/.test(glob)));
  const isNamed = (path: string): boolean => withFolders(path).some((each) => named.has(each)) || matches(path);
  return [...changed, ...named, ...(named.size > 0 ? files.filter(isNamed) : [])];
}

function withFolders(path: string): string[] {
  const names = path.split("/");
  return names.map((_name, index) => names.slice(0, index + 1).join("/"));
}

/** Takes a list in any of its spellings: commas in one string, `[a, b]`, or a line for each. */
function globsOf(applyTo: string): string[] {
  const list = applyTo
    .slice(0, APPLY_TO_CHARS)
    .replace(/\s#.*|^\s*- |["']/gm, "")
    .replace(/^\[(.*)\]$/s, "$1");
  return (list.match(/(?:\{[^{}]*\}|[^,\n])+/g) ?? []).map((glob) => glob.trim()).filter(Boolean);
}

function appliesToAny(globs: string[], paths: string[]): boolean {
  if (globs.some((glob) => /^(\*\*\/)?\*+$/.test(glob))) return true;
  // People write `*.ts` for such files at any depth.
  return paths.some(pathMatcher(globs.map((glob) => (glob.includes("/") ? glob : `**/${glob}`))));
}
