// A quest as the board shows it.
import type { QuestLedger } from "./ledger.ts";
import { awaitedBy } from "./mail.ts";
import { blockersIn } from "./graph.ts";
import { openQuestions, waitsForInput } from "./questions.ts";
import type { Task } from "./task.ts";

export interface Board {
  quest: number;
  title: string;
  state: "paused" | "stopped" | "planning" | "working";
  tasks: { id: string; title: string; agent: string; state: string; waits_for: string[] }[];
  /** Each assignment under way. */
  agents: { agent: string; doing: string; task: string | null; note?: string; leases: string[]; waits_on?: string }[];
  questions: { id: string; agent: string; task: string | null }[];
}

/** `notes` has each assignment's last `task_update`. */
export function boardOf(ledger: QuestLedger, notes: ReadonlyMap<number, string>, now: number): Board {
  const { number, request, quest, stop, jobs } = ledger;
  const blockers = blockersIn(quest.tasks);
  const stateOf = (task: Task): string => {
    if (task.stop) return "stopped";
    if (waitsForInput(ledger, { kind: "implement", task: task.id })) return "waiting_for_input";
    if (task.state !== "todo") return task.state;
    return task.companion || jobs.some(({ assignment }) => assignment?.task === task.id) ? "running" : "waiting";
  };
  const busy = quest.plan === "accepted" ? "working" : "planning";
  return {
    quest: number,
    title: request.title,
    state: quest.pausedBy ? "paused" : stop ? "stopped" : busy,
    tasks: quest.tasks.map((task) => ({
      id: task.id,
      title: task.title,
      agent: task.repository ?? task.agent ?? task.role,
      state: stateOf(task),
      waits_for: blockers(task).map(({ id }) => id),
    })),
    agents: jobs.flatMap((job) => {
      if (!job.assignment?.agent) return [];
      const { id, agent, kind, task, leases = [] } = job.assignment;
      const waits_on = awaitedBy(ledger, job, now)?.to.agent ?? undefined;
      return [{ agent, doing: kind, task, note: notes.get(id), leases, waits_on }];
    }),
    questions: openQuestions(ledger).map(({ id, agent, task }) => ({ id, agent, task })),
  };
}
