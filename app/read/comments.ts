import { mayHoldCommand, parseCommand, parseReply } from "../../core/commands.ts";
import type { Command, Facts } from "../../core/facts.ts";
import type { Ledger } from "../../core/ledger.ts";
import { openQuestions } from "../../core/questions.ts";
import type { Remote } from "../github/remote.ts";
import { scrubbed } from "../secrets.ts";
import { keyOf } from "../wording/markers.ts";
import type { MaySteer } from "./access.ts";
import { type CommentNode, type CommentPage, readEarlierComments } from "./queries.ts";

export interface Thread {
  number: number;
  comments: CommentPage;
}

export interface Listening {
  /** Undefined where there is no ledger yet; only the newest page is read then. */
  cursor: number | undefined;
  /** Who opened the issue. */
  author: string | undefined;
  /** Whether a comment that quotes something could be an answer. */
  hasQuestions: boolean;
  maySteer: MaySteer;
}

export async function readCommands(
  remote: Remote,
  threads: Thread[],
  { cursor, author: opener, hasQuestions, maySteer }: Listening,
): Promise<Pick<Facts, "commands" | "lastComment" | "answered">> {
  const pages = await Promise.all(threads.map((thread) => commentsSince(remote, thread, cursor)));
  const comments = threads
    .flatMap(({ number }, index) => (pages[index] ?? []).map((node) => ({ ...node, id: idOf(node), on: number })))
    .sort((a, b) => a.id - b.id);

  const commands: Facts["commands"] = [];
  for (const { id, on, body, author, editor, createdAt } of comments) {
    const at = Date.parse(createdAt);
    if (id <= (cursor ?? 0) || at < remote.installation.installedAt || author?.__typename !== "User") continue;
    // Any writer can edit another's comment, and must not speak with that person's name.
    if (editor && editor.login !== author.login) continue;
    const command =
      (mayHoldCommand(body) ? parseCommand(body) : undefined) ?? (hasQuestions ? parseReply(body) : undefined);
    if (!command) continue;
    const who = { by: author.login, maySteer: await maySteer(author), isAuthors: author.login === opener };
    commands.push({
      comment: id,
      on,
      at,
      ...who,
      ...(who.maySteer || who.isAuthors ? await scrubbed(command) : command),
    });
  }
  return {
    commands,
    lastComment: comments.at(-1)?.id ?? 0,
    answered: comments.flatMap(({ viewerDidAuthor, body }) => (viewerDidAuthor ? (keyOf(body) ?? []) : [])),
  };
}

/** What people wrote under the questions that were asked as review comments. */
export async function readThreadReplies(
  { octokit, at }: Remote,
  ledger: Ledger | null,
  { author: opener, maySteer }: Listening,
): Promise<Command[]> {
  const questions = ledger ? openQuestions(ledger).filter(({ thread }) => thread) : [];
  if (!ledger?.pull || !questions[0]) return [];
  const since = new Date(questions[0].at - 5 * 60_000).toISOString();
  const on = ledger.pull.number;
  const comments = await octokit.paginate(octokit.rest.pulls.listReviewComments, {
    ...at,
    pull_number: on,
    since,
    per_page: 100,
  });
  const replies: Command[] = [];
  for (const { id, in_reply_to_id, user, body, created_at } of comments.sort((a, b) => a.id - b.id)) {
    const question = questions.find(({ thread }) => thread === in_reply_to_id);
    if (!question || user?.type !== "User") continue;
    const who = {
      by: user.login,
      maySteer: await maySteer({ __typename: "User", login: user.login }),
      isAuthors: user.login === opener,
    };
    const text = await scrubbed((parseReply(body)?.text ?? body).replace(/^\s*\/quest\s+answer(\s+q\d+)?/i, ""));
    replies.push({ comment: id, on, at: Date.parse(created_at), name: question.id, text, ...who });
  }
  return replies;
}

async function commentsSince(remote: Remote, thread: Thread, cursor: number | undefined): Promise<CommentNode[]> {
  let page = thread.comments;
  const pages = [page.nodes];
  while (cursor !== undefined && page.pageInfo.hasPreviousPage && page.nodes.every((node) => idOf(node) > cursor)) {
    page = await readEarlierComments(remote, thread.number, page.pageInfo.startCursor);
    pages.push(page.nodes);
  }
  return pages.flat();
}

function idOf({ fullDatabaseId }: CommentNode): number {
  return Number(fullDatabaseId);
}
