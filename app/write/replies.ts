// Answers a command or a label.
import type { Reply } from "../../core/facts.ts";
import { standingOf } from "../../core/gate.ts";
import { unless } from "../github/errors.ts";
import type { Reading } from "../read/facts.ts";
import type { Repository } from "../repository.ts";
import type { Scene } from "../scene.ts";
import { gateFace } from "../wording/gate.ts";
import { replyText } from "../wording/replies.ts";
import { statusText } from "../wording/status.ts";
import { paragraphs } from "../wording/text.ts";
import { postComment } from "./comments.ts";
import { proposeRole } from "./role.ts";

/** A locked issue or a deleted comment must not keep a command from taking effect. */
const UNANSWERABLE = [403, 404, 410, 422];

export async function sendReply(
  repository: Repository,
  reply: Reply,
  reading: Reading,
  scene: Scene | undefined,
): Promise<void> {
  const { remote } = repository;
  const { key, on, to, comment, accepted } = reply;
  if (comment !== null) {
    const reaction = { ...remote.at, comment_id: comment, content: accepted ? "+1" : "confused" } as const;
    await unless(UNANSWERABLE, remote.octokit.rest.reactions.createForIssueComment(reaction));
  }
  const text = await textOf(repository, reply, reading, scene);
  if (text) await unless(UNANSWERABLE, postComment(remote, on, key, text.startsWith("#") ? text : `@${to} ${text}`));
}

async function textOf(
  repository: Repository,
  reply: Reply,
  reading: Reading,
  scene: Scene | undefined,
): Promise<string | undefined> {
  const { say, roleChange } = reply;
  const { facts, ledger, rules } = reading;
  if (roleChange) return await proposeRole(repository.remote, reply, roleChange, facts.trunk);
  if (say !== "status") return say ? replyText({ ...reply, say }, rules) : undefined;
  if (scene || !facts.pull) return scene && statusText(scene);
  const standing = standingOf(facts.pull, ledger, repository.context(facts.number, reading));
  const { title, summary } = gateFace(standing, ledger, rules, repository.remote.url);
  return paragraphs(`### Questline: ${title}`, summary);
}
