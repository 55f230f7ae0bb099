// A quest's tasks as a graph.
import { overlapTest } from "./paths.ts";
import { isUnfinished, type Task } from "./task.ts";

/** The unfinished tasks that each task waits for. One that was dropped holds nothing back. */
export function blockersIn(tasks: Task[]): (task: Task) => Task[] {
  const unfinished = new Map(tasks.filter(isUnfinished).map((task) => [task.id, task]));
  return ({ dependsOn }) => dependsOn.flatMap((id) => unfinished.get(id) ?? []);
}

/** For each unfinished task, the length of the longest chain that starts with it. */
function chainsIn(tasks: Task[]): (task: Task) => number {
  const edges = tasks.filter(isUnfinished).flatMap((task) => task.dependsOn.map((on) => ({ on, task })));
  const dependants = Map.groupBy(edges, ({ on }) => on);
  const lengths = new Map<string, number>();
  const lengthOf = ({ id }: Task): number => {
    if (!lengths.has(id)) {
      // Set first, so that a cycle in an edited ledger ends.
      lengths.set(id, 1);
      lengths.set(id, 1 + Math.max(0, ...(dependants.get(id) ?? []).map(({ task }) => lengthOf(task))));
    }
    return lengths.get(id) ?? 1;
  };
  return lengthOf;
}

/** The tasks that nothing in the graph holds back: those that have begun, then the longest remaining chain first. */
export function readyTasks(tasks: Task[]): Task[] {
  const blockers = blockersIn(tasks);
  const chain = chainsIn(tasks);
  return tasks
    .filter((task) => isUnfinished(task) && task.state !== "proposed" && !task.stop && blockers(task).length === 0)
    .sort((a, b) => Number(Boolean(b.from)) - Number(Boolean(a.from)) || chain(b) - chain(a));
}

/** The paths that tasks in progress mean to change. */
export class Claims {
  readonly #tests = new Map<Task, (paths: string[]) => boolean>();

  add(task: Task): void {
    if (task.paths.length > 0 && !task.reportOnly) this.#tests.set(task, overlapTest(task.paths));
  }

  holderOf(task: Task): Task | undefined {
    if (task.reportOnly) return undefined;
    return [...this.#tests].find(([other, overlaps]) => other !== task && overlaps(task.paths))?.[0];
  }
}
