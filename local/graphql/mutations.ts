import { type Json, nodeId } from "../json/accounts.ts";
import { REACTIONS } from "../json/issues.ts";
import { canWrite, scopeOf } from "../model/access.ts";
import { react } from "../model/comments.ts";
import { closeIssue, editIssue, reopenIssue } from "../model/issues.ts";
import { setLabels } from "../model/labels.ts";
import { addBlocker, addSubIssue, openIssue, unlink } from "../model/links.ts";
import { setDraft } from "../model/pulls.ts";
import type { Issue, Label, PullRequest, Role } from "../model/records.ts";
import { changeRef } from "../model/refs.ts";
import { found, Refusal } from "../model/refusal.ts";
import { setResolved } from "../model/review-threads.ts";
import { replyInThread } from "../model/reviews.ts";
import type { Act } from "../model/world.ts";
import { readable } from "./connection.ts";
import { issueAt, postAt, repositoryAt, resolved, threadAt, type Viewer, writable } from "./ids.ts";
import { issueNode } from "./issue-nodes.ts";
import { reactionName } from "./post-nodes.ts";
import { reviewCommentNode, threadNode } from "./review-nodes.ts";

interface Fields {
  title?: string | null;
  body?: string | null;
  labelIds?: string[] | null;
}

type RefUpdate = { name: string; afterOid: string; beforeOid?: string | null; force: boolean };
type Link = { issueId: string; subIssueId: string; blockingIssueId: string; replaceParent?: boolean };

export function mutation<Input>(change: (input: Input) => Json | Promise<Json>): unknown {
  return async ({ input }: { input: Input & { clientMutationId?: string } }) => ({
    clientMutationId: input.clientMutationId,
    ...(await change(input)),
  });
}

function labelsAt({ repo }: Act, ids: string[]): Label[] {
  return ids.map((id) =>
    resolved(
      id,
      [...repo.labels.values()].find((label) => nodeId("LA", label.id) === id),
    ),
  );
}

export function mutations(viewer: Viewer): Json {
  /** People may change what they wrote themselves; changing what others wrote takes `role`. */
  const edit = (issue: Issue, role: Role, change: (act: Act, issue: Issue) => void): Json => {
    change(writable(viewer, issue.repo, scopeOf(issue), issue.author === viewer.actor.account ? "read" : role), issue);
    return { [issue.pull ? "pullRequest" : "issue"]: issueNode(viewer, issue) };
  };
  const draft = (isDraft: boolean): unknown =>
    mutation(({ pullRequestId: id }: { pullRequestId: string }) =>
      edit(issueAt(viewer, id, "PR"), "write", (act, issue) => setDraft(act, issue as PullRequest, isDraft)),
    );
  const link = (
    key: "subIssue" | "blockingIssue",
    change: (act: Act, issue: Issue, other: Issue, input: Link) => void,
  ): unknown =>
    mutation((input: Link) => {
      const [issue, other] = [issueAt(viewer, input.issueId, "I"), issueAt(viewer, input[`${key}Id`] ?? "", "I")];
      readable({ ...viewer, repo: other.repo }, "issues");
      change(writable(viewer, issue.repo, "issues", "triage"), issue, other, input);
      return { issue: issueNode(viewer, issue), [key]: issueNode(viewer, other) };
    });
  const resolve = (isResolved: boolean): unknown =>
    mutation(({ threadId }: { threadId: string }) => {
      const comments = threadAt(viewer, threadId);
      const [{ issue, thread }] = comments;
      const role = issue.author === viewer.actor.account ? "read" : "write";
      // An App needs both permissions.
      writable(viewer, issue.repo, "contents", role);
      const act = writable(viewer, issue.repo, "pull_requests", role);
      setResolved(act, issue, thread, isResolved);
      return { thread: threadNode(act, thread, comments) };
    });
  return {
    updateRefs: mutation(async (input: { repositoryId: string; refUpdates: RefUpdate[] }) => {
      const act = writable(viewer, repositoryAt(viewer, input.repositoryId), "contents", "write");
      const [update, another] = input.refUpdates;
      if (!update?.force || another) throw new Refusal(422, "The stand-in models only one forced update at a time.");
      await changeRef(act, update.name, update.afterOid, (current) => {
        if (update.beforeOid && current !== update.beforeOid) throw new Refusal(422, `${update.name} has moved.`);
      });
      return {};
    }),
    resolveReviewThread: resolve(true),
    unresolveReviewThread: resolve(false),
    addPullRequestReviewThreadReply: mutation(async (input: { pullRequestReviewThreadId: string; body: string }) => {
      const [first] = threadAt(viewer, input.pullRequestReviewThreadId);
      const act = writable(viewer, first.issue.repo, "pull_requests", "read");
      return { comment: reviewCommentNode(act, await replyInThread(act, first, input.body)) };
    }),
    addReaction: mutation(({ subjectId, content }: { subjectId: string; content: string }) => {
      const { post, issue } = postAt(viewer, subjectId);
      const act = writable(viewer, issue.repo, scopeOf(issue), "read");
      react(act, post, found(REACTIONS.find((it) => reactionName(it) === content)));
      return { reaction: { content } };
    }),
    minimizeComment: mutation(({ subjectId }: { subjectId: string }) => {
      const { post, issue } = postAt(viewer, subjectId);
      writable(viewer, issue.repo, scopeOf(issue), "write").world.hiddenComments.add(post.id);
      return { minimizedComment: { __typename: "IssueComment", isMinimized: true } };
    }),
    markPullRequestReadyForReview: draft(false),
    convertPullRequestToDraft: draft(true),
    createIssue: mutation((input: Fields & { title: string; repositoryId: string; parentIssueId?: string | null }) => {
      const act = writable(viewer, repositoryAt(viewer, input.repositoryId), "issues", "read");
      const labels = labelsAt(act, input.labelIds ?? []).map((label) => label.name);
      const parent = input.parentIssueId ? issueAt(viewer, input.parentIssueId, "I") : undefined;
      return { issue: issueNode(viewer, openIssue(act, { ...input, labels }, parent)) };
    }),
    updateIssue: mutation(({ id, title, body, labelIds, state }: Fields & { id: string; state?: string | null }) =>
      edit(issueAt(viewer, id, "I"), typeof (title ?? body) === "string" ? "write" : "triage", (act, issue) => {
        const labels = labelIds && labelsAt(act, labelIds);
        editIssue(act, issue, { title: title ?? undefined, body: body ?? undefined });
        if (labels && canWrite(act.actor, act.repo, "issues", "triage")) setLabels(act, issue, labels);
        if (state) (state === "OPEN" ? reopenIssue : closeIssue)(act, issue);
      }),
    ),
    closeIssue: mutation(({ issueId, stateReason }: { issueId: string; stateReason?: string | null }) =>
      edit(issueAt(viewer, issueId, "I"), "triage", (act, issue) => closeIssue(act, issue, stateReason?.toLowerCase())),
    ),
    reopenIssue: mutation(({ issueId }: { issueId: string }) =>
      edit(issueAt(viewer, issueId, "I"), "triage", reopenIssue),
    ),
    addSubIssue: link("subIssue", (act, parent, child, input) => addSubIssue(act, parent, child, input.replaceParent)),
    removeSubIssue: link("subIssue", (act, parent, child) => unlink(act, parent, "sub_issue", child)),
    addBlockedBy: link("blockingIssue", addBlocker),
    removeBlockedBy: link("blockingIssue", (act, issue, blocker) => unlink(act, issue, "blocked_by", blocker)),
  };
}
