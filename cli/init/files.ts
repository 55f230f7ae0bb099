// Reads and writes a repository's files for `init`, following no link and leaving no file half written.
import { lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../user-error.ts";

/** By path from the root, in the order of writing. Null removes the file. */
export type Changes = Map<string, string | Buffer | null>;

export function exists(root: string, path: string): boolean {
  const parts = path.split("/");
  return parts.every((_, index) => {
    const place = parts.slice(0, index + 1).join("/");
    const stats = lstatSync(join(root, place), { throwIfNoEntry: false });
    if (!stats?.isSymbolicLink()) return stats !== undefined;
    throw new UserError(`${place} is a link, which GitHub does not follow. Put the files themselves there.`);
  });
}

export function readText(root: string, path: string): string | undefined {
  if (!exists(root, path)) return undefined;
  const bytes = readFileSync(join(root, path));
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${path} is not UTF-8 text. Save it as UTF-8. Nothing was changed.`);
  }
}

export function apply(root: string, changes: Changes): void {
  for (const [path, content] of changes) {
    const file = join(root, path);
    if (content === null) {
      rmSync(file, { recursive: true, force: true });
      continue;
    }
    const draft = `${file}.${process.pid}.tmp`;
    mkdirSync(dirname(file), { recursive: true });
    try {
      writeFileSync(draft, content);
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
  }
}
