import { type Json, nodeId, timestamp } from "../json/accounts.ts";
import { dequeue, enqueue, entryState, hasQueue, queueOf } from "../model/merge-queue.ts";
import type { PullRequest, QueueEntry } from "../model/records.ts";
import type { Act } from "../model/world.ts";
import { connection, type Paging, readable } from "./connection.ts";
import { objectNode } from "./git-nodes.ts";
import { issueAt, type Viewer, writable } from "./ids.ts";
import { issueNode } from "./issue-nodes.ts";
import { mutation } from "./mutations.ts";
import { actorNode } from "./post-nodes.ts";

function entryNode(view: Act, entry: QueueEntry): Json {
  const { group } = entry;
  return {
    id: nodeId("MQE", entry.id),
    position: Math.max(1, queueOf(view.repo, entry.base).indexOf(entry) + 1),
    state: entryState(entry),
    enqueuedAt: timestamp(entry.at),
    enqueuer: actorNode(entry.enqueuer.account),
    headCommit: () => objectNode(view, group?.commit.sha),
    baseCommit: () => objectNode(view, group?.baseSha),
    pullRequest: () => issueNode(view, entry.issue),
  };
}

export function queueNode(view: Act, branch: string): Json | undefined {
  if (!hasQueue(view.repo, branch)) return undefined;
  const { repo } = readable(view, "merge_queues");
  return { entries: (paging: Paging) => connection(queueOf(repo, branch), paging, (entry) => entryNode(view, entry)) };
}

export function queueMutations(viewer: Viewer): Json {
  const move = async (id: string, change: (act: Act, issue: PullRequest) => Promise<QueueEntry>): Promise<Json> => {
    const issue = issueAt(viewer, id, "PR") as PullRequest;
    const act = writable(viewer, issue.repo, "contents", "write");
    return { mergeQueueEntry: entryNode(act, await change(act, issue)) };
  };
  return {
    enqueuePullRequest: mutation((input: { pullRequestId: string; expectedHeadOid?: string | null }) =>
      move(input.pullRequestId, (act, issue) => enqueue(act, issue, input.expectedHeadOid)),
    ),
    dequeuePullRequest: mutation(({ id }: { id: string }) => move(id, dequeue)),
  };
}
