// Acts on a ledger's intents so that each is done once, across crashes and beside a second hub.
import type { Intent, Ledger } from "../core/ledger.ts";
import { type Receipt, settle } from "../core/receipts.ts";
import { isRefusal, loggable } from "./github/errors.ts";
import type { Reading } from "./read/facts.ts";
import type { Repository } from "./repository.ts";
import type { Scene } from "./wording/status.ts";
import { isRepeatable, perform, type Stage } from "./write/acts.ts";
import type { Views } from "./write/views.ts";

export interface Acted {
  ledger: Ledger | null;
  /** A receipt has changed what should happen next. */
  needsDecision: boolean;
  /** Until the first intent that was left to another hub is due. */
  wait: number | undefined;
}

export class Intents {
  readonly #repository: Repository;
  readonly #views: Views;
  /** The intents that this hub wrote, and whether it has tried each. */
  readonly #tried = new Map<string, boolean>();

  constructor(repository: Repository, views: Views) {
    this.#repository = repository;
    this.#views = views;
  }

  /** Before the save, because one whose reply is lost has still made them this hub's. */
  own(before: Ledger | null, after: Ledger): void {
    const known = new Set(before?.intents.map(({ id }) => id));
    for (const { id } of after.intents) if (!known.has(id)) this.#tried.set(id, false);
  }

  /** The hub that won the save may have chosen the same ids. */
  disown(): void {
    for (const [id, tried] of this.#tried) if (!tried) this.#tried.delete(id);
  }

  async act({ ledger, facts, rules }: Reading, sceneOf: (ledger: Ledger) => Scene | undefined): Promise<Acted> {
    if (!ledger) return { ledger, needsDecision: false, wait: undefined };
    const { remote, ledgers, services } = this.#repository;
    const context = this.#repository.context(rules);
    const scene = sceneOf(ledger);
    if (scene) this.#views.show(scene);
    const checkLinks: Stage["checkLinks"] = async () => (scene ? await this.#views.links(scene) : []);
    const stage: Stage = { remote, ledger, context, scene, checkLinks, defaultBranch: facts.trunk.branch };

    const waitFor = (intent: Intent): number =>
      this.#tried.has(intent.id) || isRepeatable(intent)
        ? 0
        : Math.min(intent.at - context.now, 0) + services.timing.grace;
    const { due = [], early = [] } = Object.groupBy(ledger.intents, (intent) =>
      waitFor(intent) > 0 ? "early" : "due",
    );
    const acted: Acted = {
      ledger,
      needsDecision: false,
      wait: early.length > 0 ? Math.min(...early.map(waitFor)) : undefined,
    };

    let settled = ledger;
    const failures: unknown[] = [];
    const run = async (intent: Intent): Promise<void> => {
      const isFirstTry = this.#tried.get(intent.id) === false;
      const receipt = await this.#perform(stage, intent);
      if (isFirstTry && receipt.statusComment && scene) this.#views.greeted(receipt.statusComment, scene);
      settled = settle(settled, intent.id, receipt, context);
      ledgers.note(settled, true);
      acted.needsDecision ||= Boolean(receipt.refused ?? receipt.delivered);
    };
    // An ended run's refs go before the next run makes its own.
    const { first = [], rest = [] } = Object.groupBy(due, ({ act }) =>
      act.kind === "clean" || act.kind === "cancel" ? "first" : "rest",
    );
    for (const group of [first, rest]) {
      await Promise.all(group.map((intent) => run(intent).catch((error: unknown) => failures.push(error))));
    }

    const after = sceneOf(settled);
    if (after && !acted.needsDecision) this.#views.show(after);
    if (failures.length > 0) throw failures[0];
    return { ...acted, ledger: settled };
  }

  async #perform(stage: Stage, intent: Intent): Promise<Receipt> {
    const mayHaveRun = this.#tried.get(intent.id) !== false;
    this.#tried.set(intent.id, true);
    let receipt: Receipt = {};
    try {
      receipt = await perform(stage, intent, mayHaveRun);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.#repository.services.log.warn(
        { ...loggable(error), act: intent.act.kind },
        "GitHub refused a write that the quest can do without",
      );
    }
    this.#tried.delete(intent.id);
    return receipt;
  }
}
