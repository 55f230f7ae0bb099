import { mayHoldCommand, parseCommand, parseReply } from "../../core/commands.ts";
import type { Command, Facts } from "../../core/facts.ts";
import type { Ledger } from "../../core/ledger.ts";
import { openQuestions } from "../../core/questions.ts";
import type { Remote } from "../github/remote.ts";
import { scrubbed } from "../secrets.ts";
import { keyOf } from "../wording/markers.ts";
import type { MaySteer } from "./access.ts";
import { type CommentNode, type CommentPage, readEarlierComments } from "./queries.ts";
import { type ReviewThread, speakerOf } from "./threads.ts";

const ANSWER = /^(comment|label|access|ledger|setback)-/;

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
  for (const { id, on, body, createdAt, ...by } of comments) {
    const at = Date.parse(createdAt);
    const author = speakerOf(by);
    if (id <= (cursor ?? 0) || at < remote.installation.installedAt || !author) continue;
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

/** The hub's answers that say again what an earlier one has. Two hubs can answer at once, as no save comes first. */
export function repeatsIn(threads: Thread[]): number[] {
  return threads.flatMap(({ comments }) => {
    const own = comments.nodes.filter(({ viewerDidAuthor, body }) => viewerDidAuthor && ANSWER.test(keyOf(body) ?? ""));
    return [...Map.groupBy(own, ({ body }) => keyOf(body)).values()].flatMap((alike) => alike.slice(1).map(idOf));
  });
}

/** What people wrote under the questions that were asked as review comments. */
export async function readThreadReplies(
  threads: () => Promise<ReviewThread[]>,
  ledger: Ledger | null,
  { author: opener, maySteer }: Listening,
): Promise<Command[]> {
  const questions = ledger ? openQuestions(ledger).filter(({ thread }) => thread) : [];
  if (!ledger?.pull || questions.length === 0) return [];
  const replies: Command[] = [];
  for (const {
    comments: [root, ...rest],
  } of await threads()) {
    const question = questions.find(({ thread }) => String(thread) === root.fullDatabaseId);
    for (const comment of question ? rest : []) {
      const speaker = speakerOf(comment);
      if (!question || !speaker) continue;
      const who = { by: speaker.login, maySteer: await maySteer(speaker), isAuthors: speaker.login === opener };
      const text = await scrubbed(
        (parseReply(comment.body)?.text ?? comment.body).replace(/^\s*\/quest\s+answer(\s+q\d+)?/i, ""),
      );
      replies.push({
        comment: idOf(comment),
        on: ledger.pull.number,
        at: Date.parse(comment.createdAt),
        name: question.id,
        text,
        ...who,
      });
    }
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

function idOf({ fullDatabaseId }: { fullDatabaseId: string }): number {
  return Number(fullDatabaseId);
}
