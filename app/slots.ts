// What each of a repository's quests holds and wants. It is only in memory, so beside a second hub limits are approximate.
import { type Demand, roomFor } from "../core/slots.ts";

export class Slots {
  readonly #demands = new Map<number, Demand>();
  readonly #wake: (number: number) => void;

  constructor(wake: (number: number) => void) {
    this.#wake = wake;
  }

  othersThan(number: number): Demand[] {
    return [...this.#demands.values()].filter((demand) => demand.number !== number);
  }

  isWaiting(number: number): boolean {
    const demand = this.#demands.get(number);
    return demand?.has === 0 && demand.wants + demand.waitsFor.length > 0;
  }

  /** At once on each decision, before it is saved, so that two quests never take the same slot. */
  update(number: number, demand: Demand | undefined, limit: number): void {
    const before = this.#demands.get(number);
    if (demand && demand.has + demand.wants + demand.waitsFor.length + (demand.limits?.length ?? 0) > 0)
      this.#demands.set(number, demand);
    else this.#demands.delete(number);
    if (!before) return;

    const load = (name: string, of?: Demand): number => of?.agents.filter((agent) => agent === name).length ?? 0;
    const freed = before.agents.filter((name) => load(name, demand) < load(name, before));
    for (const other of this.othersThan(number)) {
      if (other.waitsFor.some((name) => freed.includes(name))) this.#wake(other.number);
    }
    if ((demand?.has ?? 0) < before.has || (demand?.wants ?? 0) < before.wants) this.offer(limit);
  }

  /** Wakes the quests that a free slot is due to. */
  offer(limit: number): void {
    const all = [...this.#demands.values()];
    let free = all.reduce((left, { has }) => left - has, limit);
    const waiting = all
      .filter(({ has, wants }) => wants > has)
      .sort((a, b) => Number(b.isUrgent) - Number(a.isUrgent) || a.has - b.has || a.since - b.since);
    for (const demand of waiting) {
      if (free <= 0) return;
      const room = roomFor(demand, this.othersThan(demand.number), limit);
      if (room > 0) this.#wake(demand.number);
      free -= room;
    }
  }
}
