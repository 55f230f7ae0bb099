import type { Reply } from "../../core/facts.ts";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import { keyOf, marker } from "../wording/markers.ts";

/** A locked issue or a deleted comment must not keep a command from taking effect. */
const UNANSWERABLE = [403, 404, 410, 422];

export function marked(key: string, text: string): string {
  return `${marker(key)}\n${text}`;
}

export async function postComment({ octokit, at }: Remote, on: number, key: string, text: string): Promise<number> {
  return (await octokit.rest.issues.createComment({ ...at, issue_number: on, body: marked(key, text) })).data.id;
}

/** Anyone can type a marker, so only this App's comments count. */
export async function findComment(
  { octokit, at, appId }: Remote,
  on: number,
  key: string,
): Promise<number | undefined> {
  const comments = await octokit.paginate(octokit.rest.issues.listComments, { ...at, issue_number: on, per_page: 100 });
  return comments.findLast(
    ({ body = "", user, performed_via_github_app: app }) =>
      user?.type === "Bot" && app?.id === appId && keyOf(body) === key,
  )?.id;
}

export async function sendReply(remote: Remote, reply: Reply, text: string | undefined): Promise<void> {
  const { key, on, to, comment, accepted } = reply;
  if (comment !== null) {
    const reaction = { ...remote.at, comment_id: comment, content: accepted ? "+1" : "confused" } as const;
    await unless(UNANSWERABLE, remote.octokit.rest.reactions.createForIssueComment(reaction));
  }
  if (text) await unless(UNANSWERABLE, postComment(remote, on, key, text.startsWith("#") ? text : `@${to} ${text}`));
}
