// GraphQL mutations, many in one request.
import { isRefusal } from "./errors.ts";
import { chunks, type FieldError, graphql } from "./graphql.ts";
import { isAboutRate } from "./rate-limits.ts";
import type { Remote } from "./remote.ts";

const BATCH = 25;
const ISSUE = "issue { id number }";
const RESULTS = {
  createIssue: ISSUE,
  updateIssue: ISSUE,
  closeIssue: ISSUE,
  reopenIssue: ISSUE,
  addBlockedBy: ISSUE,
  removeBlockedBy: ISSUE,
  addPullRequestReviewThreadReply: "comment { id }",
  resolveReviewThread: "thread { id }",
  enqueuePullRequest: "mergeQueueEntry { id }",
  updateRefs: "clientMutationId",
};

export type Mutation = [name: keyof typeof RESULTS, input: object];
type Made = { issue?: { id: string; number: number } | null } | null;

/** What is deleted, or is so already, is no reason to try again. A rate limit is. */
function isFinal({ type, message }: FieldError): boolean {
  return ["NOT_FOUND", "FORBIDDEN", "UNPROCESSABLE", "VALIDATION"].includes(type ?? "") && !isAboutRate(message);
}

/** One that GitHub refuses has no result. */
export async function mutate(remote: Remote, mutations: Mutation[]): Promise<(Made | undefined)[]> {
  const typeOf = (name: string): string => `${name.charAt(0).toUpperCase()}${name.slice(1)}Input!`;
  const inputs = mutations.map(([name], index) => `$m${index}: ${typeOf(name)}`);
  const fields = mutations.map(([name], index) => `m${index}: ${name}(input: $m${index}) { ${RESULTS[name]} }`);
  const variables = Object.fromEntries(mutations.map(([, input], index) => [`m${index}`, input]));
  try {
    const query = `mutation(${inputs.join(", ")}) { ${fields.join(" ")} }`;
    const { data } = await graphql<Record<string, Made>>(remote, query, variables, isFinal);
    return mutations.map((_, index) => data[`m${index}`]);
  } catch (error) {
    if (isRefusal(error)) return [];
    throw error;
  }
}

export async function mutateAll(remote: Remote, mutations: Mutation[]): Promise<void> {
  for (const batch of chunks(mutations, BATCH)) await mutate(remote, batch);
}
