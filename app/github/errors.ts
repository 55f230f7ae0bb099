export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : undefined;
}

/** GitHub said no, and would say so again. Rate limits do not get this far: the client waits them out. */
export function isRefusal(error: unknown): error is Error {
  return [403, 404, 410, 422].includes(statusOf(error) ?? 0) || (statusOf(error) === 409 && breaksRule(error));
}

/** A ruleset's or push protection's refusal has the same statuses as a lost race. */
export function breaksRule(error: unknown): boolean {
  return /rule violation|protected/i.test(String(error));
}

/** Resolves to undefined when the call fails with one of these statuses. */
export async function unless<Result>(statuses: number[], call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (statuses.includes(statusOf(error) ?? 0)) return undefined;
    throw error;
  }
}

/** GitHub's own words, without the link to its API docs that Octokit appends. */
export function reasonOf(error: Error): string {
  return error.message.replace(/ - https:\/\/\S+$/, "");
}

/** For the log. A whole Octokit error would put the request's body there, which can be a repository's files. */
export function loggable(error: unknown): { error: string; call?: string; stack?: string } {
  const { request, stack } = error as { request?: { method?: string; url?: string }; stack?: string };
  return request?.url
    ? { error: String(error), call: `${request.method} ${request.url}` }
    : { error: String(error), stack };
}
