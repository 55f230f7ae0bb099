// Works out all that a quest could do now, in the order that it should, and with which agents.
import { overdraftOf } from "./budget.ts";
import { failErrand } from "./errands.ts";
import type { Context } from "./facts.ts";
import { type Candidate, verdictOn } from "./gate.ts";
import { Claims, readyTasks } from "./graph.ts";
import { isHeadHeld } from "./integration.ts";
import { isQuest, type Ledger, type QuestLedger, taskOf, type Work } from "./ledger.ts";
import { awaitedBy, isFor, nextWake, undelivered } from "./mail.ts";
import { replanning } from "./planning.ts";
import { waitsForInput } from "./questions.ts";
import { supersede } from "./reviews.ts";
import { agentNamed, approversOf } from "./staff.ts";
import type { Staffing } from "./staffing.ts";
import { isUnfinished } from "./task.ts";
import { agentsCalled, agentsOf } from "./team.ts";
import { bounce, underWay } from "./transitions.ts";

export function mergeBaseOf({ quest, pull }: Pick<QuestLedger, "quest" | "pull">): string {
  return quest.mergedBase ?? pull?.mergeBase ?? quest.start.commit;
}

/** The commit that the gate's approvers are to judge, once there is one. */
export function candidateOf(ledger: Ledger): Candidate | null {
  const { quest, pull, wanted } = ledger;
  if (!quest) return pull && pull.head === wanted ? { head: pull.head, mergeBase: pull.mergeBase } : null;
  const isSettled = quest.plan === "accepted" && !quest.feedback && !quest.tasks.some(isUnfinished);
  // An agent that has yet to read its inbox may add to the work.
  const isTalking = undelivered(ledger).length > 0 || underWay(ledger).some(({ kind }) => kind === "inbox");
  if (!isSettled || isTalking || quest.verified !== quest.head.tree) return null;
  return { head: quest.head.commit, mergeBase: mergeBaseOf({ quest, pull }) };
}

/** Work that nobody can do stops its task, or the quest. */
export function addQuestsWork(ledger: Ledger, queue: Staffing, context: Context): void {
  const candidate = candidateOf(ledger);
  const quietUntil = supersede(ledger, candidate, context);
  const current = underWay(ledger);
  const isDue = (kind: Work["kind"]): boolean =>
    !current.some((work) => work.kind === kind) && !waitsForInput(ledger, { kind, task: null });
  const verdict = candidate && verdictOn(ledger, candidate, context);
  if (quietUntil) queue.notBefore(quietUntil);
  else if (candidate && verdict?.state === "pending" && isDue("security")) {
    const { required } = verdict;
    const review = {
      kind: "security",
      task: null,
      required,
      commit: candidate.head,
      parent: candidate.mergeBase,
    } as const;
    queue.add(review, approversOf(ledger, context.rules, required));
  }
  if (candidate || !isQuest(ledger)) return;

  const { plan, head, tasks, feedback, verified } = ledger.quest;
  const onHead = { task: null, commit: head.commit, parent: head.commit };
  const awaited = ledger.jobs.flatMap((job) => awaitedBy(ledger, job, context.now) ?? []);
  addWakes(ledger, queue, context, new Set(awaited.map(({ id }) => id)));
  const replan = isDue("plan") ? replanning(ledger) : undefined;
  if (replan) queue.add({ kind: "plan", ...onHead, ...replan }, agentsOf(context.rules.agents, "lead").slice(0, 1));
  if (plan === "accepted") addTasks(ledger, queue);
  if (plan === "accepted" && verified !== head.tree && !feedback && !tasks.some(isUnfinished) && isDue("verify")) {
    queue.add({ kind: "verify", ...onHead });
  }
  addWakes(ledger, queue, context);
}

/** With `awaited`, only for those messages, and in the slots of the agents that wait on them. */
function addWakes(ledger: QuestLedger, queue: Staffing, context: Context, awaited?: Set<string>): void {
  const { commit } = ledger.quest.head;
  for (const message of undelivered(ledger).filter(({ id }) => awaited?.has(id) ?? true)) {
    if ([...underWay(ledger), ...queue.works].some((work) => isFor(message, work))) continue;
    const agent = agentNamed(ledger, context.rules, message.to.agent);
    const allowedAt = agent ? nextWake(ledger, agent.name, context.now) : 0;
    if (allowedAt > context.now) {
      queue.notBefore(allowedAt);
      continue;
    }
    const work = { kind: "inbox", task: null, commit, parent: commit, ...(awaited && { isLent: true }) } as const;
    // It stays in the inbox of an agent that cannot run, and holds nothing up.
    if (agent && queue.offer(work, agent)) continue;
    message.wokeAt = context.now;
    bounce(ledger, message, "That agent is gone, or has no target.", context);
  }
}

export function addErrands(ledger: Ledger, queue: Staffing, context: Context): void {
  const { agents, commands } = context.rules;
  for (const { id, command, commit, parent } of ledger.errands) {
    if (underWay(ledger).some(({ errand }) => errand === id)) continue;
    if (overdraftOf(ledger, context)) {
      failErrand(ledger, id, "The budget is used up. `/quest budget` shows it.", true, context);
      continue;
    }
    const word = commands.find(({ name }) => name === command)?.agent;
    const [agent] = word ? agentsCalled(agents, word) : [];
    if (!agent || !queue.offer({ kind: "errand", task: null, errand: id, commit, parent }, agent)) {
      failErrand(ledger, id, "The command is gone, or its agent has no target.", true, context);
    }
  }
}

function addTasks(ledger: QuestLedger, queue: Staffing): void {
  const { head, tasks } = ledger.quest;
  const running = new Set(underWay(ledger).flatMap(({ task }) => taskOf(ledger, task) ?? []));
  const ready = readyTasks(tasks).filter(
    (task) =>
      !running.has(task) &&
      !task.repository &&
      (!task.skill || task.work) &&
      !waitsForInput(ledger, { kind: "implement", task: task.id }),
  );
  const { merging = [], working = [] } = Object.groupBy(ready, ({ state, isBehind }) =>
    state === "merge" || isBehind ? "merging" : "working",
  );
  // Commits that have to land again keep their order.
  const [next] = merging.toSorted((a, b) => (a.landed ?? Number.MAX_VALUE) - (b.landed ?? Number.MAX_VALUE));
  if (next?.work && next.from && !isHeadHeld(ledger)) {
    const { base = head, mergeBase = next.from.commit } = next.merges ?? {};
    queue.add({ kind: "merge", task: next.id, commit: next.work.commit, parent: mergeBase, onto: base });
  }

  const claims = new Claims();
  for (const task of [...running, ...merging]) claims.add(task);
  for (const task of working) {
    if (queue.isFull) return;
    if (claims.holderOf(task)) continue;
    const from = task.from ?? head;
    const kind = task.state === "review" ? "review" : "implement";
    const work = { kind, task: task.id, commit: (task.work ?? from).commit, parent: from.commit } as const;
    if (queue.addFor(task, work) || (task.from && !task.stop)) claims.add(task);
  }
}
