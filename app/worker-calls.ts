// What the hub does for a worker. Each call is checked against the ledger, never against the ticket alone.
import { dutyOf } from "../core/assignment.ts";
import { allowanceOf } from "../core/budget.ts";
import { type Kept, writableTask } from "../core/checkpoints.ts";
import type { Neighbour } from "../core/facts.ts";
import { SECURITY } from "../core/gate.ts";
import { isQuest, taskOf } from "../core/ledger.ts";
import { LIMITS } from "../core/limits.ts";
import {
  type Allowance,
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
import { type Finding, SEVERITIES, Verdict } from "../core/verdict.ts";
import { mismatchOf } from "../core/versions.ts";
import type { Office } from "./desk.ts";
import type { Installations, Place } from "./installations.ts";
import { holderOf, type Keys, type Ticket } from "./keys.ts";
import { type Claims, workflowBranch } from "./oidc.ts";
import { readDependencies } from "./read/change.ts";
import { scrubbed } from "./secrets.ts";
import { callTool, type Standing } from "./tools.ts";
import { commitCheckpoint } from "./write/commit.ts";

type Offices = Pick<Installations, "locate"> & { watch(place: Place): Office };

export class WorkerCalls {
  readonly #installations: Offices;
  readonly #keys: Keys;

  constructor(installations: Offices, keys: Keys) {
    this.#installations = installations;
    this.#keys = keys;
  }

  async claim(
    claims: Claims,
    { protocol, attempt, nonce }: Claim,
  ): Promise<{ ticket: string; parcelKey: string; assignment: Duty | null }> {
    const mismatch = mismatchOf({ action: protocol, hub: PROTOCOL });
    const place = await this.#installations.locate(Number(claims.repository_id), claims.repository);
    const holder = holderOf(claims.run_id, claims.run_attempt, nonce);
    const ticket = { ...place, attempt, holder };
    const claim = { attempt, holder, workflow: workflowBranch(claims), run: Number(claims.run_id) };
    const assignment = await this.#report(ticket, { kind: "claim", ...claim, mismatch });
    if (mismatch) throw new Refusal("denied", mismatch);
    return { ticket: await this.#keys.issue(ticket), parcelKey: this.#keys.parcelKey(holder), assignment };
  }

  async progress(ticket: Ticket, progress: Progress): Promise<{ allowance: Allowance }> {
    const { repository, subject, ledger, rules, work } = await this.#authorise(ticket, progress.assignment);
    const { usage, model = progress.cli } = progress;
    if (usage) repository.usageOf(ledger.number).set(work.id, { ...usage, model });
    subject.views.report(work, progress);
    return { allowance: allowanceOf(ledger, work.id, repository.context(ledger.number, { rules, neighbours: [] })) };
  }

  async tool(ticket: Ticket, call: ToolCall): Promise<ToolReply | { pending: true }> {
    return await callTool(await this.#authorise(ticket, call.assignment), ticket, await scrubbed(call));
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
    const { outcome, ...ran } = given;
    const { assignment, cli } = ran;
    const job = subject.ledger?.jobs.find((candidate) => candidate.holder === holder);
    if (job?.assignment?.id === assignment && (cli ?? ran.chosen)) subject.views.credit(job.assignment, ran);
    const finish =
      "merge" in outcome
        ? await this.#withMerge(ticket, given, outcome.merge)
        : await scrubbed(await this.#withDependencies(ticket, given));
    return await this.#report(ticket, { kind: "finish", attempt, holder, finish });
  }

  /** A known vulnerability is a finding whatever the judge made of it. */
  async #withDependencies(ticket: Ticket, finish: Finish): Promise<Finish> {
    const { repository, subject } = this.#find(ticket);
    const verdict = "result" in finish.outcome ? Verdict.safeParse(finish.outcome.result).data : undefined;
    const ledger = verdict && (subject.ledger ?? (await subject.report()).ledger);
    const work = ledger?.jobs.find(({ holder }) => holder === ticket.holder)?.assignment;
    if (!verdict || work?.required !== SECURITY || work.id !== finish.assignment) return finish;
    const found =
      (await readDependencies(repository.remote, { head: work.commit, mergeBase: work.parent }))?.findings ?? [];
    const own = (verdict.findings ?? []).filter(({ message }) => !found.some((each) => each.message === message));
    const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
    const findings =
      found.length > 0 ? [...own, ...found].sort((a, b) => rank(b) - rank(a)).slice(0, LIMITS.findings) : own;
    return { ...finish, outcome: { result: { ...verdict, findings } } };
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
    subject.pulse.heardFrom(ticket.attempt);
    const duty = ledger && dutyOf(ledger, jobOf(ledger, ticket), repository.context(ledger.number, reading));
    if (duty?.kind === "security") {
      duty.dependencies =
        (await readDependencies(repository.remote, { head: duty.commit, mergeBase: duty.parent }))?.text || undefined;
    }
    const kept = ledger?.ended ? undefined : ledger?.quest?.discussion;
    // Whoever wrote in the issue must not shape the gate's review.
    if (kept && duty && "agent" in duty && duty.kind !== "security")
      duty.discussion = await repository.discussions.handOut(kept);
    for (const directory of duty && "directories" in duty ? (duty.directories ?? []) : []) {
      const isOpen = (each: Neighbour): boolean =>
        each.repository === directory.repository && "isPublic" in each && each.isPublic;
      if (neighbours.some(isOpen)) continue;
      directory.token = await repository.remote.installation.readToken(directory.repository.replace(/^.*\//, ""));
    }
    return duty;
  }

  #find(ticket: Ticket): Pick<Standing, "watch" | "repository" | "subject"> {
    const watch = this.#installations.watch(ticket);
    return { watch, repository: watch.repository, subject: watch.subject(numberOfAttempt(ticket.attempt)) };
  }

  /** Memory can say yes, since nothing is stored on its word. Only a fresh reading can say no. */
  async #authorise(ticket: Ticket, assignment: number, orParting = false): Promise<Standing> {
    const { watch, repository, subject } = this.#find(ticket);
    const job = subject.ledger?.jobs.find(({ holder }) => holder === ticket.holder);
    const isOver = job && (job.state === "ended" || assignment <= (job.finished ?? 0));
    const known = (isOver || job?.assignment?.id === assignment) && repository.rules;
    const { ledger, rules } = known ? { ledger: subject.ledger, rules: known } : await subject.report();
    const work = workOf(ledger, ticket, assignment, orParting);
    if (!ledger) throw new Refusal("stale", "No quest has this attempt.");
    subject.pulse.heardFrom(ticket.attempt);
    return { watch, repository, subject, ledger, rules, work };
  }
}
