import type { Reach } from "./remote.ts";

export interface FieldError {
  type?: string;
  message: string;
  path?: (string | number)[];
}

export interface Answer<Data> {
  data: Data;
  errors: FieldError[];
}

/** Some fields may fail while others work. `expected` says which failures are answers; any other is thrown. */
export async function graphql<Data>(
  { octokit }: Pick<Reach, "octokit">,
  query: string,
  variables: Record<string, unknown>,
  expected: (error: FieldError) => boolean,
): Promise<Answer<Data>> {
  try {
    return { data: await octokit.graphql<Data>(query, variables), errors: [] };
  } catch (error) {
    const { data, errors } = error as Partial<Answer<Data>>;
    if (data && errors?.every(expected)) return { data, errors };
    throw error;
  }
}

/** One repository's fields. A deleted issue is an answer, not a failure. */
export async function ask<Fields>(remote: Reach, query: string, variables: object): Promise<Fields> {
  const { data } = await graphql<{ repository: Fields }>(remote, query, { ...remote.at, ...variables }, isMissingPart);
  return data.repository;
}

/** Gone, or a private App behind a check: GitHub names one only to its own tokens, and gives the rest of the answer. */
export function isMissingPart({ type, path = [] }: FieldError): boolean {
  const isHiddenApp = type === "FORBIDDEN" && /\.checkSuite\.app(\.|$)/.test(path.join("."));
  return isHiddenApp || (type === "NOT_FOUND" && path.length > 1);
}

export function chunks<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
