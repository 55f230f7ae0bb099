import type { Failure, Finish } from "../core/messages.ts";

export type Outcome = Finish["outcome"];

/** Ends an assignment with a failure that the hub can name. Any other error is reported as `worker`. */
export class AssignmentFailed extends Error {
  readonly failure: Failure;

  constructor(failure: Failure, detail: string) {
    super(detail);
    this.failure = failure;
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A connection that failed on every address has a code but no message.
  return error.message || ((error as NodeJS.ErrnoException).code ?? error.name);
}
