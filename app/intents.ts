// Acts on a ledger's intents so that each is done once, across crashes and beside a second hub.
import { type Act, type Intent, isQuest, type Ledger } from "../core/ledger.ts";
import { type Receipt, settle } from "../core/receipts.ts";
import { issueChanges } from "../core/task-issues.ts";
import { liveJobs } from "../core/transitions.ts";
import { CalledOff, Custody } from "./custody.ts";
import { isRefusal, loggable } from "./github/errors.ts";
import { onTerms } from "./github/remote.ts";
import type { Reading } from "./read/facts.ts";
import type { Repository } from "./repository.ts";
import { type Scene, sceneOf } from "./scene.ts";
import { perform, type Stage } from "./write/acts.ts";
import type { Views } from "./write/views.ts";

export interface Acted {
  ledger: Ledger | null;
  /** A receipt has changed what should happen next. */
  needsDecision: boolean;
  /** Until the first intent that was left to another hub is due. */
  wait: number | undefined;
}

type Ground = Omit<Stage, "remote" | "confirm">;

interface Passes {
  /** Runs a step while no pass is under way. */
  between(step: () => void): Promise<void>;
  recheck(afterMs: number): void;
}

/** An ended run's refs and issues go before the next run makes its own, and workers wait for their commits' refs. */
const FIRST: Act["kind"][] = ["clean", "cancel", "retire", "keep"];

export class Intents {
  readonly custody: Custody;
  readonly #repository: Repository;
  readonly #views: Views;
  readonly #passes: Passes;
  #origin: string | undefined;
  #isSyncing = false;
  #syncSetbacks = 0;

  constructor(repository: Repository, views: Views, passes: Passes) {
    this.#repository = repository;
    this.custody = new Custody(repository);
    this.#views = views;
    this.#passes = passes;
  }

  get isBusy(): boolean {
    return this.#isSyncing;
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
    const origin = repository.ledgers.originOf(ledger.number);
    if (origin !== this.#origin) this.#views.doubt();
    this.#origin = origin;
    if (scene) this.#views.show(scene);
    const checkLinks: Ground["checkLinks"] = async () => (scene ? await this.#views.links(scene) : []);
    const stage: Ground = { repository, reading, ledger, context, scene, checkLinks };

    const { custody } = this;
    if (!this.#isSyncing) custody.keepOnly(ledger);
    const waitFor = (intent: Intent): number => custody.waitFor(intent);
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
      const mayHaveRun = custody.begin(intent);
      const receipt = await this.#perform(stage, intent, mayHaveRun);
      if (!receipt) return void (acted.wait = 0);
      if (!mayHaveRun && receipt.statusComment && scene) this.#views.greeted(receipt.statusComment, scene);
      const before = settled;
      settled = settle(before, intent.id, receipt, context);
      // These are not saved yet, but no other hub has them either.
      custody.own(before, settled);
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
  async #sync(stage: Ground, intent: Intent): Promise<void> {
    if (this.#isSyncing) return;
    this.#isSyncing = true;
    const { ledgers, services } = this.#repository;
    try {
      const receipt = await this.#perform(stage, intent, this.custody.begin(intent));
      this.#syncSetbacks = 0;
      await this.#passes.between(() => {
        const current = ledgers.cached(stage.ledger.number);
        const ledger = current && receipt ? settle(current, intent.id, receipt, stage.context) : null;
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

  /** Resolves to nothing if it was called off. */
  async #perform(ground: Ground, intent: Intent, mayHaveRun: boolean): Promise<Receipt | undefined> {
    const { custody } = this;
    const confirm = (): Promise<void> => custody.confirm(ground.ledger.number, intent);
    const remote = onTerms(this.#repository.remote, { confirm });
    let receipt: Receipt = {};
    try {
      receipt = await perform({ ...ground, remote, confirm }, intent, mayHaveRun);
    } catch (error) {
      if (error instanceof CalledOff) return undefined;
      custody.failed(intent);
      if (!isRefusal(error)) throw error;
      const about = { ...loggable(error), act: intent.act.kind };
      this.#repository.services.log.warn(about, "GitHub refused a write that the quest can do without");
    }
    custody.done(intent);
    return receipt;
  }
}
