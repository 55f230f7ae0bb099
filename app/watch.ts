// Decides which of a repository's issues and pull requests need a pass. The sweep here is why a lost webhook is harmless.
import { setMaxListeners } from "node:events";
import PQueue from "p-queue";
import { questLabel } from "../core/names.ts";
import { openQuestions } from "../core/questions.ts";
import { loggable, unless } from "./github/errors.ts";
import type { Remote } from "./github/remote.ts";
import { listUngated } from "./read/bypass.ts";
import {
  forEachQueue,
  listAgain,
  listBegun,
  listChanged,
  listCommanded,
  type Listed,
  listLabelled,
  OVERLAP,
} from "./read/listings.ts";
import { Repository, type Services, type Surroundings } from "./repository.ts";
import { Subject } from "./subject.ts";

const PASSES_AT_ONCE = 4;
const DAY = 86_400_000;

export interface Push {
  branch: string;
  before: string;
  after: string;
  /** Null when the push was forced, or its payload may not list every commit. */
  commits: string[] | null;
  touchesRules: boolean;
}

export class Watch {
  readonly repository: Repository;
  defaultBranch: string | undefined;
  readonly #subjects = new Map<number, Subject>();
  readonly #passes = new PQueue({ concurrency: PASSES_AT_ONCE });
  /** The default branch's tip, as far as pushes and sweeps have followed it. */
  #tip: string | undefined;
  /** When the last sweep that worked began; undefined until everything has had a pass. */
  #sweptAt: number | undefined;
  #background = 0;

  readonly #dropping = new AbortController();

  constructor(remote: Remote, services: Services, all: Surroundings["all"]) {
    const signal = AbortSignal.any([services.signal, this.#dropping.signal]);
    setMaxListeners(0, signal);
    this.repository = new Repository(
      remote,
      { ...services, signal },
      {
        all,
        wake: (number) => void this.subject(number).recheck(),
        rulesChanged: () => {
          this.#sweptAt = undefined;
          this.#inBackground(this.#recheckAll());
        },
      },
    );
  }

  /** The App has lost the repository, so nothing here is tried again. */
  drop(): void {
    this.#dropping.abort();
  }

  get isLooking(): boolean {
    return this.#passes.pending + this.#background > 0;
  }

  get isBusy(): boolean {
    return this.isLooking || this.subjects.some(({ isBusy }) => isBusy);
  }

  get subjects(): Subject[] {
    return [...this.#subjects.values()];
  }

  subject(number: number): Subject {
    const subject = this.#subjects.get(number) ?? new Subject(this.repository, number, (other) => this.subject(other));
    this.#subjects.set(number, subject);
    return subject;
  }

  known(number: number): Subject | undefined {
    return this.#subjects.get(number);
  }

  /** Answered from memory, so that other issues' events cost no request. */
  concerns({ number, labels }: Listed): boolean {
    if (this.#subjects.has(number)) return true;
    const label = this.repository.rules?.config.label;
    return labels.some((each) => !label || questLabel(typeof each === "string" ? each : (each.name ?? ""), label));
  }

  /** The repository's open quests. */
  get quests(): Subject[] {
    return this.subjects.filter(({ ledger }) => ledger?.quest && !ledger.ended);
  }

  /** The open quest that has this issue for one of its tasks. */
  questOfTask(number: number): Subject | undefined {
    return this.quests.find(({ ledger }) => ledger?.quest?.tasks.some(({ issue }) => issue?.number === number));
  }

  /** The quest that has an open question on this issue or pull request. */
  askingOn(number: number): Subject | undefined {
    return this.quests.find(
      ({ ledger }) =>
        ledger && [ledger.number, ledger.pull?.number].includes(number) && openQuestions(ledger).length > 0,
    );
  }

  /** Whatever has this commit for its head, or for its check runs. */
  at(commit: string): Subject[] {
    return this.subjects.filter(
      ({ watching, ledger }) => watching?.head === commit || ledger?.quest?.anchor === commit,
    );
  }

  queued(base: string): void {
    this.#inBackground(this.#settleQueue(base));
  }

  async settleQueues(): Promise<void> {
    await forEachQueue(this.repository.remote, (base) => this.#settleQueue(base));
  }

  async #settleQueue(base: string): Promise<void> {
    const { repository } = this;
    const tip = await this.#readTip();
    if (tip)
      await repository.gate.updateQueue(
        base,
        repository.context(0, { rules: await repository.rulesAt(tip), neighbours: [] }),
      );
  }

  /** The quests that wait because this pull request would close their issue. */
  heldUpBy(pull: number): Subject[] {
    return this.subjects.filter(({ ledger }) => {
      const stop = ledger?.stop;
      return stop?.reason === "duplicate" && stop.pulls.includes(pull);
    });
  }

  /** A repository that the rules draw on has changed. */
  relatedChanged(): void {
    const { rules } = this.repository;
    if (rules) this.#inBackground(this.repository.rulesAt(rules.commit));
    const waiting = this.subjects.filter(({ ledger }) => ledger?.stop?.reason === "repository");
    this.#inBackground(this.recheck(waiting.map(({ number }) => number)));
  }

  pushed({ branch, before, after, commits, touchesRules }: Push): void {
    const isDefault = branch === this.defaultBranch;
    const missedOne = isDefault && this.#tip !== undefined && this.#tip !== before;
    if (isDefault) this.#tip = after;
    if (isDefault && (touchesRules || missedOne))
      this.#inBackground(this.#readTip().then((tip) => (tip ? this.repository.rulesAt(tip) : undefined)));
    this.#inBackground(this.#recheckOn(after, this.#basedOn(branch, missedOne ? null : commits)));
  }

  /** `moved` hears of a move of the default branch that no webhook told of. */
  async sweep(moved: () => void): Promise<void> {
    const { installation, octokit, at, id } = this.repository.remote;
    const began = Date.now();
    const numbers: number[] = [];
    let based: Promise<void> | undefined;
    const ref = `heads/${this.defaultBranch}`;
    const follow = installation.ifChanged(
      `${id}:tip`,
      (headers) => octokit.rest.git.getRef({ ...at, ref, headers }),
      async ({ data }) => {
        // Each new token gets a whole answer, though nothing has changed.
        if (this.repository.rules?.commit !== data.object.sha) await this.repository.rulesAt(data.object.sha);
        if (this.#tip !== data.object.sha)
          based = this.#recheckOn(data.object.sha, this.#basedOn(this.defaultBranch ?? "", null));
        if (this.#tip && this.#tip !== data.object.sha) moved();
        this.#tip = data.object.sha;
      },
    );
    // An empty repository has nothing to sweep.
    if (
      !(await unless(
        [404, 409],
        follow.then(() => true),
      ))
    )
      return;

    // What kept the rules from being read may have passed, with no commit to tell of it.
    const { rules } = this.repository;
    if (rules?.blockers.some(({ file }) => file.includes(":"))) await this.repository.rulesAt(rules.commit);

    if (this.subjects.some(({ watching }) => watching)) await this.settleQueues();

    const since = this.#sweptAt;
    if (since === undefined) await this.#recheckAll();
    else numbers.push(...(await this.changedSince(since - OVERLAP)));
    for (const [number, subject] of this.#subjects) {
      if (subject.hasSilentJob || subject.hasTaskNews) numbers.push(number);
      else if (subject.isOver) this.#forget(number);
    }
    this.repository.slots.offer(this.repository.jobLimit());
    await Promise.all([based, this.recheck(numbers)]);
    this.#sweptAt = began;
  }

  #forget(number: number): void {
    this.#subjects.delete(number);
    this.repository.ledgers.forget(number);
  }

  async #readTip(): Promise<string | undefined> {
    const { octokit, at } = this.repository.remote;
    return (await unless([404], octokit.rest.git.getRef({ ...at, ref: `heads/${this.defaultBranch}` })))?.data.object
      .sha;
  }

  /** The open pull requests whose merge base a push of these commits may have moved, and the quests' that it may conflict with. */
  #basedOn(branch: string, commits: string[] | null): number[] {
    const pushed = new Set(commits);
    const isConcerned = ({ watching, ledger }: Subject): boolean =>
      Boolean(ledger?.quest) || !commits || (watching?.commits?.some((sha) => pushed.has(sha)) ?? true);
    return this.subjects
      .filter((each) => each.watching?.base === branch && isConcerned(each))
      .map(({ number }) => number);
  }

  /** A pass can read too early to see the push that caused it, and nothing else would bring another. */
  async #recheckOn(tip: string, numbers: number[]): Promise<void> {
    await this.recheck(numbers);
    const early = numbers.filter((number) => (this.known(number)?.watching?.baseTip ?? tip) !== tip);
    if (early.length > 0) setTimeout(() => void this.recheck(early), this.repository.services.timing.grace).unref();
  }

  /** What is worth a pass for having changed. */
  async changedSince(since: number): Promise<number[]> {
    const { remote } = this.repository;
    const changed = await listChanged(remote, since);
    for (const { number } of changed) this.questOfTask(number)?.expectTaskNews();
    const held = changed.flatMap(({ number }) => this.heldUpBy(number));
    const { known = [], others = [] } = Object.groupBy(changed, (item) =>
      (item.pull_request ?? this.concerns(item)) ? "known" : "others",
    );
    // A pass can read too early to see a change that the list shows. The times are whole seconds.
    const lately = Date.now() - this.repository.services.timing.grace - 1000;
    if (changed.some(({ updated_at = "" }) => Date.parse(updated_at) > lately)) listAgain(remote);
    const commanded = await (others.length > 0 ? listCommanded(remote, since) : Promise.resolve([])).catch(
      (error: unknown) => {
        listAgain(remote);
        throw error;
      },
    );
    return [...[...known, ...held].map(({ number }) => number), ...commanded];
  }

  /** All that could be under way. */
  async #recheckAll(): Promise<void> {
    const { remote, rules } = this.repository;
    const { octokit, at, installation } = remote;
    const [labelled, pulls, begun, commanded, ungated] = await Promise.all([
      listLabelled(remote, rules?.config.label ?? ""),
      rules?.hasWorkflow ? octokit.paginate(octokit.rest.pulls.list, { ...at, state: "open", per_page: 100 }) : [],
      listBegun(remote, true),
      rules?.commands.length ? listCommanded(remote, Math.max(installation.installedAt, Date.now() - DAY)) : [],
      rules?.hasWorkflow ? listUngated(remote) : [],
    ]);
    await this.recheck([
      ...labelled,
      ...pulls.map(({ number }) => number),
      ...begun,
      ...commanded,
      ...ungated,
      ...this.#subjects.keys(),
    ]);
  }

  async recheck(numbers: number[]): Promise<void> {
    await this.#passes.addAll([...new Set(numbers)].map((number) => () => this.subject(number).recheck()));
  }

  /** What fails here is made good by the next sweep. */
  #inBackground(work: Promise<unknown>): void {
    const { log, signal } = this.repository.services;
    this.#background++;
    work
      .finally(() => this.#background--)
      .catch(
        (error: unknown) =>
          signal.aborted || log.warn(loggable(error), "Could not follow a change to the default branch"),
      );
  }
}
