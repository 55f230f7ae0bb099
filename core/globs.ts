// Globs, matched without a regular expression: one made from `*a*a*a*a*b` would hold up a hub for minutes on a long name.
import { LIMITS } from "./limits.ts";

const STAR = Symbol("*");
type Token = typeof STAR | ((character: string) => boolean);

const BRACES = /\{(?:([^{}]*,[^{}]*)|(\w)\.\.(\w))\}/;
const TOKEN = /\\?./gsu;
const TOKEN_OR_CLASS = /\[[^[\]]+\]|\\?./gsu;

/** What its braces stand for; undefined when the glob is past the limits. */
export function alternativesOf(glob: string): string[] | undefined {
  if (glob.length > LIMITS.globChars) return undefined;
  const done: string[] = [];
  for (const left = [glob]; left.length > 0;) {
    const next = left.pop()!;
    const braces = BRACES.exec(next);
    if (!braces) done.push(next);
    const choices = braces ? (braces[1]?.split(",") ?? [`[${braces[2]}-${braces[3]}]`]) : [];
    left.push(...choices.map((choice) => next.replace(BRACES, () => choice)));
    if (done.length + left.length > LIMITS.globAlternatives) return undefined;
  }
  return done;
}

/** Each star first takes nothing, and only the last one is ever asked to take more. */
function fits<Item>(pattern: (typeof STAR | ((item: Item) => boolean))[], items: Item[]): boolean {
  let [at, index, star, resume] = [0, 0, -1, 0];
  while (index < items.length) {
    const token = pattern[at];
    if (token === STAR && at === pattern.length - 1) return true;
    if (token === STAR) [star, resume] = [at++, index];
    else if (token?.(items[index]!)) [at, index] = [at + 1, index + 1];
    else if (star < 0) return false;
    else [at, index] = [star + 1, ++resume];
  }
  return pattern.slice(at).every((token) => token === STAR);
}

function tokenOf(text: string): Token {
  if (text === "*") return STAR;
  if (text === "?") return () => true;
  const [, not, set] = /^\[([!^]?)(.+)\]$/su.exec(text) ?? [];
  const literal = text.replace(/^\\(?=.)/su, "");
  if (!set) return (character) => character === literal;
  const ranges = [...set.matchAll(/(.)(?:-(.))?/gsu)];
  return (character) => ranges.some(([, low = "", high = low]) => character >= low && character <= high) === !not;
}

/** For one name, with no braces. `[id]` is a set of letters, and also the folder of that name that web frameworks have. */
export function nameMatcher(glob: string): (name: string) => boolean {
  if (!/[*?[\\]/.test(glob)) return (name) => name === glob;
  const readings = glob.includes("[") ? [TOKEN_OR_CLASS, TOKEN] : [TOKEN];
  const patterns = readings.map((reading) => (glob.match(reading) ?? []).map(tokenOf));
  return (name) => patterns.some((pattern) => fits(pattern, Array.from(name)));
}

/** For a path's names, with no braces. What matches a folder matches all that is in it, and `**.js` is at any depth. */
export function folderMatcher(glob: string): (names: string[]) => boolean {
  const parts = glob.split("/").filter(Boolean);
  const pattern = parts.flatMap((part): Token[] =>
    part === "**" ? [STAR] : part.startsWith("**") ? [STAR, nameMatcher(part)] : [nameMatcher(part)],
  );
  pattern.push(STAR);
  return (names) => fits(pattern, names);
}
