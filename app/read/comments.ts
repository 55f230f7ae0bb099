import { mayHoldCommand, parseCommand } from "../../core/commands.ts";
import type { Facts } from "../../core/facts.ts";
import type { Remote } from "../github/remote.ts";
import { scrubbed } from "../secrets.ts";
import { keyOf } from "../wording/markers.ts";
import type { MaySteer } from "./access.ts";
import { type CommentNode, type CommentPage, readEarlierComments } from "./queries.ts";

export interface Thread {
  number: number;
  comments: CommentPage;
}

/** `cursor` is undefined where there is no ledger yet; only the newest page is read then. */
export async function readCommands(
  remote: Remote,
  threads: Thread[],
  cursor: number | undefined,
  maySteer: MaySteer,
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
    const command = mayHoldCommand(body) ? parseCommand(body) : undefined;
    if (!command) continue;
    const isAllowed = await maySteer(author);
    const said = isAllowed ? await scrubbed(command) : command;
    commands.push({ comment: id, on, by: author.login, at, ...said, maySteer: isAllowed });
  }
  return {
    commands,
    lastComment: comments.at(-1)?.id ?? 0,
    answered: comments.flatMap(({ viewerDidAuthor, body }) => (viewerDidAuthor ? (keyOf(body) ?? []) : [])),
  };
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
