// The hub as a short job: replays the workers' journals, gives a pass to all that may have changed, and exits.
import { setTimeout as sleep } from "node:timers/promises";
import type { EmitterWebhookEvent } from "@octokit/webhooks";
import { WORKFLOW_FILE } from "../../core/names.ts";
import { liveJobs } from "../../core/transitions.ts";
import { loggable } from "../github/errors.ts";
import { labelHintOf, pressOf } from "../hints.ts";
import { LedgerTrouble } from "../ledger-store.ts";
import { listBegun, listLabelled } from "../read/listings.ts";
import { readTrunk } from "../read/queries.ts";
import type { Subject } from "../subject.ts";
import { Watch } from "../watch.ts";
import { listRecentPulls, readHistory } from "./news.ts";
import { reach, type Setting } from "./reach.ts";
import { replay } from "./replay.ts";

/** A slim runner's job is ended after 15 minutes. */
const WORK_MS = 12 * 60_000;
/** A job is billed by the minute, so a wait this short is cheaper than leaving it to the next event. */
const PATIENCE_MS = 70_000;
const TRIES = 4;
const POLL_MS = 20;

export type Occasion = EmitterWebhookEvent<"issues" | "check_run"> | { name: string; payload: object };

/** Throws if anything is left undone, so that the next hub job looks back as far as this one did. */
export async function runHub(setting: Setting, occasion: Occasion): Promise<void> {
  const late = AbortSignal.timeout(WORK_MS);
  const signal = AbortSignal.any([setting.signal, late]);
  const { remote, services } = await reach({ ...setting, signal });
  const watch: Watch = new Watch(remote, services, () => [watch.repository]);
  const trunk = await readTrunk(remote);
  watch.defaultBranch = trunk.branch;
  try {
    await catchUp(watch, trunk, occasion);
  } catch (error) {
    if (!late.aborted) throw error;
    const again = await reach(setting);
    const dispatch = { ...remote.at, workflow_id: WORKFLOW_FILE, ref: trunk.branch };
    // Only if it got somewhere. A GitHub that answers nothing is left to the schedule.
    if (watch.subjects.some(({ ledger }) => ledger?.jobs.some(({ journal }) => journal?.read)))
      await again.remote.octokit.rest.actions.createWorkflowDispatch(dispatch);
    throw new Error(`The hub ran out of time after ${WORK_MS / 60_000} minutes. The next hub job goes on from here.`);
  } finally {
    watch.drop();
  }
}

async function catchUp(watch: Watch, trunk: { branch: string; commit: string }, occasion: Occasion): Promise<void> {
  const { repository } = watch;
  const { remote, ledgers } = repository;
  const began = Date.now();
  const [{ installedAt, since, working }, { config }, begun] = await Promise.all([
    readHistory(remote, trunk.branch),
    repository.rulesAt(trunk.commit),
    listBegun(remote),
  ]);
  remote.installation.installedAt = installedAt;
  // So that a change to one of these counts even after its label has gone.
  for (const number of begun) watch.subject(number);
  const [labelled, changed, pulls] = await Promise.all([
    listLabelled(remote, config.label),
    watch.changedSince(since),
    isThorough(occasion) ? listRecentPulls(remote) : [],
  ]);

  const failed = new Map<number, unknown>();
  const seen = new Set<number>();
  const visit = async (numbers: number[]): Promise<void> => {
    const fresh = numbers.filter((number) => !seen.has(number));
    for (const number of fresh) seen.add(number);
    await watch.recheck(fresh);
  };
  const replayAll = async (numbers: number[]): Promise<void> => {
    for (const number of numbers) {
      await replayed(watch, number).catch((error: unknown) => failed.set(number, error));
      if (failed.has(number)) seen.add(number);
    }
  };

  await replayAll(working);
  const { name, payload } = occasion as EmitterWebhookEvent<"issues" | "check_run">;
  const own = name === "issues" ? [payload.issue.number] : [];
  if (name === "issues" && payload.action === "labeled")
    watch.subject(payload.issue.number).expect(labelHintOf(payload));
  // Those that have jobs come first, so that the others know how many slots are taken.
  await visit(working);
  await visit([...own, ...labelled, ...changed, ...pulls]);
  const isOverlooked = ({ number, ledger }: Subject): boolean =>
    !working.includes(number) && ledger !== null && liveJobs(ledger).some(({ at }) => at < began);
  const overlooked = watch.subjects.filter(isOverlooked).map(({ number }) => number);
  await replayAll(overlooked);
  await watch.recheck(overlooked.filter((number) => !failed.has(number)));
  const press = name === "check_run" ? pressOf(payload, remote.appId) : undefined;
  if (press) for (const subject of watch.at(press.head)) void subject.recheck({ press });

  await rest(watch);
  // What the hub itself opens causes no event.
  await visit(await watch.changedSince(began - 1000));
  await watch.settleQueues();
  await rest(watch);

  for (const { number, ledger, failing } of watch.subjects) {
    if (ledger && ledgers.hasUnsaved(number)) await ledgers.save(ledger);
    // Its issue has been told, and only a person can put it right.
    if (failing && !(failing.error instanceof LedgerTrouble)) failed.set(number, failing.error);
  }
  const done = [...seen].filter((number) => !failed.has(number)).map((number) => `#${number}`);
  repository.services.log.info(done.length > 0 ? `Brought up to date: ${done.join(", ")}` : "Nothing has changed.");
  const lines = [...failed].map(([number, error]) => `#${number}: ${String(error)}`);
  if (lines.length > 0) throw new Error(["Some work is left for the next hub job.", ...lines].join("\n"));
}

/** After a change of the rules, and by the clock, open pull requests get a pass even if nothing on them has changed. */
function isThorough({ name, payload }: Occasion): boolean {
  const { inputs } = payload as { inputs?: { sweep?: string } | null };
  return name === "push" || inputs?.sweep === "true";
}

/** A replay that fails has saved nothing, or saved how far it got. */
async function replayed(watch: Watch, number: number): Promise<void> {
  const { log, signal, timing } = watch.repository.services;
  for (let tries = 1; ; tries++) {
    try {
      return await replay(watch.repository, watch.subject(number));
    } catch (error) {
      // The pass reports this one.
      if (error instanceof LedgerTrouble && error.blob) return;
      if (tries === TRIES || signal.aborted) throw error;
      log.warn({ ...loggable(error), number }, "A replay failed, and will be tried again");
      await sleep(timing.retry * 2 ** tries, undefined, { signal });
    }
  }
}

/** Resolves when nothing is under way or soon due, apart from passes that keep failing. */
async function rest(watch: Watch): Promise<void> {
  const { signal } = watch.repository.services;
  const horizon = Date.now() + PATIENCE_MS;
  const hasMore = ({ isBusy, dueAt = Infinity, failing }: Subject): boolean =>
    (failing?.times ?? 0) < TRIES && (isBusy || dueAt <= horizon);
  while (watch.isLooking || watch.subjects.some(hasMore)) await sleep(POLL_MS, undefined, { signal });
}
