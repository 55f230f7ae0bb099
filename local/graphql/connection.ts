import { GraphQLError } from "graphql";
import type { Json, Place } from "../json/accounts.ts";
import { canRead, forbidden } from "../model/access.ts";
import type { Act } from "../model/world.ts";

export interface Paging {
  first?: number | null;
  last?: number | null;
  after?: string | null;
  before?: string | null;
}

const MAX_PAGE = 100;

/** An error with one of GitHub's types, such as NOT_FOUND. */
export function failure(type: string, message: string): GraphQLError {
  return new GraphQLError(message, { extensions: { type } });
}

export function readable(view: Act, scope: string): Place {
  if (!canRead(view.actor, view.repo, scope)) throw failure("FORBIDDEN", forbidden(view.actor).message);
  return view;
}

export function connection<T>(items: T[], paging: Paging, render: (item: T) => unknown): Json {
  const { first, last, after, before } = paging;
  const size = first ?? last ?? undefined;
  if (size === undefined || (typeof first === "number" && typeof last === "number")) {
    throw failure("MISSING_PAGINATION_BOUNDARIES", "You must provide either a `first` or a `last` value.");
  }
  if (size > MAX_PAGE || size < 0) {
    throw failure("EXCESSIVE_PAGINATION", `Requesting ${size} records exceeds the limit of ${MAX_PAGE} records.`);
  }
  const indexOf = (cursor: string): number => {
    const index = /^cursor:(\d+)$/.exec(Buffer.from(cursor, "base64").toString())?.[1];
    if (!index) throw failure("INVALID_CURSOR_ARGUMENTS", `\`${cursor}\` does not appear to be a valid cursor.`);
    return Number(index);
  };
  let start = after ? indexOf(after) + 1 : 0;
  let end = Math.min(before ? indexOf(before) : Infinity, items.length);
  if (typeof first === "number") end = Math.min(end, start + size);
  else start = Math.max(start, end - size);
  const cursor = (index: number): string | null => (start < end ? btoa(`cursor:${index}`) : null);
  return {
    totalCount: items.length,
    nodes: () => items.slice(start, end).map((item) => render(item)),
    pageInfo: {
      hasPreviousPage: start > 0,
      hasNextPage: end < items.length,
      startCursor: cursor(start),
      endCursor: cursor(end - 1),
    },
  };
}
