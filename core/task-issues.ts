// Keeps a plan's sub-issues in step with its tasks, in both directions.
import type { Context, Reply, TaskEvent } from "./facts.ts";
import { type QuestLedger, taskOf } from "./ledger.ts";
import { assigneeOf, teamOf } from "./staff.ts";
import { isPlanned, isUnfinished, refresh, type Task, type TaskIssue } from "./task.ts";
import { drop, interrupt, lift } from "./transitions.ts";

/** GitHub's limit on an issue's links in one direction. */
const LINKS = 50;

export interface IssueChange {
  task: Task;
  wanted: Pick<TaskIssue, "state" | "blockedBy" | "edition">;
}

/** The tasks whose issue is missing or out of step. */
export function issueChanges(ledger: QuestLedger): IssueChange[] {
  const { tasks, plan, issuesRefused } = ledger.quest;
  const listed = tasks.filter((task) => isPlanned(task) && task.state !== "proposed" && !task.repository);
  const isGraph = tasks.filter((task) => isPlanned(task) && !["proposed", "dropped"].includes(task.state)).length > 1;
  const mayCreate = isGraph && plan === "accepted" && !ledger.ended && !issuesRefused;
  const shown = listed.filter((task) => task.issue ?? (mayCreate && task.state !== "dropped"));
  const ids = new Set(shown.map(({ id }) => id));
  return shown.flatMap((task) => {
    const { issue, origin } = task;
    // People's own issues keep their text and links.
    const isKept = issue && (origin === "issue" || plan !== "accepted");
    const blockedBy = isKept ? issue.blockedBy : task.dependsOn.filter((id) => ids.has(id)).slice(0, LINKS);
    const wanted = { state: stateOf(ledger, task), blockedBy, edition: isKept ? issue.edition : task.edition };
    const isInStep =
      issue?.state === wanted.state &&
      issue.edition === wanted.edition &&
      String(issue.blockedBy.toSorted()) === String(blockedBy.toSorted());
    return isInStep ? [] : [{ task, wanted }];
  });
}

function stateOf({ ended, pull }: QuestLedger, task: Task): TaskIssue["state"] {
  const isTakenOver = task.state === "dropped" && task.delivered;
  const isDone = task.state === "done" || (task.state === "merge" && task.landed !== null) || isTakenOver;
  if (task.state === "dropped" && !isTakenOver) return task.issue?.state === "completed" ? "completed" : "not_planned";
  if (!ended) return isDone ? "completed" : "open";
  const isKept = ended === "merged" || ended === "reported" || ended === "unchanged" || (task.delivered && pull?.open);
  if (isDone && isKept) return "completed";
  // Work that never arrived leaves people's issues to be done.
  return task.origin === "issue" && ended !== "merged" ? "open" : "not_planned";
}

export function followTaskIssues(ledger: QuestLedger, events: TaskEvent[], context: Context, replies: Reply[]): void {
  for (const event of events) {
    const task = taskOf(ledger, event.task);
    if (!task?.issue) continue;
    task.heard = { event: event.event, at: event.at };
    if (event.kind === "closed" && isUnfinished(task)) {
      drop(ledger, task, context);
      task.issue.state = "not_planned";
    } else if (event.kind === "reopened" && task.state === "dropped") {
      refresh(task);
      Object.assign(task, { state: "todo", isBehind: Boolean(task.work), from: task.work && task.from });
      task.issue.state = "open";
    } else if (event.kind !== "labelled" || !isUnfinished(task)) {
      continue;
    } else if (!reassign(ledger, task, event.agent, context)) {
      const reply = { key: `label-${event.event}`, on: task.issue.number, to: event.by, comment: null };
      replies.push({ ...reply, accepted: false, say: "task_label_unknown" });
      continue;
    }
    lift(ledger, "tasks");
  }
}

/** The new agent goes on from the work so far. */
function reassign(ledger: QuestLedger, task: Task, word: string, context: Context): boolean {
  const assignee = assigneeOf(teamOf(ledger, context.rules), { agent: word });
  if (typeof assignee === "string" || !(assignee.editsFiles || task.reportOnly)) return false;
  if (assignee.agent === task.agent && !task.stop) return true;
  if (task.state === "todo") interrupt(ledger, task, context);
  refresh(task);
  Object.assign(task, { agent: assignee.agent, role: assignee.role });
  return true;
}
