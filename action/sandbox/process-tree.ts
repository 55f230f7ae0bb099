import { existsSync, readdirSync, readFileSync } from "node:fs";

/** Linux reports CPU time in hundredths of a second on every architecture that runners have. */
export const TICK_MS = 10;

export interface Process {
  pid: number;
  depth: number;
  /** The program's name alone: its arguments may hold a secret. */
  name: string;
  /** As `ps` shows it. */
  state: string;
  /** With that of the children that it has waited for. */
  cpuMs: number;
}

type Entry = Omit<Process, "depth"> & { parent: number; group: number };

/** A process, its descendants and the orphans of its group, parents first. Empty where there is no /proc. */
export function processTree(root: number): Process[] {
  const ids = existsSync("/proc/self/stat") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  const all = ids.flatMap(readEntry);
  const children = Map.groupBy(all, ({ parent }) => parent);
  const tree = new Map<number, Process>();
  const stack = all.filter(({ pid, group }) => pid === root || group === root).map((entry) => ({ entry, depth: 0 }));
  stack.reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { pid, name, state, cpuMs } = next.entry;
    if (tree.has(pid)) continue;
    tree.set(pid, { pid, depth: next.depth, name, state, cpuMs });
    for (const entry of children.get(pid)?.toReversed() ?? []) stack.push({ entry, depth: next.depth + 1 });
  }
  return [...tree.values()];
}

function readEntry(id: string): Entry[] {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${id}/stat`, "utf8");
  } catch {
    // It has just ended.
    return [];
  }
  // The name may hold spaces and brackets.
  const end = stat.lastIndexOf(")");
  const fields = stat.slice(end + 2).split(" ");
  const [state = "?", parent, group] = fields;
  const cpuMs = TICK_MS * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
  const name = stat.slice(stat.indexOf("(") + 1, end);
  return [{ pid: Number(id), name, state, cpuMs, parent: Number(parent), group: Number(group) }];
}
