// What the hub does for a worker. Each call is checked against the ledger, never against the ticket alone.
import { assignmentOf } from "../core/assignment.ts";
import type { Ledger, Work } from "../core/ledger.ts";
import {
  type Assignment,
  type Checkpoint,
  type Claim,
  type Finish,
  type Progress,
  PROTOCOL,
  Refusal,
  type ToolCall,
  type ToolReply,
} from "../core/messages.ts";
import { numberOfAttempt } from "../core/names.ts";
import { jobOf, type Report, workOf, writableTask } from "../core/reports.ts";
import { callProblems } from "../core/tool-calls.ts";
import { intends } from "../core/transitions.ts";
import type { Installations } from "./installations.ts";
import { holderOf, type Keys, type Ticket } from "./keys.ts";
import { type Claims, workflowBranch } from "./oidc.ts";
import type { Repository } from "./repository.ts";
import type { Subject } from "./subject.ts";
import { commitCheckpoint } from "./write/commit.ts";

export class WorkerCalls {
  readonly #installations: Installations;
  readonly #keys: Keys;

  constructor(installations: Installations, keys: Keys) {
    this.#installations = installations;
    this.#keys = keys;
  }

  async claim(
    claims: Claims,
    { protocol, attempt, nonce }: Claim,
  ): Promise<{ ticket: string; assignment: Assignment | null }> {
    if (protocol !== PROTOCOL) {
      const older = protocol < PROTOCOL ? "the Action in this repository" : "the hub";
      throw new Refusal("denied", `The Action speaks protocol ${protocol} and the hub ${PROTOCOL}. Upgrade ${older}.`);
    }
    const place = await this.#installations.locate(Number(claims.repository_id), claims.repository);
    const holder = holderOf(claims.run_id, claims.run_attempt, nonce);
    const ticket = { ...place, attempt, holder };
    const workflow = workflowBranch(claims);
    const assignment = await this.#report(ticket, {
      kind: "claim",
      attempt,
      holder,
      workflow,
      run: Number(claims.run_id),
    });
    return { ticket: await this.#keys.issue(ticket), assignment };
  }

  async progress(ticket: Ticket, progress: Progress): Promise<void> {
    const { subject, work } = await this.#authorise(ticket, progress.assignment);
    subject.views.report(work, progress);
  }

  /** Only checks the call. The worker sends the accepted one again with `finish`, when the agent has stopped. */
  async tool(ticket: Ticket, call: ToolCall): Promise<ToolReply> {
    const { repository, ledger, work } = await this.#authorise(ticket, call.assignment);
    const problems = callProblems(ledger, work, call.name, call.arguments, repository.rules?.team ?? []);
    return problems.length > 0 ? { ok: false, reason: problems.join("\n") } : { ok: true, result: { accepted: true } };
  }

  /** The upload happens outside the subject's queue, so that a cancel never waits for it. */
  async checkpoint(ticket: Ticket, checkpoint: Checkpoint): Promise<void> {
    const { repository, subject, ledger, work } = await this.#authorise(ticket, checkpoint.assignment);
    const kept = await commitCheckpoint(repository.remote, writableTask(ledger, work), checkpoint);
    await subject.report({ kind: "checkpoint", attempt: ticket.attempt, holder: ticket.holder, kept });
    await subject.settled();
    if (subject.ledger && intends(subject.ledger, "keep")) throw new Error("The checkpoint is not on its ref yet.");
  }

  async finish(ticket: Ticket, finish: Finish): Promise<Assignment | null> {
    const { attempt, holder } = ticket;
    const { subject } = this.#find(ticket);
    const { assignment, cli, model } = finish;
    const work = subject.ledger?.jobs.find(
      (job) => job.holder === holder && job.assignment?.id === assignment,
    )?.assignment;
    if (work) subject.views.credit(work, { assignment, cli, model });
    return await this.#report(ticket, { kind: "finish", attempt, holder, finish });
  }

  async #report(ticket: Ticket, report: Report): Promise<Assignment | null> {
    const { subject } = this.#find(ticket);
    const { ledger, rules } = await subject.report(report);
    subject.heardFrom(ticket.attempt);
    return ledger && assignmentOf(ledger, jobOf(ledger, ticket), rules);
  }

  #find(ticket: Ticket): { repository: Repository; subject: Subject } {
    const watch = this.#installations.watch(ticket);
    return { repository: watch.repository, subject: watch.subject(numberOfAttempt(ticket.attempt)) };
  }

  /** Memory can say yes, since nothing is stored on its word. Only a fresh reading can say no. */
  async #authorise(
    ticket: Ticket,
    assignment: number,
  ): Promise<{ repository: Repository; subject: Subject; ledger: Ledger; work: Work }> {
    const { repository, subject } = this.#find(ticket);
    const job = subject.ledger?.jobs.find(({ holder }) => holder === ticket.holder);
    const isOver = job && (job.state === "ended" || assignment <= (job.finished ?? 0));
    const ledger = isOver || job?.assignment?.id === assignment ? subject.ledger : (await subject.report()).ledger;
    const work = workOf(ledger, ticket, assignment);
    if (!ledger) throw new Refusal("stale", "No quest has this attempt.");
    subject.heardFrom(ticket.attempt);
    return { repository, subject, ledger, work };
  }
}
