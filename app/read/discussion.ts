// An issue's comments, linked issues and attachments, as they stood when it was labelled.
import { mayHoldCommand } from "../../core/commands.ts";
import type { Discussion, Omission, Post } from "../../core/discussion.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import { LIMITS } from "../../core/limits.ts";
import { approved } from "../../core/start.ts";
import { visibleText } from "../../core/visible-text.ts";
import { ask } from "../github/graphql.ts";
import type { Remote } from "../github/remote.ts";
import { keyOf } from "../wording/markers.ts";
import type { MaySteer } from "./access.ts";
import { type Actor, type CommentNode, type IssueNode, readEarlierComments, WHO } from "./queries.ts";
import { type References, referencesIn } from "./references.ts";
import { speakerOf } from "./threads.ts";

const ORDER = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) {
      timelineItems(last: 100, itemTypes: [ISSUE_COMMENT, LABELED_EVENT]) {
        nodes { ... on IssueComment { id } ... on LabeledEvent { id } }
      }
    }
  }
}`;
const LINKED = `id number title body createdAt lastEditedAt author ${WHO} editor ${WHO}
  timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ... on RenamedTitleEvent { createdAt } } }`;

type Written = Pick<CommentNode, "id" | "createdAt" | "lastEditedAt" | "author" | "editor">;
type LinkedNode = Written & Pick<IssueNode, "number" | "title" | "body"> & Renames;
type Renames = { timelineItems: { nodes: { createdAt: string }[] } };
/** With its visible text. */
type Taken = Written & { text: string; issue?: number };

/** Where to read, and the list of what is left out so far. */
interface Reader {
  remote: Remote;
  ledger: QuestLedger;
  leftOut: Omission[];
}

export type Gathered = Discussion & { leftOut: Omission[] };

export async function readDiscussion(
  remote: Remote,
  node: IssueNode,
  ledger: QuestLedger,
  maySteer: MaySteer,
): Promise<Gathered> {
  const leftOut: Omission[] = [];
  const reader = { remote, ledger, leftOut };
  const { request, quest, number } = ledger;
  const pointers = ({ id, text }: Pick<Taken, "id" | "text">): References & { source: string } => ({
    ...referencesIn(text, remote),
    source: id,
  });
  const comments = await readComments(reader, node);
  const parts = quest.tasks.flatMap(({ issue, description }) => (issue ? [{ ...issue, text: description }] : []));
  // Where there are too many, the issue's own come first, and then the newest.
  const near = [{ id: node.id, text: request.body }, ...parts, ...comments.toReversed()].map(pointers);
  const known = new Set([number, ...parts.map((part) => part.number)]);
  const named = [...new Set(near.flatMap(({ issues }) => issues))];
  const linked = await readLinked(
    reader,
    named.filter((each) => !known.has(each)),
  );
  leftOut.push(...near.flatMap((each) => each.leftOut));

  const sources = new Map<string, string>();
  for (const { uploads, source } of [...near, ...linked.map(pointers)])
    for (const url of uploads) sources.set(url, sources.get(url) ?? source);
  const attachments = [...sources].map(([url, source]) => ({ url, source }));
  for (const { url } of attachments.splice(LIMITS.attachments)) leftOut.push({ why: "too_many", what: url });
  return { posts: await withAuthors([...linked, ...comments], request.by, maySteer), attachments, leftOut };
}

export function lastRemarkOn({ comments }: IssueNode): number | undefined {
  const last = comments.nodes.findLast(
    ({ author, body }) => author?.__typename === "User" && !mayHoldCommand(body) && !/^\s*>/.test(body),
  );
  return last && Date.parse(last.createdAt);
}

function isQuestlines({ author, body }: Pick<CommentNode, "author" | "body">): boolean {
  return author?.__typename === "Bot" && keyOf(body) !== undefined;
}

/** Oldest first. */
async function readComments(reader: Reader, node: IssueNode): Promise<Taken[]> {
  const { remote, ledger, leftOut } = reader;
  const { at } = ledger.quest.label;
  const taken: Taken[] = [];
  let tied: Promise<string[]> | undefined;
  let room: number = LIMITS.discussionChars;
  let seen = 0;
  for (let page = node.comments; ; page = await readEarlierComments(remote, node.number, page.pageInfo.startCursor)) {
    for (const comment of page.nodes.toReversed()) {
      if (++seen > LIMITS.discussionComments || comment.body.length > room) {
        leftOut.push({ why: "too_long", what: { comment: Number(comment.fullDatabaseId) } });
        return taken.reverse();
      }
      if (isQuestlines(comment)) continue;
      const written = Date.parse(comment.createdAt);
      const isLate = written > at || (written === at && !(await (tied ??= readBefore(reader))).includes(comment.id));
      const why = isLate ? "late" : isEdited(at, comment.lastEditedAt) ? "edited" : comment.isMinimized && "hidden";
      if (why) {
        leftOut.push({ why, what: { comment: Number(comment.fullDatabaseId) } });
        continue;
      }
      room -= comment.body.length;
      const text = visibleText(comment.body);
      if (text) taken.push({ ...comment, text });
    }
    if (!page.pageInfo.hasPreviousPage) return taken.reverse();
  }
}

/** GitHub's times are whole seconds, so only the timeline tells which comments of the label's own second came before it. */
async function readBefore({ remote, ledger: { number, quest } }: Reader): Promise<string[]> {
  type Answer = { issue: { timelineItems: { nodes: { id: string }[] } } | null };
  const ids = (await ask<Answer>(remote, ORDER, { number })).issue?.timelineItems.nodes.map(({ id }) => id) ?? [];
  return ids.slice(0, Math.max(0, ids.indexOf(quest.label.event)));
}

/** An edit has no place in the timeline, so one in the label's own second counts as later. */
function isEdited(labelledAt: number, ...times: (string | null | undefined)[]): boolean {
  return times.some((time) => time && Date.parse(time) >= labelledAt);
}

async function readLinked({ remote, ledger, leftOut }: Reader, numbers: number[]): Promise<Taken[]> {
  for (const issue of numbers.splice(LIMITS.linkedIssues)) leftOut.push({ why: "too_many", what: { issue } });
  if (numbers.length === 0) return [];
  const fields = numbers.map(
    (number) =>
      `n${number}: issueOrPullRequest(number: ${number}) { ... on Issue { ${LINKED} } ... on PullRequest { ${LINKED} } }`,
  );
  const query = `query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${fields.join("\n")} } }`;
  const { at } = ledger.quest.label;
  return Object.values(await ask<Record<string, LinkedNode | null>>(remote, query, {})).flatMap((node) => {
    // A number that names nothing, such as a colour, is no link.
    if (!node) return [];
    const isChanged = isEdited(at, node.lastEditedAt, node.timelineItems.nodes[0]?.createdAt);
    const why = Date.parse(node.createdAt) > at ? "late" : isChanged && "edited";
    if (why) leftOut.push({ why, what: { issue: node.number } });
    const { title, body } = approved(node);
    return why ? [] : [{ ...node, issue: node.number, text: `${title}\n\n${body}`.trim() }];
  });
}

/** Each person costs a request, so in a crowd only the latest to speak are looked up. The rest count as outsiders. */
async function withAuthors(taken: Taken[], labeller: string, maySteer: MaySteer): Promise<Post[]> {
  const speakers = new Set(taken.toReversed().flatMap((post) => speakerOf(post)?.login ?? []));
  const checked = [labeller, ...[...speakers].slice(0, LIMITS.discussionAuthors)];
  const isMaintainer = async (speaker: Actor | null): Promise<boolean> =>
    speaker !== null && checked.includes(speaker.login) && (await maySteer(speaker));
  return await Promise.all(
    taken.map(async (post): Promise<Post> => {
      const { issue, author, editor, createdAt, text } = post;
      const person = (await isMaintainer(speakerOf(post))) ? "maintainer" : "outsider";
      return {
        issue,
        by: author?.login ?? "ghost",
        standing: author?.__typename === "Bot" ? "bot" : person,
        editor: editor?.login === author?.login ? undefined : editor?.login,
        at: Date.parse(createdAt),
        text,
      };
    }),
  );
}
