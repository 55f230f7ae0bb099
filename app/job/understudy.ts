// Answers one job's calls from a ledger in memory, with the hub's own checks. A worker runs one to know what comes next,
// and the hub runs one over the worker's journal.
import type { Context, Neighbour } from "../../core/facts.ts";
import { type Choice, relive, signatureOf } from "../../core/journal.ts";
import type { Assigned, Job, Ledger } from "../../core/ledger.ts";
import { type Duty, PROTOCOL } from "../../core/messages.ts";
import type { Report } from "../../core/reports.ts";
import type { Desk } from "../desk.ts";
import { fullNameOf } from "../github/remote.ts";
import { holderOf, type Ticket } from "../keys.ts";
import type { Claims } from "../oidc.ts";
import { Pulse } from "../pulse.ts";
import { type Reading, readFacts } from "../read/facts.ts";
import type { Repository } from "../repository.ts";
import { WorkerCalls } from "../worker-calls.ts";

/** Only the first try of a run keeps a journal, so its id is proof enough. */
const NONCE = "journal";

export interface Casting {
  attempt: string;
  run: number;
  views?: Desk["views"];
  /** In place of what the repository's context has. */
  context?: Partial<Context>;
}

export function readFor(repository: Repository, number: number): Promise<Reading> {
  return readFacts(repository, number, { presses: [], tasks: false, suspects: () => false });
}

export class Understudy implements Desk {
  ledger: Ledger;
  choose: Choice | undefined;
  /** When the next report was made, if not now. */
  time: number | undefined;
  onReport: (report: Report) => void = () => {};
  readonly pulse = new Pulse(Infinity);
  readonly views: Desk["views"];
  readonly calls: WorkerCalls;
  readonly ticket: Ticket;
  readonly #repository: Repository;
  readonly #reading: Reading;
  readonly #casting: Casting;

  constructor(repository: Repository, reading: Reading & { ledger: Ledger }, casting: Casting) {
    const { remote, services } = repository;
    const { attempt, run, views = { report() {}, credit() {} } } = casting;
    const place = { installation: 0, repositoryId: remote.id, repository: fullNameOf(remote) };
    const office = { repository, quests: [this], subject: () => this };
    this.ledger = reading.ledger;
    this.views = views;
    this.ticket = { ...place, attempt, holder: holderOf(String(run), "1", NONCE) };
    this.calls = new WorkerCalls({ watch: () => office, locate: () => Promise.resolve(place) }, services.keys);
    this.#repository = repository;
    this.#reading = reading;
    this.#casting = casting;
  }

  get neighbours(): Neighbour[] {
    return this.#reading.neighbours;
  }

  get job(): Job | undefined {
    return this.ledger.jobs.find(({ attempt }) => attempt === this.ticket.attempt);
  }

  /** Other quests had their say when the job was asked for. The worker knows nothing of them. */
  get context(): Context {
    const context = this.#repository.context(this.ledger.number, this.#reading);
    return { ...context, others: [], now: this.time ?? context.now, ...this.#casting.context };
  }

  signature(work: Assigned | null | undefined): string | null {
    return work ? signatureOf(this.ledger, work, this.context) : null;
  }

  async claim(origin: Pick<Claims, "event_name" | "workflow_ref">): Promise<Duty | null> {
    const { attempt, repository, repositoryId } = this.ticket;
    const run = { run_id: String(this.#casting.run), run_attempt: "1" };
    const claims = { repository, repository_id: String(repositoryId), ...run, ...origin };
    return (await this.calls.claim(claims, { protocol: PROTOCOL, attempt, nonce: NONCE })).assignment;
  }

  async report(report?: Report): Promise<Reading> {
    if (report) {
      this.ledger = relive(this.ledger, report, this.#reading.facts, this.context, this.choose);
      this.onReport(report);
    }
    return { ...this.#reading, ledger: this.ledger };
  }

  /** No other job can change this ledger, so nothing is worth waiting for. */
  async until(): Promise<boolean> {
    return true;
  }
}
