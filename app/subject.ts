// One issue or pull request. Whatever the cause, a pass is the same: read the facts, decide, save, write the difference.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import PQueue from "p-queue";
import { progressOf } from "../core/companions.ts";
import { decide } from "../core/decide.ts";
import type { Neighbour } from "../core/facts.ts";
import { isQuest, type Ledger } from "../core/ledger.ts";
import { Refusal } from "../core/messages.ts";
import type { Report } from "../core/reports.ts";
import { intends, liveJobs } from "../core/transitions.ts";
import { Alarm } from "./alarm.ts";
import type { Desk } from "./desk.ts";
import { loggable } from "./github/errors.ts";
import { Intents } from "./intents.ts";
import { archiveHistory } from "./ledger-history.ts";
import { LedgerTrouble } from "./ledger-store.ts";
import { Pulse } from "./pulse.ts";
import { EmptyRepository, type Press, type Reading, readFacts } from "./read/facts.ts";
import type { LabelHint } from "./read/issue.ts";
import { compare } from "./read/pulls.ts";
import type { Repository } from "./repository.ts";
import { salvage } from "./salvage.ts";
import { ownUpTo } from "./trouble.ts";
import { questIssueOf } from "./write/gate.ts";
import { removeRepeats, sendReply } from "./write/replies.ts";
import { removeRoleBranch } from "./write/role.ts";
import { Views } from "./write/views.ts";

/** Saves lost to another hub, and decisions that follow from receipts, in one pass. */
const TURNS = 8;

export interface Hint {
  /** The attempt whose run is said to be over. */
  runEnded?: string;
  press?: Press;
}

/** What a worker asks of a pass. */
interface Caller extends PromiseWithResolvers<Reading> {
  report: Report | undefined;
}

export class Subject implements Desk {
  readonly number: number;
  readonly views: Views;
  readonly pulse: Pulse;
  /** The base branch and own commits of its open pull request: a push of one to the other moves the merge base. */
  watching: { base: string; baseTip?: string; head: string; commits: string[] | null } | undefined;
  /** As of the last pass. */
  neighbours: Neighbour[] = [];
  dueAt: number | undefined;
  /** How many passes in a row have failed, and how the last did. */
  failing: { times: number; error: unknown } | undefined;
  readonly #repository: Repository;
  readonly #neighbour: (number: number) => Subject;
  readonly #intents: Intents;
  readonly #queue = new PQueue({ concurrency: 1 });
  #label: LabelHint | undefined;
  #presses: Press[] = [];
  /** Counts hints about the tasks' issues, and those that a decision has covered. A new hub has missed any number. */
  readonly #taskNews = { hinted: 1, covered: 0 };
  #callers: Caller[] = [];
  #waiting: Promise<void> | undefined;
  #again: NodeJS.Timeout | undefined;
  readonly #alarm: Alarm;
  #decided = Promise.withResolvers<void>();
  #isGateSettled = true;
  #progress = "";

  constructor(repository: Repository, number: number, neighbour: (number: number) => Subject) {
    const { remote, services } = repository;
    this.number = number;
    this.views = new Views(remote, services.timing, services.log, services.signal);
    this.pulse = new Pulse(services.timing.silence);
    this.#repository = repository;
    this.#neighbour = neighbour;
    this.#alarm = new Alarm({
      signal: services.signal,
      nextSuspicion: () => (this.ledger ? this.pulse.nextSuspicion(this.ledger) : undefined),
      hasSilentJob: () => this.hasSilentJob,
      wake: () => void this.recheck(),
    });
    this.#intents = new Intents(repository, this.views, {
      between: (step) => this.#queue.add(step),
      recheck: (ms) => this.#later(ms),
    });
  }

  get ledger(): Ledger | null {
    return this.#repository.ledgers.cached(this.number);
  }

  get isBusy(): boolean {
    const isPassing = this.#queue.size + this.#queue.pending > 0 || this.#again !== undefined;
    return isPassing || this.views.isBusy || this.#intents.isBusy;
  }

  get hasSilentJob(): boolean {
    return this.ledger !== null && liveJobs(this.ledger).some((job) => this.pulse.suspects(job));
  }

  get hasTaskNews(): boolean {
    return isQuest(this.ledger) && !this.ledger.ended && this.#taskNews.covered < this.#taskNews.hinted;
  }

  expect(label: LabelHint): this {
    if (label.updatedAt >= (this.#label?.updatedAt ?? 0)) this.#label = label;
    return this;
  }

  expectTaskNews(): this {
    this.#taskNews.hinted++;
    return this;
  }

  /** Nothing more will happen here unless a person does something. */
  get isOver(): boolean {
    const { ledger } = this;
    const isAtRest =
      !ledger || (liveJobs(ledger).length === 0 && ledger.errands.length === 0 && (ledger.ended ?? !ledger.quest));
    return Boolean(isAtRest) && !this.isBusy && !this.watching;
  }

  async until(test: (ledger: Ledger) => boolean, time: number): Promise<boolean> {
    const stop = new AbortController();
    const late = sleep(Math.max(0, time - Date.now()), "late", { signal: stop.signal, ref: false }).catch(() => "late");
    try {
      while (!this.ledger || !test(this.ledger))
        if ((await Promise.race([this.#decided.promise, late])) === "late") return false;
      return true;
    } finally {
      stop.abort();
    }
  }

  /** Never rejects: a pass that fails is tried again. Hints and reports that arrive together share one pass. */
  recheck({ runEnded, press }: Hint = {}): Promise<void> {
    if (press) this.#presses.push(press);
    if (runEnded) this.pulse.runEnded(runEnded);
    this.#waiting ??= Promise.resolve().then(() =>
      this.#queue.add(() => {
        this.#waiting = undefined;
        return this.#pass(this.#nextCallers());
      }),
    );
    return this.#waiting;
  }

  /**
   * A pass on a worker's behalf. It resolves as soon as the report is saved and its commits are on their refs, so that
   * the worker does not wait for what follows from it. Unlike `recheck` it rejects when GitHub cannot be reached.
   */
  report(report?: Report): Promise<Reading> {
    const caller = { report, ...Promise.withResolvers<Reading>() };
    this.#callers.push(caller);
    void this.recheck();
    return caller.promise;
  }

  /** One for each job, since a job's last result is all that the ledger keeps. */
  #nextCallers(): Caller[] {
    const first = Map.groupBy(this.#callers, (caller) => caller.report?.attempt ?? caller);
    const next = [...first.values()].flatMap((callers) => callers.slice(0, 1));
    this.#callers = this.#callers.filter((caller) => !next.includes(caller));
    if (this.#callers.length > 0) void this.recheck();
    return next;
  }

  async #pass(callers: Caller[]): Promise<void> {
    const { remote, services } = this.#repository;
    const { log, signal, timing } = services;
    clearTimeout(this.#again);
    this.#again = undefined;
    this.#isGateSettled = false;
    let failure: unknown = new Refusal("stale", "No quest has this attempt.");
    try {
      const wait = await this.#reconcile(callers);
      this.failing = undefined;
      if (wait !== undefined) this.#later(wait);
    } catch (error) {
      failure = error;
      if (signal.aborted || error instanceof EmptyRepository) return;
      log.warn(
        { ...loggable(error), repository: remote.at, number: this.number },
        "A pass failed, and will be tried again",
      );
      const setbacks = (this.failing?.times ?? 0) + 1;
      this.failing = { times: setbacks, error };
      this.#later(Math.min(timing.retry * 2 ** (setbacks - 1), 10 * timing.sweep));
      const trouble = { number: this.number, error, setbacks, isGateSettled: this.#isGateSettled };
      await ownUpTo(this.#repository, trouble);
    } finally {
      for (const { reject } of callers) reject(failure);
    }
  }

  #later(ms: number): void {
    clearTimeout(this.#again);
    this.#again = setTimeout(() => void this.recheck(), ms).unref();
  }

  /** Resolves to how long to wait before the next pass, if one is owed. */
  async #reconcile(callers: Caller[]): Promise<number | undefined> {
    const { ledgers, services } = this.#repository;
    const { hinted } = this.#taskNews;
    const pressed = [...this.#presses];
    let isRerun = false;
    let reading = await this.#read();
    if (await this.#handOver(reading)) return undefined;
    const patience = callers.length > 0 ? 0 : this.#patienceFor(reading);
    if (patience > 0) return patience;
    try {
      const wasRunning = reading.ledger !== null && !reading.ledger.ended;
      const decided = await this.#decide(reading, callers);
      reading = decided.reading;
      const heard = new Set(reading.facts.commands.map(({ comment }) => -comment));
      isRerun = this.#presses.some(({ name, check }) => name === "rerun" && heard.has(check));
      this.#presses = this.#presses.filter((press) => !pressed.includes(press) && !heard.has(press.check));
      if (wasRunning) this.#taskNews.covered = hinted;
      let wait: number | undefined;
      for (let turn = 1; ; turn++) {
        const acted = await this.#intents.act(reading, decided.answer);
        reading = { ...reading, ledger: acted.ledger };
        wait = acted.wait;
        if (!acted.needsDecision) break;
        if (turn === TURNS) return 0;
        ({ reading } = await this.#decide(await this.#read(), []));
      }
      if (wasRunning && reading.ledger?.ended) {
        await ledgers.betweenSaves(() => archiveHistory(this.#repository.remote, reading.nodeIds.repository));
      }
      // Receipts ride along with the next save. With no job to cause one, they get their own.
      const { ledger } = reading;
      const isOwed = ledger && ledgers.hasUnsaved(this.number) && liveJobs(ledger).length === 0;
      // A fix that has ended has one more step, back to being an ordinary pull request.
      if (ledger?.quest?.fixes && ledger.ended && ledger.intents.length === 0) wait = 0;
      // A pull request shows a push a moment late, and no event tells a job of its own pushes.
      const tip = reading.pullNode?.state === "OPEN" ? reading.pullNode.headRef?.target.oid : undefined;
      if (services.isDetached && tip && tip !== reading.pullNode?.headRefOid) wait ??= 4 * services.timing.retry;
      return isOwed && !(await ledgers.save(ledger)) ? 0 : wait;
    } finally {
      // Also after a failure: a gate that should no longer be green cannot wait for the ledger.
      await this.#settleGate(reading, isRerun);
      this.#tellHome(reading);
      const { pullNode, repeats } = reading;
      await removeRepeats(this.#repository.remote, repeats);
      if (pullNode) await removeRoleBranch(this.#repository.remote, pullNode);
      if (this.ledger && liveJobs(this.ledger).length === 0) await this.#repository.spending.record(this.ledger);
    }
  }

  async #settleGate(reading: Reading, isRerun: boolean): Promise<void> {
    const { gate, configCheck, remote } = this.#repository;
    const { facts, ledger, rules, pullNode } = reading;
    const open =
      pullNode && facts.pull?.state === "open" ? { ...pullNode, ...(await compare(remote, pullNode)) } : null;
    this.watching = open
      ? { base: open.baseRefName, baseTip: open.baseRef?.target.oid, head: open.headRefOid, commits: open.commits }
      : undefined;
    if (facts.pull && (rules.hasWorkflow || ledger)) {
      await gate.update({ pull: facts.pull, ledger }, this.#repository.context(this.number, reading), isRerun);
    }
    this.#isGateSettled = true;
    if (open?.changesTeam) await configCheck.update(open.headRefOid, rules);
  }

  /** A companion's progress is news for the quest that it is part of. */
  #tellHome({ ledger }: Reading): void {
    const home = ledger?.quest?.partOf;
    const progress = home ? JSON.stringify(progressOf(ledger)) : "";
    if (home && progress !== this.#progress) this.#repository.sibling(home.repository)?.wake(home.issue);
    this.#progress = progress;
  }

  #read(): Promise<Reading> {
    const tasks = this.#taskNews.covered < this.#taskNews.hinted;
    return readFacts(this.#repository, this.number, {
      label: this.#label,
      presses: [...this.#presses],
      tasks,
      suspects: (job) => this.pulse.suspects(job),
    });
  }

  /** A label on edited text is refused only once its webhook, which has the approved text, has had time to come. */
  #patienceFor({ facts: { subject } }: Reading): number {
    const labelling = subject.kind === "issue" ? subject.labelling : null;
    if (!labelling?.maySteer || labelling.text) return 0;
    const { grace } = this.#repository.services.timing;
    return Math.min(labelling.label.at - Date.now(), 0) + 1000 + grace;
  }

  /** A quest's own pull request is part of the quest, and has no ledger of its own. */
  async #handOver({ facts, pullNode }: Reading): Promise<boolean> {
    const issue = facts.subject.kind === "pull" && pullNode ? questIssueOf(pullNode) : undefined;
    if (issue === undefined || issue >= this.number) return false;
    const home = this.#neighbour(issue);
    await home.recheck();
    // Only that ledger could tell whose this is, so it waits with it.
    if (home.failing?.error instanceof LedgerTrouble && home.failing.error.blob) return true;
    const ledger = await this.#repository.ledgers.latest(issue);
    if (isQuest(ledger) && !ledger.pull && intends(ledger, "deliver")) {
      throw new Error(`The quest for issue ${issue} has not yet recorded its pull request.`);
    }
    // A merge ends the quest, so what went past the gate is reviewed as anyone's change is.
    return isQuest(ledger) && ledger.pull?.number === this.number && !facts.pull?.bypass;
  }

  async #decide(first: Reading, callers: Caller[]): Promise<{ reading: Reading; answer: () => void }> {
    const { ledgers, slots } = this.#repository;
    const reports = callers.flatMap(({ report }) => report ?? []);
    let before = first;
    for (let turn = 1; turn <= TURNS; turn++, before = await this.#read()) {
      const salvaged = await salvage(this.#repository, before);
      const context = this.#repository.context(this.number, before);
      const { ledger, replies, refusals, demand, wakeAt, dueAt } = decide(before.ledger, before.facts, context, [
        ...salvaged,
        ...reports,
      ]);
      slots.update(this.number, demand, this.#repository.jobLimit(before.rules));
      await this.#repository.discussions.keepFor(ledger, before);
      const reading = { ...before, ledger };
      this.neighbours = before.neighbours;
      for (const reply of replies) await sendReply(this.#repository, reply, reading);

      if (ledger) this.#intents.custody.takeOver(ledger, context.now);

      // A cursor that has passed only strangers' comments is not worth a write.
      const isSteered = before.facts.commands.some(({ maySteer }) => maySteer);
      if (ledger && (isSteered || !isDeepStrictEqual({ ...ledger, cursor: 0 }, { ...before.ledger, cursor: 0 }))) {
        this.#intents.custody.own(before.ledger, ledger);
        if (!(await ledgers.save(ledger))) {
          this.#intents.custody.disown();
          continue;
        }
      } else if (ledger) {
        ledgers.note(ledger, false);
      }
      if (ledger) {
        this.#repository.spending.note(ledger);
        this.pulse.keepOnly(ledger, this.#repository.usageOf(this.number));
      }
      this.#alarm.set(wakeAt);
      this.dueAt = dueAt;
      this.#decided.resolve();
      this.#decided = Promise.withResolvers();
      const answer = (): void => {
        for (const { report, resolve, reject } of callers) {
          const refusal = report && refusals.get(report);
          if (refusal) reject(refusal);
          else resolve(reading);
        }
      };
      return { reading, answer };
    }
    throw new Error(`The ledger of ${this.number} kept changing while it was being saved.`);
  }
}
