// Acts on a ledger's intents so that each is done once, across crashes and beside a second hub.
import { type Act, type Intent, isQuest, type Ledger } from "../core/ledger.ts";
import { type Receipt, settle } from "../core/receipts.ts";
import { issueChanges } from "../core/task-issues.ts";
import { liveJobs } from "../core/transitions.ts";
import { isRefusal, loggable } from "./github/errors.ts";
import type { Reading } from "./read/facts.ts";
import type { Repository } from "./repository.ts";
import { type Scene, sceneOf } from "./scene.ts";
import { isRepeatable, perform, type Stage } from "./write/acts.ts";
import type { Views } from "./write/views.ts";

export interface Acted {
  ledger: Ledger | null;
  /** A receipt has changed what should happen next. */
  needsDecision: boolean;
  /** Until the first intent that was left to another hub is due. */
  wait: number | undefined;
}

interface Passes {
  /** Runs a step while no pass is under way. */
  between(step: () => void): Promise<void>;
  recheck(afterMs: number): void;
}

/** An ended run's refs and issues go before the next run makes its own, and workers wait for their commits' refs. */
const FIRST: Act["kind"][] = ["clean", "cancel", "retire", "keep"];

export class Intents {
  readonly #repository: Repository;
  readonly #views: Views;
  readonly #passes: Passes;
  /** The intents that this hub wrote, and whether it has tried each. */
  readonly #tried = new Map<string, boolean>();
  #isSyncing = false;
  #syncSetbacks = 0;

  constructor(repository: Repository, views: Views, passes: Passes) {
    this.#repository = repository;
    this.#views = views;
    this.#passes = passes;
  }

  get isBusy(): boolean {
    return this.#isSyncing;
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

  /** Calls `kept` as soon as every commit in the ledger is on its ref. */
  async act(reading: Reading, kept: () => void): Promise<Acted> {
    const { ledger } = reading;
    const needsRefs = ledger?.intents.some(({ act }) => act.kind === "keep");
    if (!needsRefs) kept();
    if (!ledger) return { ledger, needsDecision: false, wait: undefined };
    const repository = this.#repository;
    const context = repository.context(ledger.number, reading);
    const sceneFor = (now: Ledger): Scene | undefined => sceneOf(repository, { ...reading, ledger: now });
    const scene = sceneFor(ledger);
    if (scene) this.#views.show(scene);
    const checkLinks: Stage["checkLinks"] = async () => (scene ? await this.#views.links(scene) : []);
    const stage: Stage = { repository, reading, ledger, context, scene, checkLinks };

    const waitFor = (intent: Intent): number =>
      this.#tried.has(intent.id) || isRepeatable(intent)
        ? 0
        : Math.min(intent.at - context.now, 0) + repository.services.timing.grace;
    const groups = Object.groupBy(ledger.intents, (intent) => {
      if (waitFor(intent) > 0) return "early";
      if (intent.act.kind === "issues") return "slow";
      return FIRST.includes(intent.act.kind) ? "first" : "rest";
    });
    const { early = [], first = [], rest = [], slow = [] } = groups;
    const wait = early.length > 0 ? Math.min(...early.map(waitFor)) : undefined;
    const acted: Acted = { ledger, needsDecision: false, wait };

    let settled = ledger;
    const failures: unknown[] = [];
    const run = async (intent: Intent): Promise<void> => {
      const isFirstTry = this.#tried.get(intent.id) === false;
      const receipt = await this.#perform(stage, intent);
      if (isFirstTry && receipt.statusComment && scene) this.#views.greeted(receipt.statusComment, scene);
      const before = settled;
      settled = settle(before, intent.id, receipt, context);
      // These are not saved yet, but no other hub has them either.
      this.own(before, settled);
      repository.ledgers.note(settled, true);
      acted.needsDecision ||= Boolean(
        receipt.refused ?? receipt.delivered ?? receipt.work ?? receipt.companion ?? receipt.isUnannounced,
      );
    };
    const runAll = (group: Intent[]): Promise<unknown> =>
      Promise.all(group.map((intent) => run(intent).catch((error: unknown) => failures.push(error))));
    await runAll(first);
    if (failures.length === 0) kept();
    if (slow[0]) void this.#sync(stage, slow[0]);
    await runAll(rest);

    const after = sceneFor(settled);
    if (after && !acted.needsDecision) this.#views.show(after);
    if (failures.length > 0) throw failures[0];
    return { ...acted, ledger: settled };
  }

  /** A hundred sub-issues take a while, and no worker should wait for them. */
  async #sync(stage: Stage, intent: Intent): Promise<void> {
    if (this.#isSyncing) return;
    this.#isSyncing = true;
    const { ledgers, services } = this.#repository;
    try {
      const receipt = await this.#perform(stage, intent);
      this.#syncSetbacks = 0;
      await this.#passes.between(() => {
        const current = ledgers.cached(stage.ledger.number);
        const ledger = current && settle(current, intent.id, receipt, stage.context);
        if (ledger) ledgers.note(ledger, true);
        const isInStep = isQuest(ledger) && issueChanges(ledger).length === 0 && liveJobs(ledger).length > 0;
        const scene = sceneOf(this.#repository, { ...stage.reading, ledger });
        if (!isInStep) this.#passes.recheck(0);
        else if (scene) this.#views.show(scene);
        this.#isSyncing = false;
      });
    } catch (error) {
      this.#isSyncing = false;
      if (services.signal.aborted) return;
      services.log.warn(loggable(error), "Could not bring the tasks' issues in step");
      this.#passes.recheck(Math.min(services.timing.retry * 2 ** this.#syncSetbacks++, 10 * services.timing.sweep));
    }
  }

  async #perform(stage: Stage, intent: Intent): Promise<Receipt> {
    const mayHaveRun = this.#tried.get(intent.id) !== false;
    this.#tried.set(intent.id, true);
    let receipt: Receipt = {};
    try {
      receipt = await perform(stage, intent, mayHaveRun);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const about = { ...loggable(error), act: intent.act.kind };
      this.#repository.services.log.warn(about, "GitHub refused a write that the quest can do without");
    }
    this.#tried.delete(intent.id);
    return receipt;
  }
}
