import { isRefusal, reasonOf } from "../../app/github/errors.ts";

export interface Result {
  /** `unknown` was not checked. A `warning` works, and is less safe or slower than it could be. */
  status: "ok" | "warning" | "fault" | "unknown";
  message: string;
  fix?: string;
}

export interface Finding extends Result {
  check: string;
}

export const ok = (message: string): Result => ({ status: "ok", message });
export const warning = (message: string, fix: string): Result => ({ status: "warning", message, fix });
export const fault = (message: string, fix: string): Result => ({ status: "fault", message, fix });
export const unknown = (message: string, fix?: string): Result => ({ status: "unknown", message, fix });

export function orElse(problems: (Result | false | undefined)[], fine: string): Result[] {
  const found = problems.flatMap((each) => each || []);
  return found.length > 0 ? found : [ok(fine)];
}

/** What GitHub will not show is never taken to be fine, and does not hold up the other checks. */
export async function run(check: string, look: () => Result[] | Promise<Result[]>): Promise<Finding[]> {
  try {
    return (await look()).map((result) => ({ check, ...result }));
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return [{ check, ...unknown(`GitHub refused: ${reasonOf(error)}`, "Run this with an admin's token.") }];
  }
}
