// What the hub does for a worker. Each call is checked against the ledger, never against the ticket alone.
import { dutyOf } from "../core/assignment.ts";
import { type Kept, writableTask } from "../core/checkpoints.ts";
import type { Neighbour } from "../core/facts.ts";
import { type Assigned, isQuest, type Ledger, taskOf } from "../core/ledger.ts";
import {
  type Checkpoint,
  type Claim,
  type Duty,
  type Finish,
  type Merge,
  type Progress,
  PROTOCOL,
  Refusal,
  type ToolCall,
  type ToolReply,
} from "../core/messages.ts";
import { numberOfAttempt } from "../core/names.ts";
import { jobOf, type Report, workOf } from "../core/reports.ts";
import type { Rules } from "../core/rules.ts";
import { changesQuest, rule } from "../core/tool-calls.ts";
import type { Installations } from "./installations.ts";
import { holderOf, type Keys, type Ticket } from "./keys.ts";
import { type Claims, workflowBranch } from "./oidc.ts";
import type { Repository } from "./repository.ts";
import { scrubbed } from "./secrets.ts";
import type { Subject } from "./subject.ts";
import { commitCheckpoint } from "./write/commit.ts";

interface Standing {
  repository: Repository;
  subject: Subject;
  ledger: Ledger;
  rules: Rules;
  work: Assigned;
}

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
  ): Promise<{ ticket: string; assignment: Duty | null }> {
    if (protocol !== PROTOCOL) {
      const older = protocol < PROTOCOL ? "the Action in this repository" : "the hub";
      throw new Refusal("denied", `The Action speaks protocol ${protocol} and the hub ${PROTOCOL}. Upgrade ${older}.`);
    }
    const place = await this.#installations.locate(Number(claims.repository_id), claims.repository);
    const holder = holderOf(claims.run_id, claims.run_attempt, nonce);
    const ticket = { ...place, attempt, holder };
    const claim = { attempt, holder, workflow: workflowBranch(claims), run: Number(claims.run_id) };
    const assignment = await this.#report(ticket, { kind: "claim", ...claim });
    return { ticket: await this.#keys.issue(ticket), assignment };
  }

  async progress(ticket: Ticket, progress: Progress): Promise<void> {
    const { subject, work } = await this.#authorise(ticket, progress.assignment);
    subject.views.report(work, progress);
  }

  /** A closing call is only checked. The worker sends the accepted one again with `finish`, when the agent has stopped. */
  async tool(ticket: Ticket, given: ToolCall): Promise<ToolReply> {
    const { repository, subject, ledger, rules, work } = await this.#authorise(ticket, given.assignment);
    const call = await scrubbed(given);
    if (!changesQuest(call.name)) {
      const context = repository.context(ledger.number, { rules, neighbours: subject.neighbours });
      const ruling = rule(ledger, work, call.name, call.arguments, context);
      return "problems" in ruling
        ? { ok: false, reason: ruling.problems.join("\n") }
        : { ok: true, result: { accepted: true } };
    }
    try {
      const after = await subject.report({ kind: "tool", attempt: ticket.attempt, holder: ticket.holder, call });
      return { ok: true, result: jobOf(after.ledger, ticket).lastCall?.result };
    } catch (error) {
      if (error instanceof Refusal && error.kind === "invalid") return { ok: false, reason: error.message };
      throw error;
    }
  }

  /** The upload happens outside the subject's queue, so that a cancel never waits for it. */
  async checkpoint(ticket: Ticket, checkpoint: Checkpoint): Promise<void> {
    const { repository, subject, ledger, rules, work } = await this.#authorise(ticket, checkpoint.assignment, true);
    const kept = await commitCheckpoint(repository.remote, writableTask(ledger, work, rules), checkpoint, rules);
    await subject.report({ kind: "checkpoint", attempt: ticket.attempt, holder: ticket.holder, kept });
  }

  async finish(ticket: Ticket, given: Finish): Promise<Duty | null> {
    const { attempt, holder } = ticket;
    const { subject } = this.#find(ticket);
    const { assignment, cli, model, outcome } = given;
    const job = subject.ledger?.jobs.find((candidate) => candidate.holder === holder);
    if (job?.assignment?.id === assignment && cli) subject.views.credit(job.assignment, { assignment, cli, model });
    const finish = "merge" in outcome ? await this.#withMerge(ticket, given, outcome.merge) : await scrubbed(given);
    return await this.#report(ticket, { kind: "finish", attempt, holder, finish });
  }

  /** A merge is checked and committed as any change is. */
  async #withMerge(ticket: Ticket, finish: Finish, merge: Merge): Promise<Finish & { kept?: Kept }> {
    const { assignment } = finish;
    try {
      const { repository, ledger, rules, work } = await this.#authorise(ticket, assignment);
      const task = taskOf(ledger, work.task);
      if (!work.onto || !task || !isQuest(ledger)) return finish;
      const checkpoint = { ...merge, assignment, leftOut: [] };
      return {
        ...finish,
        kept: await commitCheckpoint(repository.remote, { ledger, task, from: work.onto }, checkpoint, rules),
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // If this is a repeat, the report still gets its first answer.
      return { assignment, outcome: { failure: "worker", detail: error.message } };
    }
  }

  async #report(ticket: Ticket, report: Report): Promise<Duty | null> {
    const { repository, subject } = this.#find(ticket);
    const reading = await subject.report(report);
    const { ledger, neighbours } = reading;
    subject.heardFrom(ticket.attempt);
    const duty = ledger && dutyOf(ledger, jobOf(ledger, ticket), repository.context(ledger.number, reading));
    for (const directory of duty && "directories" in duty ? (duty.directories ?? []) : []) {
      const isOpen = (each: Neighbour): boolean =>
        each.repository === directory.repository && "isPublic" in each && each.isPublic;
      if (neighbours.some(isOpen)) continue;
      directory.token = await repository.remote.installation.readToken(directory.repository.replace(/^.*\//, ""));
    }
    return duty;
  }

  #find(ticket: Ticket): { repository: Repository; subject: Subject } {
    const watch = this.#installations.watch(ticket);
    return { repository: watch.repository, subject: watch.subject(numberOfAttempt(ticket.attempt)) };
  }

  /** Memory can say yes, since nothing is stored on its word. Only a fresh reading can say no. */
  async #authorise(ticket: Ticket, assignment: number, orParting = false): Promise<Standing> {
    const { repository, subject } = this.#find(ticket);
    const job = subject.ledger?.jobs.find(({ holder }) => holder === ticket.holder);
    const isOver = job && (job.state === "ended" || assignment <= (job.finished ?? 0));
    const known = (isOver || job?.assignment?.id === assignment) && repository.rules;
    const { ledger, rules } = known ? { ledger: subject.ledger, rules: known } : await subject.report();
    const work = workOf(ledger, ticket, assignment, orParting);
    if (!ledger) throw new Refusal("stale", "No quest has this attempt.");
    subject.heardFrom(ticket.attempt);
    return { repository, subject, ledger, rules, work };
  }
}
