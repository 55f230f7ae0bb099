import { mergeTree } from "../git/history.ts";
import { requiredCheckState } from "./checks.ts";
import { branchTip } from "./commits.ts";
import { announce } from "./issues.ts";
import { combine, land } from "./merges.ts";
import type { MergeMethod, PullRequest, QueueEntry, Repository } from "./records.ts";
import { moveRef, QUEUE_REFS } from "./refs.ts";
import { found, Refusal } from "./refusal.ts";
import { BEHIND, mergeBlockers, rulesOn } from "./rulesets.ts";
import type { Act, World } from "./world.ts";

const GROUP_ENDS = {
  MERGE: "merged",
  MANUAL: "dequeued",
  MERGE_CONFLICT: "dequeued",
  CI_FAILURE: "dequeued",
  QUEUE_CLEARED: "dequeued",
};

export function hasQueue(repo: Repository, branch: string): boolean {
  return rulesOn(repo, branch, "merge_queue").length > 0;
}

export function queueOf(repo: Repository, branch: string): QueueEntry[] {
  return repo.mergeQueue.filter((entry) => entry.base === branch);
}

export function entryState({ issue: { repo }, base, group }: QueueEntry): string {
  if (!group) return "QUEUED";
  const states = rulesOn(repo, base, "required_status_checks")
    .flatMap((rule) => rule.parameters.required_status_checks)
    .map(({ context, integration_id: appId }) => requiredCheckState(repo, group.commit.sha, context, appId));
  if (states.includes("failing")) return "UNMERGEABLE";
  return states.every((state) => state === "passing") ? "MERGEABLE" : "AWAITING_CHECKS";
}

function asQueue(world: World, repo: Repository): Act {
  return { world, repo, actor: { kind: "user", account: world.integration("github-merge-queue").bot } };
}

async function destroyGroup({ world, repo, actor }: Act, entry: QueueEntry, reason: string): Promise<void> {
  const { group } = entry;
  if (!group) return;
  entry.group = undefined;
  await moveRef(asQueue(world, repo), group.ref, undefined);
  world.emit("event", {
    name: "merge_group",
    action: "destroyed",
    repo,
    sender: actor.account,
    group,
    details: { reason },
  });
}

async function remove(act: Act, entry: QueueEntry, reason: keyof typeof GROUP_ENDS): Promise<void> {
  act.repo.mergeQueue = act.repo.mergeQueue.filter((other) => other !== entry);
  await destroyGroup(act, entry, GROUP_ENDS[reason]);
  announce(act, entry.issue, "dequeued", { details: { reason } });
}

async function build(act: Act, entry: QueueEntry, baseSha: string, method: MergeMethod): Promise<void> {
  const { world, repo } = act;
  const { issue, base, enqueuer } = entry;
  const tree = await mergeTree(repo.git, baseSha, entry.headSha);
  const commit = tree && (await combine(act, issue, baseSha, tree, { merge_method: method }).catch(() => undefined));
  if (!commit) return remove(act, entry, "MERGE_CONFLICT");
  const group = { ref: `${QUEUE_REFS}${base}/pr-${issue.number}-${baseSha}`, base, baseSha, commit };
  await moveRef(act, group.ref, commit.sha, () => void (entry.group = group));
  world.emit("event", { name: "merge_group", action: "checks_requested", repo, sender: enqueuer.account, group });
}

/** Takes a branch's queue as far as its checks allow. The caller holds the repository's lock. */
async function advance(world: World, repo: Repository, branch: string): Promise<void> {
  const act = asQueue(world, repo);
  const settings = rulesOn(repo, branch, "merge_queue")[0]?.parameters;
  let onto = branchTip(repo, branch);
  for (const entry of queueOf(repo, branch)) {
    const { closed, pull } = entry.issue;
    if (!settings || !onto) await remove(act, entry, "QUEUE_CLEARED");
    else if (closed || pull.isDraft || pull.headSha !== entry.headSha || pull.base !== branch) {
      await remove(act, entry, "MANUAL");
    } else {
      const position = queueOf(repo, branch).indexOf(entry);
      if (entry.group?.baseSha !== onto) await destroyGroup(act, entry, "invalidated");
      if (!entry.group && position < Math.max(1, settings.max_entries_to_build)) {
        await build(act, entry, onto, settings.merge_method.toLowerCase() as MergeMethod);
      }
      // Further back a failure may be the fault of an entry ahead, so only the first is judged.
      const state = position === 0 && entryState(entry);
      if (state === "UNMERGEABLE") await remove(act, entry, "CI_FAILURE");
      onto = entry.group?.commit.sha ?? onto;
      if (state === "MERGEABLE") {
        await land({ ...act, actor: entry.enqueuer }, entry.issue, onto);
        await remove(act, entry, "MERGE");
      }
    }
  }
}

/** A pull request joins once it meets every rule on its own head, apart from being up to date. */
export function enqueue(act: Act, issue: PullRequest, expectedHead?: string | null): Promise<QueueEntry> {
  const { world, repo, actor } = act;
  const { pull } = issue;
  return repo.lock.add(async () => {
    const { base, headSha } = pull;
    if (issue.closed) throw new Refusal(422, "Pull request is closed");
    const tip = found(branchTip(repo, base));
    const faults = {
      "The base branch has no merge queue": !hasQueue(repo, base),
      "Pull request is in draft": pull.isDraft,
      "Pull request is already in the queue": repo.mergeQueue.some((entry) => entry.issue === issue),
      "Head sha didn't match the expected head": (expectedHead ?? headSha) !== headSha,
      "Pull request has merge conflicts": !(await mergeTree(repo.git, tip, headSha)),
    };
    const blockers = (await mergeBlockers(repo, pull, tip)).filter((reason) => reason !== BEHIND);
    const reason = Object.entries(faults).find(([, holds]) => holds)?.[0] ?? blockers[0];
    if (reason) throw new Refusal(422, reason);
    const entry = { id: world.nextId(), issue, base, headSha, enqueuer: actor, at: world.now() };
    repo.mergeQueue.push(entry);
    announce(act, issue, "enqueued");
    await advance(world, repo, base);
    return entry;
  });
}

export function dequeue(act: Act, issue: PullRequest): Promise<QueueEntry> {
  return act.repo.lock.add(async () => {
    const entry = act.repo.mergeQueue.find((it) => it.issue === issue);
    if (!entry) throw new Refusal(422, "Pull request is not in the queue");
    await remove(act, entry, "MANUAL");
    await advance(act.world, act.repo, entry.base);
    return entry;
  });
}

export function watchQueues(world: World): void {
  world.on("event", ({ name, repo }) => {
    if (!["check_run", "status", "push", "pull_request"].includes(name)) return;
    for (const branch of new Set(repo.mergeQueue.map((entry) => entry.base))) {
      world.later(() => repo.lock.add(() => advance(world, repo, branch)));
    }
  });
}
