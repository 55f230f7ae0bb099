// Seeded task graphs, and the least time that any scheduler could take for one.
import { createHash } from "node:crypto";

/** Each task depends on up to two earlier ones. */
export function randomGraph(tasks: number, seed: string): number[][] {
  return Array.from({ length: tasks }, (_, n) => {
    const dice = createHash("sha256").update(`${seed}:${tasks}:${n}`).digest();
    const picks = [1, 3].slice(0, n > 0 ? dice.readUInt8(0) % 3 : 0).map((at) => dice.readUInt16BE(at) % n);
    return [...new Set(picks)];
  });
}

/** In tasks: the longer of the critical path and the work over the slots. */
export function boundOf(graph: number[][], slots: number): number {
  const depths: number[] = [];
  for (const earlier of graph) depths.push(1 + Math.max(0, ...earlier.map((other) => depths[other] ?? 0)));
  return Math.max(...depths, graph.length / slots);
}
