import { setInterval as every } from "node:timers/promises";
import { lockfilesAmong } from "../agents/lockfiles.ts";
import { LIMITS } from "../core/limits.ts";
import type { Verification } from "../core/messages.ts";
import { count } from "../core/text.ts";
import { leftoverConflicts } from "./conflict-markers.ts";
import { type AgentWork, early, type Work } from "./job.ts";
import { COMMAND_NOT_FOUND, regenerate } from "./lockfiles.ts";
import { messageOf, type Outcome } from "./outcome.ts";
import { verify } from "./verify.ts";
import { findWeakened, mayHoldTests } from "./weakened.ts";
import type { Censor, Collected, Copy } from "./workspace/index.ts";

const CHECKPOINT_MS = 5 * 60_000;
const CHANGE_LIMITS = {
  maxFiles: LIMITS.changeFiles,
  maxFileBytes: LIMITS.fileBytes,
  maxTotalBytes: LIMITS.changeBytes,
};

/** Runs an agent that writes, saves its files however it ends, and verifies them if it says that it is done. */
export async function implement(
  work: AgentWork,
  copy: Copy,
  excludes: string[] | undefined,
  runAgent: () => Promise<Outcome>,
): Promise<Outcome> {
  const { job, workspace, assignment } = work;
  const censor: Censor = {
    bytes: (content, published) => job.redactor.bytes(content, published),
    onCensored: (path) => job.log.say(`Removing a secret of this job from ${path}`),
  };
  const collect = (): Promise<Collected> =>
    workspace.collect(copy, { parent: assignment.parent, excludes, censor, ...CHANGE_LIMITS });

  const ended = new AbortController();
  const saving = saveWhileRunning(work, collect, ended.signal);
  const running = runAgent().finally(() => ended.abort());
  // An earlier checkpoint must not arrive after the last one.
  const [ran] = await Promise.allSettled([running, saving]);
  const lockfiles =
    ran.status === "fulfilled" && "result" in ran.value ? lockfilesAmong(assignment.task?.conflicts ?? []) : [];
  const relocking = early(regenerate(work, lockfiles, copy));
  await relocking.catch(() => {});

  // Also when the job has been told to stop: the hub takes one last checkpoint.
  const change = await collect();
  // Now, so that verification can have its files.
  void early(copy.dispose());
  job.log.say(`Saving a change of ${count(change.files.length, "file")}`);
  for (const { path, reason } of change.leftOut.slice(0, 20)) job.log.say(`Left out ${path}: ${reason}`);

  const refused = new AbortController();
  const uploading = early(upload(work, change));
  uploading.catch(() => refused.abort());
  try {
    const outcome = await running;
    if (!("result" in outcome) || job.signal.aborted) return outcome;
    const unlocked = await relocking;
    // Where the runner lacks the tool, the agent's own resolution is all there can be.
    if (unlocked && unlocked.exitCode !== COMMAND_NOT_FOUND) {
      return { ...outcome, verification: { tree: change.tree, passed: [], failed: unlocked.failed } };
    }
    return { ...outcome, verification: await check(work, change, refused.signal) };
  } finally {
    await uploading;
  }
}

async function check(work: Work, { tree, files }: Collected, signal: AbortSignal): Promise<Verification> {
  const { workspace, assignment } = work;
  if (files.length === 0) return { tree, passed: [] };
  const failed = await leftoverConflicts(work, tree);
  if (failed) return { tree, passed: [], failed };
  const [verification, edits] = await Promise.all([
    verify(work, tree, assignment.parent, signal),
    files.some(({ path }) => mayHoldTests(path)) ? workspace.edits(assignment.parent, tree, mayHoldTests) : [],
  ]);
  const weakened = findWeakened(edits);
  return { ...verification, ...(weakened.length > 0 && { weakened }) };
}

async function saveWhileRunning(
  work: AgentWork,
  collect: () => Promise<Collected>,
  signal: AbortSignal,
): Promise<void> {
  const { job, assignment, notes } = work;
  let saved: string | undefined;
  let noted = notes.count;
  for await (const _tick of every(job.options.checkpointMs ?? CHECKPOINT_MS, undefined, { signal })) {
    if (signal.aborted) return;
    try {
      const change = await collect();
      const isAtStart = !saved && change.files.length === 0 && assignment.commit === assignment.parent;
      const { count: notesNow } = notes;
      if ((isAtStart || change.tree === saved) && notesNow === noted) continue;
      await upload(work, change);
      [saved, noted] = [change.tree, notesNow];
    } catch (error) {
      job.heed(error);
      job.log.say(`Could not save the work so far: ${messageOf(error)}`);
    }
  }
}

async function upload({ job, assignment, notes }: AgentWork, { tree, files, leftOut }: Collected): Promise<void> {
  const shown = job.redactor.message(leftOut.slice(0, 20));
  await job.options.hub.checkpoint({ assignment: assignment.id, tree, files, leftOut: shown, notes: notes.text });
}
