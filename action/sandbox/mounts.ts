import { realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";

/** The host paths that a sandbox sees, read-only, and the paths inside them that it does not. The deepest rule wins. */
export interface HostView {
  shown: readonly string[];
  hidden: readonly string[];
}

export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory === "/" ? "/" : `${directory}/`);
}

/** Undefined for a path that is missing or out of the worker's reach. */
export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** The fewest bubblewrap mounts that give the view, outermost first. */
export function mountArguments({ shown, hidden }: HostView): string[] {
  const rules = new Map<string, boolean>();
  for (const path of hidden) rules.set(path, false);
  for (const path of shown) rules.set(resolve(path), true);

  function isShown(path: string): boolean {
    return rules.get(path) ?? (path !== "/" && isShown(dirname(path)));
  }

  const args: string[] = [];
  for (const [path, show] of [...rules].toSorted(([a], [b]) => a.length - b.length)) {
    if (show === isShown(dirname(path))) continue;
    if (show) args.push("--ro-bind", path, path);
    else if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) args.push("--tmpfs", path);
    // Unlike a plain bind, a device bind reads as an empty file, which tools take for "no settings".
    else args.push("--dev-bind", "/dev/null", path);
  }
  return args;
}
