// Decides which of a repository's issues and pull requests need a pass. The sweep here is why a lost webhook is harmless.
import PQueue from "p-queue";
import { issueOfBranch } from "../core/names.ts";
import { fold } from "../core/text.ts";
import { loggable, unless } from "./github/errors.ts";
import type { Remote } from "./github/remote.ts";
import { Repository, type Services } from "./repository.ts";
import { Subject } from "./subject.ts";

/** Covers the difference between GitHub's clock and ours, and a listing that lags. */
const OVERLAP = 60_000;
const PASSES_AT_ONCE = 4;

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

  constructor(remote: Remote, services: Services) {
    this.repository = new Repository(remote, services, () => {
      this.#sweptAt = undefined;
      this.#inBackground(this.#recheckAll());
    });
  }

  get isBusy(): boolean {
    return this.#passes.pending > 0 || [...this.#subjects.values()].some(({ isBusy }) => isBusy);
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
    return labels.some((each) => !label || fold(typeof each === "string" ? each : (each.name ?? "")) === fold(label));
  }

  pushed({ branch, before, after, commits, touchesRules }: Push): void {
    const isDefault = branch === this.defaultBranch;
    const missedOne = isDefault && this.#tip !== undefined && this.#tip !== before;
    if (isDefault) this.#tip = after;
    if (isDefault && (touchesRules || missedOne))
      this.#inBackground(this.#readTip().then((tip) => (tip ? this.repository.rulesAt(tip) : undefined)));
    this.#inBackground(this.#recheck(this.#basedOn(branch, missedOne ? null : commits)));
  }

  async sweep(): Promise<void> {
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

    const since = this.#sweptAt;
    if (since === undefined) await this.#recheckAll();
    else numbers.push(...(await this.#changedSince(since - OVERLAP)));
    for (const [number, subject] of this.#subjects) {
      if (subject.hasSilentJob) numbers.push(number);
      else if (!subject.isBusy && !subject.watching && (subject.ledger?.ended ?? !subject.ledger)) this.#forget(number);
    }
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

  /** The open pull requests whose merge base a push of these commits to this branch may have moved. */
  #basedOn(branch: string, commits: string[] | null): number[] {
    const pushed = new Set(commits);
    return [...this.#subjects.values()]
      .filter(
        ({ watching }) =>
          watching?.base === branch && (!commits || (watching.commits?.some((sha) => pushed.has(sha)) ?? true)),
      )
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
    return changed.filter((item) => item.pull_request ?? this.concerns(item)).map(({ number }) => number);
  }

  /** All that could be under way. A quest has its branch until it ends, even if its issue was closed unseen. */
  async #recheckAll(): Promise<void> {
    const { octokit, at } = this.repository.remote;
    const open = { ...at, state: "open", per_page: 100 } as const;
    const { rules } = this.repository;
    const [issues, pulls, branches] = await Promise.all([
      unless([410], octokit.paginate(octokit.rest.issues.listForRepo, { ...open, labels: rules?.config.label })),
      rules?.hasWorkflow ? octokit.paginate(octokit.rest.pulls.list, open) : [],
      octokit.paginate(octokit.rest.git.listMatchingRefs, { ...at, ref: "heads/quest" }),
    ]);
    await this.#recheck([
      ...[...(issues ?? []), ...pulls].map(({ number }) => number),
      ...branches.flatMap(({ ref }) => issueOfBranch(ref.replace("refs/heads/", "")) ?? []),
      ...this.#subjects.keys(),
    ]);
  }

  async #recheck(numbers: number[]): Promise<void> {
    await this.#passes.addAll([...new Set(numbers)].map((number) => () => this.subject(number).recheck()));
  }

  /** What fails here is made good by the next sweep. */
  #inBackground(work: Promise<unknown>): void {
    const { log, signal } = this.repository.services;
    work.catch(
      (error: unknown) =>
        signal.aborted || log.warn(loggable(error), "Could not follow a change to the default branch"),
    );
  }
}
