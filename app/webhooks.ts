// The Probot app. A webhook only says where to look, and is answered before anything is read.
import type { RequestListener } from "node:http";
import type { Probot } from "probot";
import { isTeamFile } from "../agents/loader/index.ts";
import { mayHoldCommand } from "../core/commands.ts";
import {
  baseOfLabel,
  issueOfBranch,
  needsYouLabel,
  numberOfAttempt,
  questLabel,
  WORKFLOW_PATH,
} from "../core/names.ts";
import { fold } from "../core/text.ts";
import { intends } from "../core/transitions.ts";
import { labelHintOf, pressOf } from "./hints.ts";
import type { Installations } from "./installations.ts";
import { attemptIn } from "./read/runs.ts";
import type { Watch } from "./watch.ts";

export const WEBHOOK_PATH = "/api/github/webhooks";
/** GitHub sends nothing larger. */
const WEBHOOK_BYTES = 25 * 2 ** 20;
/** A push's payload lists at most this many commits. */
const LISTED_COMMITS = 2048;

interface Payload {
  installation?: { id: number } | null;
  repository: { id: number; full_name: string; default_branch: string };
}

/** Probot checks the signature, but would read a body of any size to do so. */
export async function webhookListener(
  probot: Probot,
  appId: number,
  installations: Installations,
): Promise<RequestListener> {
  listen(probot, appId, installations);
  explainBadSignatures(probot);
  // Probot reports other failures itself; the middleware would add the whole payload.
  const middleware = await probot.getNodeMiddleware({
    path: WEBHOOK_PATH,
    log: probot.log.child({}, { level: "silent" }),
  });
  return (request, response) => {
    if (request.method !== "POST" || Number(request.headers["content-length"]) <= WEBHOOK_BYTES)
      void middleware(request, response);
    else response.writeHead(413, { connection: "close" }).end("A webhook needs a Content-Length of at most 25 MiB.\n");
  };
}

/** Left to Probot, each would put a stack and the sender's whole payload in the log. */
function explainBadSignatures({ webhooks, log }: Probot): void {
  const { verifyAndReceive } = webhooks;
  webhooks.verifyAndReceive = async (event) => {
    if (await webhooks.verify(event.payload, event.signature).catch(() => false)) return verifyAndReceive(event);
    log.warn("Refused a webhook with a wrong signature. Check that WEBHOOK_SECRET is the App's webhook secret.");
    throw new AggregateError([Object.assign(new Error("The signature does not match."), { status: 400 })]);
  };
}

function listen(probot: Probot, appId: number, installations: Installations): void {
  const watchOf = ({ installation, repository }: Payload): Watch | undefined =>
    installation
      ? installations.watch(
          { installation: installation.id, repositoryId: repository.id, repository: repository.full_name },
          repository.default_branch,
        )
      : undefined;

  probot.on("issues.labeled", ({ payload }) => {
    const { issue, label } = payload;
    const watch = watchOf(payload);
    if (!watch) return;
    const { config } = watch.repository.rules ?? {};
    const name = label?.name ?? "";
    const quest = watch.questOfTask(issue.number);
    if (config && !questLabel(name, config.label)) {
      if (baseOfLabel(name) ?? fold(name) === fold(config.priority_label)) void watch.known(issue.number)?.recheck();
      return;
    }
    if (quest) return void quest.expectTaskNews().recheck();
    void watch.subject(issue.number).expect(labelHintOf(payload)).recheck();
  });

  probot.on(
    ["issues.unlabeled", "issues.edited", "issues.closed", "issues.reopened", "issues.deleted", "issues.transferred"],
    ({ payload }) => {
      const { number, labels = [] } = payload.issue;
      const watch = watchOf(payload);
      const all = [...labels, "label" in payload ? payload.label : null].flatMap((label) => label ?? []);
      const { label } = watch?.repository.rules?.config ?? {};
      if (payload.action === "unlabeled" && label && payload.label?.name === needsYouLabel(label)) return;
      const isTaskNews = ["closed", "reopened"].includes(payload.action) && payload.sender.type !== "Bot";
      if (isTaskNews) void watch?.questOfTask(number)?.expectTaskNews().recheck();
      if (watch?.concerns({ number, labels: all })) void watch.subject(number).recheck();
    },
  );

  probot.on(["issue_comment.created", "issue_comment.edited"], ({ payload }) => {
    const { comment, issue } = payload;
    const watch = comment.user?.type === "Bot" ? undefined : watchOf(payload);
    if (mayHoldCommand(comment.body)) void watch?.subject(issue.number).recheck();
    else void watch?.askingOn(issue.number)?.recheck();
  });

  // Each review comment belongs to a review, a single one and a reply too.
  probot.on(["pull_request_review.submitted", "pull_request_review.dismissed"], ({ payload }) => {
    const watch = payload.sender.type === "Bot" ? undefined : watchOf(payload);
    void watch?.quests.find(({ ledger }) => ledger?.pull?.number === payload.pull_request.number)?.recheck();
  });

  const checked = (payload: Payload, commit: string, isOwn: boolean): void => {
    const watch = watchOf(payload);
    // Its own gate is news only to a quest that waits to merge.
    if (isOwn && watch?.repository.rules?.config.merge !== "auto") return;
    for (const subject of watch?.at(commit) ?? [])
      if (subject.ledger?.quest && subject.watching?.head === commit) void subject.recheck();
  };
  probot.on("check_run.completed", ({ payload }) =>
    checked(payload, payload.check_run.head_sha, payload.check_run.app?.id === appId),
  );
  probot.on("status", ({ payload }) =>
    payload.state === "pending" ? undefined : checked(payload, payload.sha, false),
  );

  probot.on(["check_run.requested_action", "check_run.rerequested", "check_suite.rerequested"], ({ payload }) => {
    const press = pressOf(payload, appId);
    if (press) for (const subject of watchOf(payload)?.at(press.head) ?? []) void subject.recheck({ press });
  });

  probot.on("merge_group.checks_requested", ({ payload }) => {
    const { repository, merge_group: group } = payload;
    if (repository) watchOf({ ...payload, repository })?.queued(group.base_ref.replace(/^refs\/heads\//, ""));
  });

  probot.on(
    [
      "pull_request.opened",
      "pull_request.synchronize",
      "pull_request.edited",
      "pull_request.closed",
      "pull_request.reopened",
      "pull_request.ready_for_review",
    ],
    ({ payload }) => {
      const { number, head } = payload.pull_request;
      const watch = watchOf(payload);
      for (const quest of watch?.heldUpBy(number) ?? []) void quest.recheck();
      if (!watch || (payload.action === "edited" && !payload.changes.base)) return;
      const issue = head.repo?.id === payload.repository.id ? issueOfBranch(head.ref) : undefined;
      const ledger = issue === undefined ? undefined : watch.known(issue)?.ledger;
      const isQuests = issue !== undefined && ledger?.pull?.number === number;
      const isBeingOpened = ledger && !ledger.pull && intends(ledger, "deliver") && payload.sender.type === "Bot";
      // The pass that opened it is still on its way to the gate.
      if (payload.action === "opened" && (isQuests || isBeingOpened)) return;
      void watch.subject(isQuests ? issue : number).recheck();
    },
  );

  probot.on("push", ({ payload }) => {
    const { ref, before, after, forced, commits } = payload;
    if (!ref.startsWith("refs/heads/")) return;
    const isListed = !forced && commits.length < LISTED_COMMITS;
    const paths = commits.flatMap(({ added = [], modified = [], removed = [] }) => [added, modified, removed].flat());
    const branch = ref.slice("refs/heads/".length);
    const touchesRules = !isListed || paths.some((path) => isTeamFile(path) || path === WORKFLOW_PATH);
    const watch = watchOf(payload);
    watch?.pushed({ branch, before, after, commits: isListed ? commits.map(({ id }) => id) : null, touchesRules });
    if (touchesRules && branch === watch?.defaultBranch) installations.moved(watch);
  });

  probot.on("workflow_run.completed", ({ payload }) => {
    const { path, display_title } = payload.workflow_run;
    const attempt = path === WORKFLOW_PATH ? attemptIn(display_title ?? "") : undefined;
    if (!attempt) return;
    const subject = watchOf(payload)?.subject(numberOfAttempt(attempt));
    const job = subject?.ledger?.jobs.find((candidate) => candidate.attempt === attempt);
    if (job?.state !== "ended") void subject?.recheck({ runEnded: attempt });
  });
}
