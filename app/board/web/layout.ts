// Places a task graph in ranks. A link that skips ranks gets a lane of its own in each, so it passes behind no task.
import type { TaskView } from "../model.ts";

/** Sizes along the flow and across it. On a phone the graph flows downwards, with room for two tasks side by side. */
const FLOWS = {
  right: { node: { along: 216, across: 96 }, gap: { along: 48, across: 14 } },
  down: { node: { along: 96, across: 148 }, gap: { along: 34, across: 10 } },
};
const LANE = 6;

interface Slot {
  rank: number;
  task?: TaskView;
  parents: Slot[];
  /** Across the flow. */
  middle: number;
}

interface Size {
  width: number;
  height: number;
}

export interface Layout {
  size: Size;
  nodes: { task: TaskView; box: Size & { left: number; top: number } }[];
  edges: { path: string; from: TaskView }[];
}

export function layOut(tasks: TaskView[], flow: keyof typeof FLOWS): Layout {
  const { node, gap } = FLOWS[flow];
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const slots = new Map<TaskView, Slot>();
  const ranks: Slot[][] = [];
  const links: { from: TaskView; start: Slot; rest: Slot[] }[] = [];
  const add = (slot: Slot): Slot => ((ranks[slot.rank] ??= []).push(slot), slot);
  const slotOf = (task: TaskView): Slot => {
    const known = slots.get(task);
    if (known) return known;
    // Set first, so that a cycle in an edited ledger ends.
    const slot: Slot = { rank: 0, task, parents: [], middle: 0 };
    slots.set(task, slot);
    const before = task.after.flatMap((id) => byId.get(id) ?? []).map((from) => ({ from, start: slotOf(from) }));
    slot.rank = Math.max(0, ...before.map(({ start }) => start.rank + 1));
    for (const { from, start } of before) {
      const lanes: Slot[] = [];
      for (let rank = start.rank + 1; rank < slot.rank; rank++)
        lanes.push(add({ rank, parents: [lanes.at(-1) ?? start], middle: 0 }));
      slot.parents.push(lanes.at(-1) ?? start);
      links.push({ from, start, rest: [...lanes, slot] });
    }
    return add(slot);
  };
  for (const task of tasks) slotOf(task);

  const roomFor = ({ task }: Slot): number => (task ? node.across : LANE);
  const extentOf = (rank: Slot[]): number => rank.reduce((sum, slot) => sum + roomFor(slot) + gap.across, -gap.across);
  const pull = ({ parents }: Slot): number => parents.reduce((sum, { middle }) => sum + middle / parents.length, 0);
  const filled = ranks.filter(Boolean);
  const breadth = Math.max(...filled.map(extentOf));
  for (const rank of filled) {
    let edge = (breadth - extentOf(rank)) / 2;
    for (const slot of rank.sort((a, b) => pull(a) - pull(b))) {
      slot.middle = edge + roomFor(slot) / 2;
      edge += roomFor(slot) + gap.across;
    }
  }

  const xy = (along: number, across: number): [number, number] =>
    flow === "right" ? [along, across] : [across, along];
  const point = (along: number, across: number): string => xy(along, across).join(" ");
  const sizeOf = ([width, height]: [number, number]): Size => ({ width, height });
  const frontOf = ({ rank }: Slot): number => rank * (node.along + gap.along);
  const edges = links.map(({ from, start, rest }) => {
    const curves = rest.map((slot, index) => {
      const [front, was, to] = [frontOf(slot), (rest[index - 1] ?? start).middle, slot.middle];
      const bend = front - gap.along / 2;
      const curve = [point(bend, was), point(bend, to), point(front - 6, to)].join(" ");
      return `L${point(front - gap.along, was)}C${curve}L${point(front - 1, to)}`;
    });
    return { from, path: `M${point(frontOf(start) + node.along, start.middle)}${curves.join("")}` };
  });
  const nodes = tasks.map((task) => {
    const [left, top] = xy(frontOf(slotOf(task)), slotOf(task).middle - node.across / 2);
    return { task, box: { left, top, ...sizeOf(xy(node.along, node.across)) } };
  });
  return { size: sizeOf(xy(ranks.length * (node.along + gap.along) - gap.along, breadth)), nodes, edges };
}
