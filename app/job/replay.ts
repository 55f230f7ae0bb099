// Takes what workers have written in their journals into the real ledger, through the checks that a live call gets.
import { choiceOf, type Entry, Part, partIn } from "../../core/journal.ts";
import type { Job, Ledger } from "../../core/ledger.ts";
import { PROTOCOL, Refusal } from "../../core/messages.ts";
import { NOTHING } from "../../core/records.ts";
import { intend } from "../../core/transitions.ts";
import { unless } from "../github/errors.ts";
import { fullNameOf, type Remote } from "../github/remote.ts";
import { type Artifact, listArtifacts, readArtifact } from "../read/artifacts.ts";
import type { Reading } from "../read/facts.ts";
import { attemptIn, findRun, isOver, type Run } from "../read/runs.ts";
import type { Repository } from "../repository.ts";
import type { Subject } from "../subject.ts";
import { readFor, Understudy } from "./understudy.ts";

/** So that a hub job that runs out of time has not replayed a long journal in vain. */
const PARTS_A_SAVE = 20;
/** The money is spent, and refusing the work would not bring it back. The quest's own budget still holds. */
const SPENT = { pools: { daily: NOTHING, monthly: NOTHING } };

/** Comes before any pass, so that a pause or a cancel finds the work that was done before it. */
export async function replay(repository: Repository, subject: Subject): Promise<void> {
  const { remote } = repository;
  const reading = await readFor(repository, subject.number);
  const open = reading.ledger?.jobs.filter((job) => job.journal && (job.state !== "ended" || job.parting)) ?? [];
  for (const job of open) {
    // In this order, since a run that was over before its artifacts were listed can add none.
    const run = await findRun(remote, job);
    const parts = run ? unreadParts(await listArtifacts(remote, run.id), job) : [];
    if (run && parts.length > 0) await replayParts(repository, subject, reading, { job, run, parts });
    if (!run || isOver(remote, run)) subject.pulse.runEnded(job.attempt);
  }
}

interface Journal {
  job: Job;
  run: Run;
  parts: { artifact: Artifact; number: number }[];
}

/** Up to the first gap. Each checkpoint holds the whole change, so one that is followed by another is not needed. */
function unreadParts(artifacts: Artifact[], { journal }: Job): Journal["parts"] {
  const all = new Map(artifacts.map((artifact) => [partIn(artifact.name)?.number, artifact]));
  const isCheckpoint = (number: number): boolean => partIn(all.get(number)?.name ?? "")?.isCheckpoint ?? false;
  const parts: Journal["parts"] = [];
  for (let number = (journal?.read ?? 0) + 1; ; number++) {
    const artifact = all.get(number);
    if (!artifact) return parts;
    if (!isCheckpoint(number) || !isCheckpoint(number + 1)) parts.push({ artifact, number });
  }
}

async function replayParts(
  repository: Repository,
  subject: Subject,
  reading: Reading,
  journal: Journal,
): Promise<void> {
  const { remote, ledgers, services } = repository;
  const { job, run, parts } = journal;
  const { ledger } = subject;
  if (!ledger) return;
  const casting = { attempt: job.attempt, run: run.id, views: subject.views, context: SPENT };
  const desk = new Understudy(repository, { ...reading, ledger }, casting);
  const save = async (read: number): Promise<void> => {
    desk.ledger = structuredClone(desk.ledger);
    if (desk.job?.journal) desk.job.journal.read = read;
    if (!(await ledgers.save(desk.ledger))) throw new Error("The ledger changed while a journal was being replayed.");
  };
  try {
    desk.time = Math.max(job.at, Date.parse(run.run_started_at ?? "") || 0);
    await desk.claim(await originOf(remote, run, job, reading));
    for (const [index, { artifact, number }] of parts.entries()) {
      const { protocol, entries } = await readArtifact(remote, artifact, Part);
      if (protocol !== PROTOCOL) throw new Refusal("invalid", "Questline was upgraded while the job ran.");
      for (const entry of entries) await take(desk, entry);
      if ((index + 1) % PARTS_A_SAVE === 0 && index + 1 < parts.length) await save(number);
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    services.log.warn(`The rest of the journal of run ${run.id} is not used: ${error.message}`);
    if (!(await giveUp(desk, error))) return;
  }
  await save(parts.at(-1)?.number ?? 0);
}

async function take(desk: Understudy, entry: Entry): Promise<void> {
  const { calls, ticket, job } = desk;
  const work = job?.assignment ?? job?.parting;
  if (!work) throw new Refusal("stale", "The quest has moved on without this job.");
  if (entry.about !== desk.signature(work)) throw new Refusal("invalid", "The job did other work than it was given.");
  desk.time = Math.min(Math.max(entry.at, desk.time ?? 0), Date.now());
  const assignment = work.id;
  if (entry.kind === "checkpoint") return await calls.checkpoint(ticket, { ...entry.checkpoint, assignment });
  if (entry.kind === "tool") {
    // One that is refused now, such as a lease that another job took meanwhile, has no effect.
    await calls.tool(ticket, { ...entry.call, assignment });
    return;
  }
  desk.choose = entry.next === null ? undefined : choiceOf(entry.next);
  const next = await calls.finish(ticket, { ...entry.finish, assignment });
  if (entry.next !== null && !next) throw new Refusal("stale", "What the job went on to is no longer due.");
}

/** Ends the job, as a failure if it had work. False if the run never had a claim to it. */
async function giveUp(desk: Understudy, { message: detail }: Refusal): Promise<boolean> {
  const { calls, ticket, job } = desk;
  if (job?.holder !== ticket.holder) return false;
  desk.choose = undefined;
  const assignment = job.assignment?.id;
  if (assignment) await calls.finish(ticket, { assignment, outcome: { failure: "worker", detail } });
  const ledger: Ledger = (desk.ledger = structuredClone(desk.ledger));
  if (!job.parting) intend(ledger, { kind: "cancel", attempt: job.attempt }, desk.context);
  return true;
}

/** What an OIDC token would have said. A writer can dispatch a changed workflow from a branch, or a tag of any name. */
async function originOf(
  remote: Remote,
  { event = "", path, head_branch, head_sha, display_title }: Run,
  { attempt }: Job,
  { facts: { trunk } }: Reading,
): Promise<Parameters<Understudy["claim"]>[0]> {
  const compare = { ...remote.at, basehead: `${trunk.commit}...${head_sha}`, per_page: 1 };
  const isOnTrunk =
    head_sha === trunk.commit ||
    (await unless([404], remote.octokit.rest.repos.compareCommitsWithBasehead(compare)))?.data.status === "behind";
  const isOwn = isOnTrunk && attemptIn(display_title ?? "") === attempt;
  return { event_name: event, workflow_ref: isOwn ? `${fullNameOf(remote)}/${path}@refs/heads/${head_branch}` : "" };
}
