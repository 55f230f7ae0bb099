// Decides which of a repository's issues and pull requests need a pass. The sweep here is why a lost webhook is harmless.
import { setMaxListeners } from "node:events";
import PQueue from "p-queue";
import { mayHoldCommand } from "../core/commands.ts";
import { issueOfBranch, issueOfRef, questLabel } from "../core/names.ts";
import { openQuestions } from "../core/questions.ts";
import { loggable, unless } from "./github/errors.ts";
import type { Remote } from "./github/remote.ts";
import { Repository, type Services, type Surroundings } from "./repository.ts";
import { Subject } from "./subject.ts";

/** Covers the difference between GitHub's clock and ours, and a listing that lags. */
const OVERLAP = 60_000;
const PASSES_AT_ONCE = 4;
const DAY = 86_400_000;

interface Listed {
  number: number;
  pull_request?: unknown;
  labels: (string | { name?: string })[];
}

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

  get isBusy(): boolean {
    return this.#passes.pending + this.#background > 0 || [...this.#subjects.values()].some(({ isBusy }) => isBusy);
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
    return [...this.#subjects.values()].filter(({ ledger }) => ledger?.quest && !ledger.ended);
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
    return [...this.#subjects.values()].filter(
      ({ watching, ledger }) => watching?.head === commit || ledger?.quest?.anchor === commit,
    );
  }

  queued(base: string): void {
    this.#inBackground(this.#settleQueue(base));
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
    return [...this.#subjects.values()].filter(({ ledger }) => {
      const stop = ledger?.stop;
      return stop?.reason === "duplicate" && stop.pulls.includes(pull);
    });
  }

  /** A repository that the rules draw on has changed. */
  relatedChanged(): void {
    const { rules } = this.repository;
    if (rules) this.#inBackground(this.repository.rulesAt(rules.commit));
    const waiting = [...this.#subjects.values()].filter(({ ledger }) => ledger?.stop?.reason === "repository");
    this.#inBackground(this.#recheck(waiting.map(({ number }) => number)));
  }

  pushed({ branch, before, after, commits, touchesRules }: Push): void {
    const isDefault = branch === this.defaultBranch;
    const missedOne = isDefault && this.#tip !== undefined && this.#tip !== before;
    if (isDefault) this.#tip = after;
    if (isDefault && (touchesRules || missedOne))
      this.#inBackground(this.#readTip().then((tip) => (tip ? this.repository.rulesAt(tip) : undefined)));
    this.#inBackground(this.#recheck(this.#basedOn(branch, missedOne ? null : commits)));
  }

  /** `moved` hears of a move of the default branch that no webhook told of. */
  async sweep(moved: () => void): Promise<void> {
    const { installation, octokit, at, id } = this.repository.remote;
    const began = Date.now();
    const numbers: number[] = [];
    const ref = `heads/${this.defaultBranch}`;
    const follow = installation.ifChanged(
      `${id}:tip`,
      (headers) => octokit.rest.git.getRef({ ...at, ref, headers }),
      async ({ data }) => {
        await this.repository.rulesAt(data.object.sha);
        if (this.#tip !== data.object.sha) numbers.push(...this.#basedOn(this.defaultBranch ?? "", null));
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

    // A merge queue's branches are the only trace of a `merge_group` event that was lost.
    if ([...this.#subjects.values()].some(({ watching }) => watching)) {
      await installation.ifChanged(
        `${id}:queue`,
        (headers) => octokit.rest.git.listMatchingRefs({ ...at, ref: "heads/gh-readonly-queue", headers }),
        async ({ data }) => {
          const bases = data.flatMap(
            (each) => /^refs\/heads\/gh-readonly-queue\/(.+)\/pr-\d+-\w+$/.exec(each.ref)?.[1] ?? [],
          );
          for (const base of new Set(bases)) await this.#settleQueue(base);
        },
      );
    }

    const since = this.#sweptAt;
    if (since === undefined) await this.#recheckAll();
    else numbers.push(...(await this.#changedSince(since - OVERLAP)));
    for (const [number, subject] of this.#subjects) {
      if (subject.hasSilentJob || subject.hasTaskNews) numbers.push(number);
      else if (subject.isOver) this.#forget(number);
    }
    this.repository.slots.offer(this.repository.rules?.config.max_jobs ?? 0);
    await this.#recheck(numbers);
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
    return [...this.#subjects.values()]
      .filter((each) => each.watching?.base === branch && isConcerned(each))
      .map(({ number }) => number);
  }

  async #changedSince(since: number): Promise<number[]> {
    const { installation, octokit, at, id } = this.repository.remote;
    const query = { ...at, state: "all", sort: "updated", direction: "desc", per_page: 100 } as const;
    let changed: Listed[] = [];
    // The address never changes, so that an idle repository answers 304.
    await installation.ifChanged(
      `${id}:issues`,
      (headers) => octokit.rest.issues.listForRepo({ ...query, headers }),
      async ({ data }) => {
        changed = data.filter(({ updated_at }) => Date.parse(updated_at) >= since);
        if (changed.length < query.per_page) return;
        changed = await octokit.paginate(octokit.rest.issues.listForRepo, {
          ...query,
          since: new Date(since).toISOString(),
        });
      },
    );
    for (const { number } of changed) this.questOfTask(number)?.expectTaskNews();
    const held = changed.flatMap(({ number }) => this.heldUpBy(number));
    const { known = [], others = [] } = Object.groupBy(changed, (item) =>
      (item.pull_request ?? this.concerns(item)) ? "known" : "others",
    );
    const commanded = others.length > 0 ? await this.#commandedSince(since) : [];
    return [...[...known, ...held].map(({ number }) => number), ...commanded];
  }

  /** Some commands work on any issue. */
  async #commandedSince(since: number): Promise<number[]> {
    const { octokit, at } = this.repository.remote;
    const query = { ...at, since: new Date(since).toISOString(), per_page: 100 };
    const comments = await octokit.paginate(octokit.rest.issues.listCommentsForRepo, query);
    return comments
      .filter(({ user, body = "" }) => user?.type === "User" && mayHoldCommand(body))
      .map(({ issue_url }) => Number(issue_url.slice(issue_url.lastIndexOf("/") + 1)));
  }

  /** All that could be under way. A quest has its branch or its refs until it ends, even if it was merged unseen. */
  async #recheckAll(): Promise<void> {
    const { remote, rules } = this.repository;
    const { octokit, at } = remote;
    const open = { ...at, state: "open", per_page: 100 } as const;
    const labelled = async (): Promise<Listed[]> => {
      const all = await octokit.paginate(octokit.rest.issues.listLabelsForRepo, { ...at, per_page: 100 });
      const labels = all.filter(({ name }) => questLabel(name, rules?.config.label ?? ""));
      const lists = labels.map(({ name }) =>
        octokit.paginate(octokit.rest.issues.listForRepo, { ...open, labels: name }),
      );
      return (await Promise.all(lists)).flat();
    };
    const [issues, pulls, branches, refs, commanded] = await Promise.all([
      unless([410], labelled()),
      rules?.hasWorkflow ? octokit.paginate(octokit.rest.pulls.list, open) : [],
      octokit.paginate(octokit.rest.git.listMatchingRefs, { ...at, ref: "heads/quest" }),
      octokit.paginate(octokit.rest.git.listMatchingRefs, { ...at, ref: "questline" }),
      rules?.commands.length ? this.#commandedSince(Math.max(remote.installation.installedAt, Date.now() - DAY)) : [],
    ]);
    await this.#recheck([
      ...[...(issues ?? []), ...pulls].map(({ number }) => number),
      ...branches.flatMap(({ ref }) => issueOfBranch(ref.replace("refs/heads/", "")) ?? []),
      ...refs.flatMap(({ ref }) => issueOfRef(ref) ?? []),
      ...commanded,
      ...this.#subjects.keys(),
    ]);
  }

  async #recheck(numbers: number[]): Promise<void> {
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
