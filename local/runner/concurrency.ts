import { addAbortListener } from "node:events";
import type { Repository } from "../model/records.ts";

const MAX_PENDING = 100;

/** A run or a job. */
export interface Member {
  cancel: AbortController;
  /** Aborted when it is cancelled or lost. */
  stop: AbortSignal;
  done: Promise<void>;
}

/** Concurrency groups. A group keeps one member waiting, so a newer one cancels the older. */
export class Groups {
  readonly #members = new Map<Member, string>();

  /** Resolves when it is this member's turn. `declared` is the value of its `concurrency` key. */
  join(repo: Repository, declared: unknown, member: Member): Promise<unknown> {
    if (!declared) return Promise.resolve();
    const settings = (typeof declared === "object" ? declared : { group: declared }) as Record<string, unknown>;
    const group = `${repo.id} ${String(settings.group).toLowerCase()}`;
    const ahead = [...this.#members].flatMap(([other, name]) => (name === group ? [other] : []));
    this.#members.set(member, group);
    void member.done.then(() => this.#members.delete(member));
    if (settings.queue !== "max") {
      for (const other of ahead.slice(settings["cancel-in-progress"] === true ? 0 : 1)) other.cancel.abort();
    } else if (ahead.length > MAX_PENDING) member.cancel.abort();
    const stopped = new Promise((resolve) => addAbortListener(member.stop, resolve));
    return Promise.race([stopped, Promise.all(ahead.map(({ done }) => done))]);
  }
}
