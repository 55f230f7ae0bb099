// Carries out a ledger's intents.
import type { Context } from "../../core/facts.ts";
import { reviewOf } from "../../core/gate.ts";
import { type Intent, isQuest, type Job, type Ledger, type QuestLedger } from "../../core/ledger.ts";
import { WORKFLOW_FILE } from "../../core/names.ts";
import type { Receipt } from "../../core/receipts.ts";
import { isRefusal, reasonOf, unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import { findRun } from "../read/runs.ts";
import { STATUS_KEY } from "../wording/markers.ts";
import { type CheckLink, pullBody } from "../wording/pull.ts";
import { noticeText, type Scene, statusText } from "../wording/status.ts";
import { findComment, postComment } from "./comments.ts";
import { openPull, postReview } from "./pull.ts";
import { advanceBranch, cleanUp, createAnchor, keepWork, openBranch } from "./refs.ts";

export interface Stage {
  remote: Remote;
  ledger: Ledger;
  context: Context;
  defaultBranch: string;
  scene: Scene | undefined;
  checkLinks(): Promise<CheckLink[]>;
}

/** GitHub would happily do these twice. */
export function isRepeatable({ act }: Intent): boolean {
  return !["greet", "notice", "dispatch", "review"].includes(act.kind);
}

/**
 * `mayHaveRun` is false only on the first try by the hub that saved the intent; every other try looks first.
 * A failure that may pass is thrown. A refusal that matters is in the receipt, and any other is only logged.
 */
export async function perform(stage: Stage, { id, act }: Intent, mayHaveRun: boolean): Promise<Receipt> {
  const { remote, ledger, context, scene } = stage;
  const comment = async (key: string, text: string): Promise<number> =>
    (mayHaveRun ? await findComment(remote, ledger.number, key) : undefined) ??
    (await postComment(remote, ledger.number, key, text));
  const job = "attempt" in act ? ledger.jobs.find(({ attempt }) => attempt === act.attempt) : undefined;

  if (act.kind === "dispatch" && job) return await refusing("dispatch", dispatch(stage, job, mayHaveRun));
  if (act.kind === "cancel" && job) await cancel(remote, job);
  if (act.kind === "review") {
    const review = reviewOf(ledger, act, context);
    if (review) await postReview(remote, ledger, review, mayHaveRun);
  }
  if (!isQuest(ledger) || !scene) return {};

  if (act.kind === "greet") return { statusComment: await comment(STATUS_KEY, statusText(scene)) };
  if (act.kind === "notice") await comment(`notice-${id}`, noticeText(scene));
  if (act.kind === "clean") await cleanUp(remote, ledger, act);
  if (act.kind === "keep")
    return await refusing(
      "keep",
      keepWork(remote, act).then(() => ({})),
    );
  if (act.kind === "deliver") return await deliver(stage, ledger, act.commit);
  if (act.kind === "open") {
    // A branch that cannot be made now may be possible on approval, which reports it if not.
    const [anchor] = await Promise.all([createAnchor(remote, ledger), unless([403, 422], openBranch(remote, ledger))]);
    return { anchor };
  }
  return {};
}

async function refusing(act: NonNullable<Receipt["refused"]>["act"], attempt: Promise<Receipt>): Promise<Receipt> {
  try {
    return await attempt;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { refused: { act, detail: reasonOf(error) } };
  }
}

async function dispatch({ remote, defaultBranch }: Stage, job: Job, mayHaveRun: boolean): Promise<Receipt> {
  const earlier = mayHaveRun ? await findRun(remote, job) : undefined;
  if (earlier) return { run: earlier.id };
  const { data } = await remote.octokit.rest.actions.createWorkflowDispatch({
    ...remote.at,
    workflow_id: WORKFLOW_FILE,
    ref: defaultBranch,
    inputs: { attempt: job.attempt },
    return_run_details: true,
  });
  return { run: (data as { workflow_run_id?: number } | undefined)?.workflow_run_id };
}

/** A run that is missed here ends itself, because the hub refuses its next message. */
async function cancel(remote: Remote, job: Job): Promise<void> {
  const run_id = job.run ?? (await findRun(remote, job))?.id;
  if (run_id) await unless([409], remote.octokit.rest.actions.cancelWorkflowRun({ ...remote.at, run_id }));
}

async function deliver(stage: Stage, ledger: QuestLedger, commit: string): Promise<Receipt> {
  const { remote, context } = stage;
  const [moved, links] = await Promise.all([
    refusing(
      "branch",
      advanceBranch(remote, ledger, commit).then(() => ({})),
    ),
    stage.checkLinks(),
  ]);
  if (moved.refused) return moved;
  const review = reviewOf(
    ledger,
    { head: commit, mergeBase: ledger.pull?.mergeBase ?? ledger.quest.start.commit },
    context,
  );
  const opened = openPull(remote, ledger, pullBody(ledger, review, links)).then((pull) => ({ pull }));
  return { delivered: true, ...(await refusing("pull", opened)) };
}
