// Answers a command or a label.
import { setTimeout as sleep } from "node:timers/promises";
import { accountsOf, overdraftOf } from "../../core/budget.ts";
import type { Reply } from "../../core/facts.ts";
import { standingOf } from "../../core/gate.ts";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import type { Reading } from "../read/facts.ts";
import type { Repository } from "../repository.ts";
import { sceneOf } from "../scene.ts";
import { budgetText } from "../wording/budget.ts";
import { gateFace } from "../wording/gate.ts";
import { replyText } from "../wording/replies.ts";
import { statusText } from "../wording/status.ts";
import { paragraphs } from "../wording/text.ts";
import { postComment } from "./comments.ts";
import { proposeRole } from "./role.ts";

/** A locked issue or a deleted comment must not keep a command from taking effect. */
const UNANSWERABLE = [403, 404, 410, 422];

export async function sendReply(repository: Repository, reply: Reply, reading: Reading): Promise<void> {
  const { remote } = repository;
  const { key, on, to, comment, accepted, isInThread } = reply;
  if (comment !== null && comment > 0) {
    const reaction = { ...remote.at, comment_id: comment, content: accepted ? "+1" : "confused" } as const;
    const { createForPullRequestReviewComment, createForIssueComment } = remote.octokit.rest.reactions;
    await unless<unknown>(
      UNANSWERABLE,
      isInThread ? createForPullRequestReviewComment(reaction) : createForIssueComment(reaction),
    );
  }
  // A reading can be too early to show the answer that the last pass gave.
  const { known } = remote.installation;
  const answer = `answer:${remote.id}:${on}:${key}`;
  const text = known.has(answer) ? undefined : await textOf(repository, reply, reading);
  if (!text) return;
  const { timing, signal } = repository.services;
  try {
    await unless(UNANSWERABLE, postComment(remote, on, key, text.startsWith("#") ? text : `@${to} ${text}`));
    known.set(answer, true, { ttl: timing.grace + 1 });
  } catch (error) {
    // It may yet arrive, and the next pass has to see it.
    await sleep(timing.grace, undefined, { signal });
    throw error;
  }
}

export async function removeRepeats({ octokit, at }: Remote, comments: number[]): Promise<void> {
  for (const comment_id of comments)
    await unless(UNANSWERABLE, octokit.rest.issues.deleteComment({ ...at, comment_id }));
}

async function textOf(repository: Repository, reply: Reply, reading: Reading): Promise<string | undefined> {
  const { say, roleChange } = reply;
  const { facts, ledger, rules } = reading;
  if (roleChange) return await proposeRole(repository.remote, reply, roleChange, facts.trunk);
  if (say !== "status" && say !== "budget") return say ? replyText({ ...reply, say }, ledger, rules) : undefined;
  const context = repository.context(facts.number, reading);
  if (say === "budget")
    return ledger ? budgetText(accountsOf(ledger, context), overdraftOf(ledger, context)) : undefined;
  const scene = sceneOf(repository, reading);
  if (scene || !facts.pull) return scene && statusText(scene);
  const { title, summary } = gateFace(standingOf(facts.pull, ledger, context), ledger, context, repository.remote.url);
  return paragraphs(`### Questline: ${title}`, summary);
}
