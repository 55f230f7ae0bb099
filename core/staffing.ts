// Collects the work that is to start now, and gives each piece an agent that is free and has a target.
import type { Context } from "./facts.ts";
import type { Ledger, Work } from "./ledger.ts";
import { fittingAgents, forAssignment, nobody } from "./staff.ts";
import type { Nobody } from "./stop.ts";
import { blockingLimit, endOf, SHORT_WAIT } from "./target-limits.ts";
import type { Task } from "./task.ts";
import type { Agent } from "./team.ts";
import { halt, underWay } from "./transitions.ts";

type Wanted = Omit<Work, "agent">;

export class Staffing {
  readonly works: Work[] = [];
  /** Agents that have work waiting, but are at their own limit. */
  readonly waitsFor: string[] = [];
  /** When work that only time holds back can start. */
  wakeAt: number | undefined;
  readonly #load = new Map<string | null, number>();
  readonly #ledger: Ledger;
  readonly #context: Context;

  constructor(ledger: Ledger, context: Context) {
    this.#ledger = ledger;
    this.#context = context;
    const elsewhere = context.others.flatMap(({ agents }) => agents);
    for (const name of [...elsewhere, ...underWay(ledger).map(({ agent }) => agent)]) this.#count(name);
  }

  get isFull(): boolean {
    const taken = [...underWay(this.#ledger), ...this.works].filter(({ isLent }) => !isLent);
    return taken.length >= this.#context.rules.config.max_parallel;
  }

  notBefore(time: number): void {
    this.wakeAt = Math.min(time, this.wakeAt ?? time);
  }

  /** Without `agents` it is a chore. If nobody can ever do it, the quest stops. */
  add(work: Wanted, agents?: Agent[] | Nobody): void {
    if (this.isFull) return;
    const result = agents ? this.#staff(work, agents) : this.works.push({ ...work, agent: null });
    if (typeof result === "object") halt(this.#ledger, result, this.#context);
  }

  /** Whether it starts now. If nobody can ever do it, the task stops. */
  addFor(task: Task, work: Wanted): boolean {
    const result = this.#staff(work, fittingAgents(this.#ledger, this.#context.rules, task));
    if (typeof result === "object") task.stop = result;
    return result === true;
  }

  /** False if this agent can never do it. */
  offer(work: Wanted, agent: Agent): boolean {
    return (this.isFull && !work.isLent) || typeof this.#staff(work, [agent]) !== "object";
  }

  /** The least loaded takes it. Work never goes to an agent with other bounds than those that were meant. */
  #staff(work: Wanted, agents: Agent[] | Nobody): boolean | Nobody {
    if (!Array.isArray(agents)) return agents;
    const { rules, now } = this.#context;
    const able = agents.filter((agent) => forAssignment(agent, work.kind, this.#ledger, rules).targets.length > 0);
    if (able.length === 0) return nobody("targets", agents[0]?.name ?? "lead");
    const ready = able.filter((agent) => {
      const limit = blockingLimit(this.#ledger, agent, this.#context);
      // Only a worker can tell whether a login works again.
      const isParked = limit?.failure === "rate_limit" && endOf(limit) > now + SHORT_WAIT;
      if (isParked) this.notBefore(endOf(limit) - SHORT_WAIT);
      return !isParked;
    });
    const loadOf = ({ name }: Agent): number => this.#load.get(name) ?? 0;
    const [chosen] = ready
      .filter((agent) => work.isLent || loadOf(agent) < (agent.maxParallel ?? Infinity))
      .sort((a, b) => loadOf(a) - loadOf(b));
    if (!chosen) {
      this.waitsFor.push(...ready.map(({ name }) => name));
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
