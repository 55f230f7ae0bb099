// One issue or pull request. Whatever the cause, a pass is the same: read the facts, decide, save, write the difference.
import { isDeepStrictEqual } from "node:util";
import PQueue from "p-queue";
import { decide } from "../core/decide.ts";
import type { Reply } from "../core/facts.ts";
import { isQuest, type Job, type Ledger } from "../core/ledger.ts";
import { Refusal } from "../core/messages.ts";
import type { Report } from "../core/reports.ts";
import { intends, liveJobs } from "../core/transitions.ts";
import { loggable } from "./github/errors.ts";
import { Intents } from "./intents.ts";
import { LedgerTrouble } from "./ledger-store.ts";
import { EmptyRepository, type Reading, readFacts } from "./read/facts.ts";
import type { LabelHint } from "./read/issue.ts";
import { compare } from "./read/pulls.ts";
import type { Repository } from "./repository.ts";
import { replyText, ledgerTroubleText } from "./wording/replies.ts";
import { type Scene, statusText } from "./wording/status.ts";
import { findComment, postComment, sendReply } from "./write/comments.ts";
import { questIssueOf } from "./write/gate.ts";
import { Views } from "./write/views.ts";

/** Saves lost to another hub, and decisions that follow from receipts, in one pass. */
const TURNS = 8;

export interface Hint {
  label?: LabelHint;
  /** The attempt whose run is said to be over. */
  runEnded?: string;
}

/** What a worker asks of a pass. */
interface Errand {
  report: Report | undefined;
  decided(reading: Reading, refusal: Refusal | undefined): void;
}

export class Subject {
  readonly number: number;
  readonly views: Views;
  /** The base branch and own commits of its open pull request: a push of one to the other moves the merge base. */
  watching: { base: string; commits: string[] | null } | undefined;
  readonly #repository: Repository;
  readonly #neighbour: (number: number) => Subject;
  readonly #intents: Intents;
  readonly #queue = new PQueue({ concurrency: 1 });
  readonly #heard = new Map<string, number>();
  readonly #endedRuns = new Set<string>();
  #label: LabelHint | undefined;
  #waiting: Promise<void> | undefined;
  #again: NodeJS.Timeout | undefined;
  #setbacks = 0;

  constructor(repository: Repository, number: number, neighbour: (number: number) => Subject) {
    const { remote, services } = repository;
    this.number = number;
    this.views = new Views(remote, services.timing, services.log, services.signal);
    this.#repository = repository;
    this.#neighbour = neighbour;
    this.#intents = new Intents(repository, this.views);
  }

  get ledger(): Ledger | null {
    return this.#repository.ledgers.cached(this.number);
  }

  get isBusy(): boolean {
    return this.#queue.size + this.#queue.pending > 0 || this.#again !== undefined || this.views.isBusy;
  }

  get hasSilentJob(): boolean {
    return this.ledger !== null && liveJobs(this.ledger).some((job) => this.#suspects(job));
  }

  heardFrom(attempt: string): void {
    this.#heard.set(attempt, Date.now());
  }

  /** Never rejects: a pass that fails is tried again. Hints that arrive together share one pass. */
  recheck({ label, runEnded }: Hint = {}): Promise<void> {
    if (label && label.updatedAt >= (this.#label?.updatedAt ?? 0)) this.#label = label;
    if (runEnded) this.#endedRuns.add(runEnded);
    this.#waiting ??= Promise.resolve().then(() =>
      this.#queue.add(() => {
        this.#waiting = undefined;
        return this.#pass().catch(() => undefined);
      }),
    );
    return this.#waiting;
  }

  /**
   * A pass on a worker's behalf. It resolves as soon as the report is saved, so that the worker does not wait for what
   * follows from it, and unlike `recheck` it rejects when GitHub cannot be reached.
   */
  report(report?: Report): Promise<Reading> {
    return new Promise((resolve, reject) => {
      const decided: Errand["decided"] = (reading, refusal) => (refusal ? reject(refusal) : resolve(reading));
      this.#queue
        .add(() => this.#pass({ report, decided }))
        .then(() => reject(new Refusal("stale", "No quest has this attempt.")), reject);
    });
  }

  /** Resolves once the passes that are under way have ended. */
  async settled(): Promise<void> {
    await this.#queue.add(() => undefined);
  }

  async #pass(errand?: Errand): Promise<void> {
    const { log, signal, timing } = this.#repository.services;
    clearTimeout(this.#again);
    this.#again = undefined;
    try {
      const wait = await this.#reconcile(errand);
      this.#setbacks = 0;
      if (wait !== undefined) this.#later(wait);
    } catch (error) {
      if (!signal.aborted && !(error instanceof EmptyRepository)) {
        log.warn(
          { ...loggable(error), repository: this.#repository.remote.at, number: this.number },
          "A pass failed, and will be tried again",
        );
        this.#later(Math.min(timing.retry * 2 ** this.#setbacks++, 10 * timing.sweep));
      }
      if (error instanceof LedgerTrouble) await this.#reportTrouble(error);
      throw error;
    }
  }

  #later(ms: number): void {
    this.#again = setTimeout(() => void this.recheck(), ms).unref();
  }

  /** Resolves to how long to wait before the next pass, if one is owed. */
  async #reconcile(errand?: Errand): Promise<number | undefined> {
    const { ledgers, gate, remote } = this.#repository;
    let reading = await this.#read();
    if (await this.#handOver(reading)) return undefined;
    const patience = errand ? 0 : this.#patienceFor(reading);
    if (patience > 0) return patience;
    try {
      reading = await this.#decide(reading, errand);
      let wait: number | undefined;
      for (let turn = 1; ; turn++) {
        const acted = await this.#intents.act(reading, (ledger) => this.#sceneOf({ ...reading, ledger }));
        reading = { ...reading, ledger: acted.ledger };
        wait = acted.wait;
        if (!acted.needsDecision) break;
        if (turn === TURNS) return 0;
        reading = await this.#decide(await this.#read());
      }
      // Receipts ride along with the next save. With no job to cause one, they get their own.
      const { ledger } = reading;
      if (ledger && ledgers.hasUnsaved(this.number) && liveJobs(ledger).length === 0 && !(await ledgers.save(ledger)))
        return 0;
      return wait;
    } finally {
      // Also after a failure: a gate that should no longer be green cannot wait for the ledger.
      const { facts, ledger, rules, pullNode } = reading;
      const isOpen = pullNode && facts.pull?.state === "open";
      this.watching = isOpen
        ? { base: pullNode.baseRefName, commits: (await compare(remote, pullNode)).commits }
        : undefined;
      if (facts.pull && (rules.hasWorkflow || ledger))
        await gate.update({ pull: facts.pull, ledger }, this.#repository.context(rules));
    }
  }

  #read(): Promise<Reading> {
    return readFacts(this.#repository, this.number, { label: this.#label, suspects: (job) => this.#suspects(job) });
  }

  #suspects({ attempt, at }: Job): boolean {
    const silence = Date.now() - (this.#heard.get(attempt) ?? at);
    return this.#endedRuns.has(attempt) || silence > this.#repository.services.timing.silence;
  }

  /** A label on edited text is refused only once its webhook, which has the approved text, has had time to come. */
  #patienceFor({ facts: { subject } }: Reading): number {
    const labelling = subject.kind === "issue" ? subject.labelling : null;
    if (!labelling?.maySteer || labelling.text) return 0;
    const { grace } = this.#repository.services.timing;
    return Math.min(labelling.at - Date.now(), 0) + 1000 + grace;
  }

  /** A quest's own pull request is part of the quest, and has no ledger of its own. */
  async #handOver({ facts, pullNode }: Reading): Promise<boolean> {
    const issue = facts.subject.kind === "pull" && pullNode ? questIssueOf(pullNode) : undefined;
    if (issue === undefined || issue >= this.number) return false;
    const quest = this.#neighbour(issue);
    await quest.recheck();
    const ledger = quest.ledger ?? (await this.#repository.ledgers.peek(issue));
    if (isQuest(ledger) && !ledger.pull && intends(ledger, "deliver")) {
      throw new Error(`The quest for issue ${issue} has not yet recorded its pull request.`);
    }
    return isQuest(ledger) && ledger.pull?.number === this.number;
  }

  async #decide(first: Reading, errand?: Errand): Promise<Reading> {
    const { ledgers } = this.#repository;
    let before = first;
    for (let turn = 1; turn <= TURNS; turn++, before = await this.#read()) {
      const context = this.#repository.context(before.rules);
      const { ledger, replies, refusal } = decide(before.ledger, before.facts, context, errand?.report);
      const after = { ...before, ledger };
      for (const reply of replies) await sendReply(this.#repository.remote, reply, this.#textOf(reply, after));

      // A cursor that has passed only strangers' comments is not worth a write.
      const isSteered = before.facts.commands.some(({ maySteer }) => maySteer);
      if (ledger && (isSteered || !isDeepStrictEqual({ ...ledger, cursor: 0 }, { ...before.ledger, cursor: 0 }))) {
        this.#intents.own(before.ledger, ledger);
        if (!(await ledgers.save(ledger))) {
          this.#intents.disown();
          continue;
        }
      } else if (ledger) {
        ledgers.note(ledger, false);
      }
      errand?.decided(after, refusal);
      return after;
    }
    throw new Error(`The ledger of ${this.number} kept changing while it was being saved.`);
  }

  #textOf({ say }: Reply, reading: Reading): string | undefined {
    if (say !== "status") return say ? replyText(say, reading.rules.config.label) : undefined;
    const scene = this.#sceneOf(reading);
    return scene && statusText(scene);
  }

  #sceneOf({ ledger, rules, facts: { subject } }: Reading): Scene | undefined {
    if (!isQuest(ledger)) return undefined;
    const editedSinceLabel = subject.kind === "issue" && (subject.editedAt ?? 0) > ledger.quest.label.at;
    return { ledger, rules, url: this.#repository.remote.url, editedSinceLabel };
  }

  async #reportTrouble({ blob, message }: LedgerTrouble): Promise<void> {
    const { remote } = this.#repository;
    const key = `ledger-${blob ?? "refused"}`;
    if (!(await findComment(remote, this.number, key)))
      await postComment(remote, this.number, key, ledgerTroubleText(this.number, blob ? "read" : "save", message));
  }
}
