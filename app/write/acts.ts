// Carries out a ledger's intents.
import type { Context } from "../../core/facts.ts";
import { reviewsOn, verdictOn } from "../../core/gate.ts";
import { type Act, type Intent, isQuest, type Job, type Ledger, type QuestLedger, taskOf } from "../../core/ledger.ts";
import { WORKFLOW_FILE } from "../../core/names.ts";
import { mergeBaseOf } from "../../core/next-work.ts";
import type { Receipt } from "../../core/receipts.ts";
import { isRefusal, reasonOf, unless } from "../github/errors.ts";
import { isActionsBot, type Remote } from "../github/remote.ts";
import type { Reading } from "../read/facts.ts";
import { findRun } from "../read/runs.ts";
import type { Repository } from "../repository.ts";
import type { Scene } from "../scene.ts";
import { ciText } from "../wording/conversation.ts";
import { hindsightText } from "../wording/hindsight.ts";
import { STATUS_KEY } from "../wording/markers.ts";
import { type CheckLink, CI_NEEDS_CLICK, commitMessage, overrideLine, pullBody, styled } from "../wording/pull.ts";
import { noticeText, reminderText, statusText } from "../wording/status.ts";
import { requestText, sayText } from "../wording/talk.ts";
import { reportText } from "../wording/tasks.ts";
import { paragraphs } from "../wording/text.ts";
import { postOnce } from "./comments.ts";
import { commitFile } from "./commit.ts";
import { delegate, linkPulls, recall } from "./companions.ts";
import { answerReview, mergePull, openPull, requestReviews } from "./pull.ts";
import { advanceBranch, cleanUp, createAnchor, keepWork, openBranch } from "./refs.ts";
import { postReview, withdrawRequests } from "./review.ts";
import { fileIssue, flag, postQuestion } from "./talk.ts";
import { retireIssues, syncIssues } from "./task-issues.ts";

export interface Stage {
  repository: Repository;
  /** Each write through it is confirmed first. */
  remote: Remote;
  confirm(): Promise<void>;
  reading: Reading;
  ledger: Ledger;
  context: Context;
  scene: Scene | undefined;
  checkLinks(): Promise<CheckLink[]>;
}

/** GitHub would happily do any other twice. */
const REPEATABLE: Act["kind"][] = [
  "open",
  "cancel",
  "keep",
  "deliver",
  "skill",
  "retire",
  "recall",
  "flag",
  "close",
  "clean",
];

export function isRepeatable({ act }: Intent): boolean {
  return REPEATABLE.includes(act.kind);
}

/**
 * `mayHaveRun` is false only on the first try by the hub that saved the intent; every other try looks first.
 * A failure that may pass is thrown. A refusal that matters is in the receipt, and any other is only logged.
 */
export async function perform(stage: Stage, intent: Intent, mayHaveRun: boolean): Promise<Receipt> {
  const { remote, ledger, context, scene } = stage;
  const { act } = intent;
  const job = "attempt" in act ? ledger.jobs.find(({ attempt }) => attempt === act.attempt) : undefined;
  if (act.kind === "dispatch" && job) return await refusing("dispatch", dispatch(stage, job, mayHaveRun));
  if (act.kind === "cancel" && job) await cancel(remote, job);
  if (act.kind === "say") await postOnce(remote, act.on, `say-${intent.id}`, sayText(act), mayHaveRun);
  if (act.kind === "notice" && ledger.bypassedBy) {
    const text = hindsightText(ledger, { url: remote.url, rules: context.rules });
    await postOnce(remote, ledger.number, `notice-${intent.id}`, text, mayHaveRun);
  }
  const override = act.kind === "override" && ledger.overrides.findLast(({ head }) => head === act.head);
  if (override && ledger.pull) {
    await postOnce(remote, ledger.pull.number, `override-${intent.id}`, overrideLine(override), mayHaveRun);
    await withdrawRequests(remote, ledger.pull.number, `${override.by} overrode the gate.`);
  }
  if (act.kind === "review") {
    const review = reviewsOn(ledger, act, context).find(({ required }) => required === act.required);
    if (review) await postReview(remote, ledger, review, mayHaveRun);
  }
  return isQuest(ledger) && scene ? await performForQuest(stage, scene, intent, mayHaveRun) : {};
}

async function performForQuest(stage: Stage, scene: Scene, intent: Intent, mayHaveRun: boolean): Promise<Receipt> {
  const { repository, remote, reading, context } = stage;
  const { ledger } = scene;
  const { id, act } = intent;
  const task = "task" in act ? taskOf(ledger, act.task) : undefined;
  const comment = (key: string, text: string, on = ledger.number): Promise<number> =>
    postOnce(remote, on, key, text, mayHaveRun);

  if (act.kind === "greet") return { statusComment: await comment(STATUS_KEY, statusText(scene)) };
  if (act.kind === "notice") {
    await comment(`notice-${id}`, noticeText(scene), ledger.stop?.reason === "ci" ? ledger.pull?.number : undefined);
  }
  if (act.kind === "report" && task) await comment(`report-${id}`, reportText(ledger, task));
  if (act.kind === "remind") await comment(`remind-${id}`, reminderText(scene));
  if (act.kind === "ci") await comment(`ci-${id}`, ciText(ledger.request.by, act), ledger.pull?.number);
  if (act.kind === "merge") {
    await mergePull(remote, ledger, act.commit, reading);
    return { isUnannounced: context.isDetached };
  }
  if (act.kind === "reply" && ledger.pull) {
    await answerReview(
      remote,
      ledger.pull.number,
      { ...act, key: `reply-${id}`, summary: task?.summary ?? "" },
      mayHaveRun,
    );
    if (act.commit)
      await requestReviews(
        remote,
        ledger.pull.number,
        reading.rules,
        act.asked.map(({ by }) => by),
      );
  }
  if (act.kind === "flag") await flag(remote, ledger.number, act);
  if (act.kind === "file") await fileIssue(remote, ledger.number, { ...intent, act }, mayHaveRun);
  const question = act.kind === "ask" && ledger.quest.questions.find((each) => each.id === act.question);
  if (question) return { thread: await postQuestion(remote, ledger, question, mayHaveRun) };
  const request = act.kind === "request" && ledger.quest.requests.find((each) => each.id === act.request);
  if (request) await comment(`request-${id}`, requestText(ledger, request));
  if (act.kind === "clean") await cleanUp(remote, ledger, act);
  if (act.kind === "retire") await retireIssues(remote, act.issues);
  // These write to another repository.
  if (act.kind === "link" || act.kind === "delegate") await stage.confirm();
  if (act.kind === "recall") await recall(repository, ledger, act);
  if (act.kind === "link") await linkPulls(repository, ledger, act);
  if (act.kind === "close") {
    const closed = { issue_number: ledger.number, state: "closed", state_reason: "completed" } as const;
    await remote.octokit.rest.issues.update({ ...remote.at, ...closed });
  }
  if (act.kind === "issues") return { issues: await syncIssues(remote, ledger, reading.nodeIds, mayHaveRun) };
  if (act.kind === "delegate" && task)
    return { companion: await delegate(repository, scene, task, intent, mayHaveRun) };
  if (act.kind === "keep")
    return await refusing(
      "keep",
      keepWork(remote, act).then(() => ({})),
    );
  if (act.kind === "skill" && task?.skill) {
    const made = commitFile(
      remote,
      ledger.quest.head,
      task.skill,
      commitMessage(ledger.number, styled(scene.rules.config.pull_request.commit, task.title, ledger.number)),
    );
    return await refusing(
      "keep",
      made.then((work) => ({ work })),
    );
  }
  if (act.kind === "deliver") return await deliver(stage, ledger, act.commit);
  if (act.kind === "open") {
    // A branch that cannot be made now may be possible on approval, which reports it if not.
    const [anchor] = await Promise.all([
      createAnchor(remote, ledger),
      ledger.quest.fixes ?? unless([403, 422], openBranch(remote, ledger)),
    ]);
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

async function dispatch({ remote, reading }: Stage, job: Job, mayHaveRun: boolean): Promise<Receipt> {
  const earlier = mayHaveRun ? await findRun(remote, job) : undefined;
  if (earlier) return { run: earlier.id };
  const { data } = await remote.octokit.rest.actions.createWorkflowDispatch({
    ...remote.at,
    workflow_id: WORKFLOW_FILE,
    ref: reading.facts.trunk.branch,
    inputs: { attempt: job.attempt },
    return_run_details: true,
  });
  return { run: (data as { workflow_run_id?: number } | undefined)?.workflow_run_id };
}

/** A run that is missed here ends itself, because the hub refuses its next message. */
async function cancel(remote: Remote, job: Job): Promise<void> {
  const run_id = job.run ?? (await findRun(remote, job))?.id;
  if (run_id && run_id !== remote.ownRun)
    await unless([409], remote.octokit.rest.actions.cancelWorkflowRun({ ...remote.at, run_id }));
}

async function deliver(stage: Stage, ledger: QuestLedger, commit: string): Promise<Receipt> {
  const { remote, context } = stage;
  // When a person pushed the commit, only the pull request's text is owed.
  const isThere = ledger.pull && ledger.quest.delivered === commit;
  const [moved, links] = await Promise.all([
    isThere
      ? undefined
      : refusing(
          "branch",
          advanceBranch(remote, ledger, commit).then(() => ({})),
        ),
    stage.checkLinks(),
  ]);
  if (moved?.refused) return moved;
  // A person's pull request keeps their words.
  if (ledger.quest.fixes) return { delivered: true, pull: ledger.number };
  const candidate = { head: commit, mergeBase: mergeBaseOf(ledger) };
  const needsClick = isActionsBot(remote) && context.rules.hasOtherWorkflows;
  const body = paragraphs(needsClick && CI_NEEDS_CLICK, pullBody(ledger, verdictOn(ledger, candidate, context), links));
  return {
    delivered: true,
    ...(await refusing(
      "pull",
      openPull(remote, ledger, context.rules, body).then((pull) => ({ pull })),
    )),
  };
}
