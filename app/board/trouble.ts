import { reasonOf, statusOf } from "../github/errors.ts";

type Status = 400 | 401 | 403 | 404 | 409 | 413 | 422 | 429 | 502;

/** What a viewer is told in place of an answer: the cause, and the next step. */
export class Trouble extends Error {
  readonly status: Status;

  constructor(status: Status, message: string) {
    super(message);
    this.status = status;
  }
}

/** Undefined for a fault of our own. */
export function troubleOf(error: unknown): Trouble | undefined {
  if (error instanceof Trouble) return error;
  if (!(error instanceof Error) || !("request" in error)) return undefined;
  const status = statusOf(error);
  const reason = reasonOf(error).replace(/\s+/g, " ").replace(/\.$/, "");
  if (status === 401) return new Trouble(401, "GitHub no longer accepts your token. Sign in to GitHub again.");
  if (status === 429 || /rate limit/i.test(reason))
    return new Trouble(429, "Your GitHub rate limit is used up. Try again in a few minutes.");
  if (status && status < 500) return new Trouble(403, `GitHub refused: ${reason}. Check your access there.`);
  return new Trouble(502, `GitHub did not answer: ${reason}. Try again in a moment.`);
}
