// A pull request's review threads.
import { ask } from "../github/graphql.ts";
import type { Remote } from "../github/remote.ts";
import { type Actor, WHO } from "./queries.ts";

const COMMENT = `{ fullDatabaseId body diffHunk createdAt viewerDidAuthor author ${WHO} editor ${WHO} pullRequestReview { fullDatabaseId } }`;
const THREADS = `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved path line startLine originalLine first: comments(first: 1) { nodes ${COMMENT} } comments(last: 30) { nodes ${COMMENT} } }
      }
    }
  }
}`;

export interface ThreadComment {
  fullDatabaseId: string;
  body: string;
  diffHunk: string;
  createdAt: string;
  viewerDidAuthor: boolean;
  author: Actor | null;
  editor: Actor | null;
  pullRequestReview: { fullDatabaseId: string } | null;
}

interface ThreadNode {
  id: string;
  isResolved: boolean;
  path: string;
  line: number | null;
  startLine: number | null;
  originalLine: number | null;
  first: { nodes: ThreadComment[] };
  comments: { nodes: ThreadComment[] };
}

export interface ReviewThread extends Omit<ThreadNode, "first" | "comments"> {
  /** The first, and the last thirty. */
  comments: [ThreadComment, ...ThreadComment[]];
}

export async function readThreads(remote: Remote, number: number): Promise<ReviewThread[]> {
  type Page = { pageInfo: { hasNextPage: boolean; endCursor: string | null }; nodes: ThreadNode[] };
  const threads: ReviewThread[] = [];
  for (let after: string | null = null; ;) {
    const answer: { pullRequest: { reviewThreads: Page } } = await ask(remote, THREADS, { number, after });
    const { nodes, pageInfo } = answer.pullRequest.reviewThreads;
    for (const { first, comments, ...thread } of nodes) {
      const [root] = first.nodes;
      const rest = comments.nodes.filter(({ fullDatabaseId }) => fullDatabaseId !== root?.fullDatabaseId);
      if (root) threads.push({ ...thread, comments: [root, ...rest] });
    }
    if (!pageInfo.hasNextPage) return threads;
    after = pageInfo.endCursor;
  }
}

/** Any writer can edit another's comment, and must not speak with that person's name. */
export function speakerOf({ author, editor }: { author: Actor | null; editor: Actor | null }): Actor | null {
  return author?.__typename === "User" && (!editor || editor.login === author.login) ? author : null;
}
