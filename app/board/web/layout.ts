// Places a task graph in columns. A link that skips columns gets a lane of its own in each, so it passes behind no task.
import type { TaskView } from "../model.ts";

export const NODE = { width: 208, height: 78 };
const GAP = { x: 52, y: 14 };
const LANE = 6;

interface Slot {
  column: number;
  task?: TaskView;
  parents: Slot[];
  /** Of its middle. */
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  nodes: { task: TaskView; x: number; y: number }[];
  edges: { path: string; from: TaskView }[];
}

export function layOut(tasks: TaskView[]): Layout {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const slots = new Map<TaskView, Slot>();
  const columns: Slot[][] = [];
  const links: { from: TaskView; start: Slot; rest: Slot[] }[] = [];
  const add = (slot: Slot): Slot => ((columns[slot.column] ??= []).push(slot), slot);
  const slotOf = (task: TaskView): Slot => {
    const known = slots.get(task);
    if (known) return known;
    // Set first, so that a cycle in an edited ledger ends.
    const slot: Slot = { column: 0, task, parents: [], y: 0 };
    slots.set(task, slot);
    const before = task.after.flatMap((id) => byId.get(id) ?? []).map((from) => ({ from, start: slotOf(from) }));
    slot.column = Math.max(0, ...before.map(({ start }) => start.column + 1));
    for (const { from, start } of before) {
      const lanes: Slot[] = [];
      for (let column = start.column + 1; column < slot.column; column++)
        lanes.push(add({ column, parents: [lanes.at(-1) ?? start], y: 0 }));
      slot.parents.push(lanes.at(-1) ?? start);
      links.push({ from, start, rest: [...lanes, slot] });
    }
    return add(slot);
  };
  for (const task of tasks) slotOf(task);

  const heightOf = ({ task }: Slot): number => (task ? NODE.height : LANE);
  const extentOf = (column: Slot[]): number => column.reduce((sum, slot) => sum + heightOf(slot) + GAP.y, -GAP.y);
  const pull = ({ parents }: Slot): number => parents.reduce((sum, { y }) => sum + y / parents.length, 0);
  const filled = columns.filter(Boolean);
  const height = Math.max(...filled.map(extentOf));
  for (const column of filled) {
    let top = (height - extentOf(column)) / 2;
    for (const slot of column.sort((a, b) => pull(a) - pull(b))) {
      slot.y = top + heightOf(slot) / 2;
      top += heightOf(slot) + GAP.y;
    }
  }
  const leftOf = ({ column }: Slot): number => column * (NODE.width + GAP.x);
  const edges = links.map(({ from, start, rest }) => {
    const curves = rest.map((slot, index) => {
      const [x, { y }] = [leftOf(slot), rest[index - 1] ?? start];
      return `H${x - GAP.x}C${x - GAP.x / 2} ${y} ${x - GAP.x / 2} ${slot.y} ${x - 6} ${slot.y}H${x - 1}`;
    });
    return { from, path: `M${leftOf(start) + NODE.width} ${start.y}${curves.join("")}` };
  });
  const nodes = tasks.map((task) => ({ task, x: leftOf(slotOf(task)), y: slotOf(task).y - NODE.height / 2 }));
  return { width: columns.length * (NODE.width + GAP.x) - GAP.x, height, nodes, edges };
}
