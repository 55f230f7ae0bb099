/** A path inside a tree with one character for each byte, because neither git nor Linux requires names to be UTF-8. */
export type BytePath = string;

export const bytesOf = (path: BytePath): Buffer => Buffer.from(path, "latin1");
export const textOf = (path: BytePath): string => (/[\x80-\xff]/.test(path) ? bytesOf(path).toString() : path);

/** The path on disk of `path` under an ordinary directory name. */
export function under(directory: string, path: BytePath): Buffer {
  return Buffer.concat([Buffer.from(`${directory}/`), bytesOf(path)]);
}

/** The directories above a path, outermost first. */
export function parentsOf(path: BytePath): BytePath[] {
  const parents: BytePath[] = [];
  for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) parents.push(path.slice(0, end));
  return parents;
}

/** Every directory above any of the paths, the root included. */
export function directoriesOf(...lists: Iterable<BytePath>[]): Set<BytePath> {
  const found = new Set<BytePath>([""]);
  for (const paths of lists) {
    for (const path of paths) {
      for (let [above] = splitName(path); !found.has(above); [above] = splitName(above)) found.add(above);
    }
  }
  return found;
}

/** Whether the path, or a directory above it, is one of `roots`. */
export function isUnderAny(path: BytePath, roots: { has(path: BytePath): boolean }): boolean {
  return roots.has("") || roots.has(path) || parentsOf(path).some((parent) => roots.has(parent));
}

export function splitName(path: BytePath): [directory: BytePath, name: BytePath] {
  const slash = path.lastIndexOf("/");
  return [path.slice(0, Math.max(slash, 0)), path.slice(slash + 1)];
}

/** The form that git's `-z` options read and write. */
export const joinRecords = (records: readonly string[]): Buffer =>
  bytesOf(records.map((record) => `${record}\0`).join(""));
export const splitRecords = (output: Buffer): string[] => output.toString("latin1").split("\0").slice(0, -1);
