// Works out all that a quest could do now, in the order that it should, and with which agents.
import type { Context } from "./facts.ts";
import { type Candidate, verdictOn } from "./gate.ts";
import { Claims, readyTasks } from "./graph.ts";
import { isHeadHeld } from "./integration.ts";
import { isQuest, type Ledger, type QuestLedger, taskOf, type Work } from "./ledger.ts";
import { replanning } from "./planning.ts";
import { approversOf, fittingAgents, forAssignment, nobody } from "./staff.ts";
import type { Nobody } from "./stop.ts";
import { isUnfinished, type Task } from "./task.ts";
import { type Agent, agentsOf } from "./team.ts";
import { halt, underWay } from "./transitions.ts";

export interface Queue {
  works: Work[];
  /** Agents that have work waiting, but are at their own limit. */
  waitsFor: string[];
}

/** The commit that the gate's approvers are to judge, once there is one. */
export function candidateOf({ quest, pull, wanted }: Ledger): Candidate | null {
  if (!quest) return pull && pull.head === wanted ? { head: pull.head, mergeBase: pull.mergeBase } : null;
  const isSettled = quest.plan === "accepted" && !quest.feedback && !quest.tasks.some(isUnfinished);
  if (!isSettled || quest.verified !== quest.head.tree) return null;
  return { head: quest.head.commit, mergeBase: pull?.mergeBase ?? quest.start.commit };
}

/** At most `room` pieces. Work that nobody can do stops its task, or the quest. */
export function nextWork(ledger: Ledger, room: number, context: Context): Queue {
  const queue = new Staffing(ledger, room, context);
  const current = underWay(ledger);
  const isUnderWay = (kind: Work["kind"]): boolean => current.some((work) => work.kind === kind);
  const candidate = candidateOf(ledger);
  const verdict = candidate && verdictOn(ledger, candidate, context);
  if (candidate && verdict?.state === "pending" && !isUnderWay("security")) {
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
  if (candidate || !isQuest(ledger)) return queue;

  const { plan, head, tasks, feedback, verified } = ledger.quest;
  const onHead = { task: null, commit: head.commit, parent: head.commit };
  const replan = isUnderWay("plan") ? undefined : replanning(ledger);
  if (replan) queue.add({ kind: "plan", ...onHead, ...replan }, agentsOf(context.rules.agents, "lead").slice(0, 1));
  if (plan !== "accepted") return queue;
  addTasks(ledger, queue);
  if (verified !== head.tree && !feedback && !tasks.some(isUnfinished) && !isUnderWay("verify")) {
    queue.add({ kind: "verify", ...onHead });
  }
  return queue;
}

function addTasks(ledger: QuestLedger, queue: Staffing): void {
  const { head, tasks } = ledger.quest;
  const running = new Set(underWay(ledger).flatMap(({ task }) => taskOf(ledger, task) ?? []));
  const ready = readyTasks(tasks).filter(
    (task) => !running.has(task) && !task.repository && (!task.skill || task.work),
  );
  const { merging = [], working = [] } = Object.groupBy(ready, ({ state, isBehind }) =>
    state === "merge" || isBehind ? "merging" : "working",
  );
  // Commits that have to land again keep their order.
  const [next] = merging.toSorted((a, b) => (a.landed ?? Number.MAX_VALUE) - (b.landed ?? Number.MAX_VALUE));
  if (next?.work && next.from && !isHeadHeld(ledger)) {
    queue.add({ kind: "merge", task: next.id, commit: next.work.commit, parent: next.from.commit, onto: head });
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

class Staffing implements Queue {
  readonly works: Work[] = [];
  readonly waitsFor: string[] = [];
  readonly #load = new Map<string | null, number>();
  readonly #ledger: Ledger;
  readonly #room: number;
  readonly #context: Context;

  constructor(ledger: Ledger, room: number, context: Context) {
    this.#ledger = ledger;
    this.#room = room;
    this.#context = context;
    const elsewhere = context.others.flatMap(({ agents }) => agents);
    for (const name of [...elsewhere, ...underWay(ledger).map(({ agent }) => agent)]) this.#count(name);
  }

  get isFull(): boolean {
    return this.works.length >= this.#room;
  }

  /** Without `agents` it is a chore. */
  add(work: Omit<Work, "agent">, agents?: Agent[] | Nobody): void {
    if (this.isFull) return;
    const result = agents ? this.#staff(work, agents) : this.works.push({ ...work, agent: null });
    if (typeof result === "object") halt(this.#ledger, result, this.#context);
  }

  addFor(task: Task, work: Omit<Work, "agent">): boolean {
    const result = this.#staff(work, fittingAgents(this.#ledger, this.#context.rules, task));
    if (typeof result === "object") task.stop = result;
    return result === true;
  }

  /** The least loaded takes it. Work never goes to an agent with other bounds than those that were meant. */
  #staff(work: Omit<Work, "agent">, agents: Agent[] | Nobody): boolean | Nobody {
    if (!Array.isArray(agents)) return agents;
    const able = agents.filter(
      (agent) => forAssignment(agent, work.kind, this.#ledger, this.#context.rules).targets.length > 0,
    );
    if (able.length === 0) return nobody("targets", agents[0]?.name ?? "lead");
    const loadOf = ({ name }: Agent): number => this.#load.get(name) ?? 0;
    const [chosen] = able
      .filter((agent) => loadOf(agent) < (agent.maxParallel ?? Infinity))
      .sort((a, b) => loadOf(a) - loadOf(b));
    if (!chosen) {
      this.waitsFor.push(...able.map(({ name }) => name));
      return false;
    }
    this.#count(chosen.name);
    this.works.push({ ...work, agent: chosen.name });
    return true;
  }

  #count(name: string | null): void {
    this.#load.set(name, (this.#load.get(name) ?? 0) + 1);
  }
}
