// Opens a quest's pull request, answers its reviews and merges it.
import type { Act, QuestLedger } from "../../core/ledger.ts";
import { questBranch } from "../../core/names.ts";
import type { Rules } from "../../core/rules.ts";
import { cut } from "../../core/text.ts";
import { isRefusal, reasonOf, statusOf, unless } from "../github/errors.ts";
import { mutate, mutateAll, type Mutation } from "../github/mutations.ts";
import { isActionsBot, type Remote } from "../github/remote.ts";
import type { Reading } from "../read/facts.ts";
import { readTemplate } from "../read/source.ts";
import { readThreads } from "../read/threads.ts";
import { mergeRefusedText, revisionReply } from "../wording/conversation.ts";
import { keyOf, marker } from "../wording/markers.ts";
import { inTemplate, styled, TEMPLATE_CHARS } from "../wording/pull.ts";
import { marked, postOnce } from "./comments.ts";

const START = marker("summary");
const END = marker("end");

/** Resolves to the pull request's number. In one that exists, what people wrote around the summary stays. */
export async function openPull(remote: Remote, ledger: QuestLedger, rules: Rules, summary: string): Promise<number> {
  const { octokit, at } = remote;
  const body = `${START}\n${summary}\n\n${END}`;
  const pull = ledger.pull
    ? (await octokit.rest.pulls.get({ ...at, pull_number: ledger.pull.number })).data
    : await create(remote, ledger, rules, body);
  const old = pull.body ?? "";
  const [from, to] = [old.indexOf(START), old.lastIndexOf(END)];
  const updated = from < 0 || to < from ? old : old.slice(0, from) + body + old.slice(to + END.length);
  if (updated !== old)
    await unless([422], octokit.rest.pulls.update({ ...at, pull_number: pull.number, body: updated }));
  return pull.number;
}

async function create(
  remote: Remote,
  ledger: QuestLedger,
  rules: Rules,
  summary: string,
): Promise<{ number: number; body: string | null }> {
  const { octokit, at } = remote;
  const { number, request, quest } = ledger;
  const { title, draft, labels } = rules.config.pull_request;
  const head = questBranch(number);
  const body = inTemplate(summary, cut(await readTemplate(remote, rules.commit), TEMPLATE_CHARS));
  const pull = await octokit.rest.pulls
    .create({ ...at, head, base: quest.base, title: styled(title, request.title, number), body, draft })
    .then(
      ({ data }) => data,
      async (error: unknown) => {
        if (!isRefusal(error)) throw error;
        const [existing] = (
          await octokit.rest.pulls.list({ ...at, head: `${at.owner}:${head}`, base: quest.base, state: "open" })
        ).data;
        if (!existing) throw error;
        return existing;
      },
    );
  await Promise.all([
    requestReviews(remote, pull.number, rules, [request.by]),
    labels.length > 0 &&
      unless([403, 422], octokit.rest.issues.addLabels({ ...at, issue_number: pull.number, labels })),
  ]);
  return pull;
}

export async function requestReviews(
  { octokit, at }: Remote,
  pull_number: number,
  { config }: Rules,
  people: string[],
): Promise<void> {
  if (!config.pull_request.request_review) return;
  await unless(
    [403, 422],
    octokit.rest.pulls.requestReviewers({ ...at, pull_number, reviewers: [...new Set(people)] }),
  );
}

/** A thread that the agent did not answer by itself gets its summary. */
export async function answerReview(
  remote: Remote,
  pull: number,
  { key, summary, commit, asked }: Extract<Act, { kind: "reply" }> & { key: string; summary: string },
  mayHaveRun: boolean,
): Promise<void> {
  const threads = mayHaveRun ? await readThreads(remote, pull) : [];
  const done = threads.filter(({ comments }) =>
    comments.some(({ viewerDidAuthor, body }) => viewerDidAuthor && keyOf(body) === key),
  );
  const owed = asked.filter(({ id }) => id && !done.some((thread) => thread.id === id));
  await mutateAll(
    remote,
    owed.map(({ id, reply }): Mutation => {
      const body = marked(key, revisionReply(reply ?? cut(summary, 1_000), commit));
      return ["addPullRequestReviewThreadReply", { pullRequestReviewThreadId: id, body }];
    }),
  );
  const people = asked.flatMap(({ id, by }) => (id ? [] : [`@${by}`]));
  if (people.length > 0)
    await postOnce(remote, pull, key, `${people.join(" ")}\n\n${revisionReply(summary, commit)}`, mayHaveRun);
}

/** By its SHA, so that a push since the approval is never merged with it. */
export async function mergePull(
  remote: Remote,
  ledger: QuestLedger,
  commit: string,
  { merging, rules }: Reading,
): Promise<void> {
  const pull_number = ledger.pull?.number ?? 0;
  const tell = (reason: string): Promise<number> =>
    postOnce(remote, pull_number, `merge-${commit}`, mergeRefusedText(ledger.request.by, reason), true);
  if (merging.queueId && isActionsBot(remote)) {
    // Its entry would hold up the whole queue until that timed out.
    await tell("A merge queue runs no workflow for a pull request that `GITHUB_TOKEN` adds, so this was not added.");
    return;
  }
  if (merging.queueId) {
    const [entry] = await mutate(remote, [
      ["enqueuePullRequest", { pullRequestId: merging.queueId, expectedHeadOid: commit }],
    ]);
    if (!entry) await tell("The merge queue did not take it.");
    return;
  }
  try {
    const merge_method = rules.config.pull_request.merge_method ?? merging.method;
    await remote.octokit.rest.pulls.merge({ ...remote.at, pull_number, sha: commit, merge_method });
  } catch (error) {
    // The head has moved, and gets its own turn.
    if (statusOf(error) === 409) return;
    if (statusOf(error) !== 405 && !isRefusal(error)) throw error;
    await tell(reasonOf(error as Error));
  }
}
