// How a program that no adapter can read tells the worker what a CLI's own output would.
import * as z from "zod";
import type { AgentEvent, Stop } from "../../agents/adapters/adapter.ts";
import type { Failure } from "../../core/messages.ts";
import { explain } from "../../core/schema.ts";
import { cut } from "../../core/text.ts";
import { timeOf } from "./limit-headers.ts";

/** 75 and 77 are EX_TEMPFAIL and EX_NOPERM of sysexits.h. */
const EXIT_CODES: Record<number, Failure> = { 75: "rate_limit", 76: "context", 77: "auth" };
const START = /^\s{0,9}\{\s{0,9}"questline"\s{0,9}:/;

const amount = z.number().min(0).optional();
const Report = z.object({
  questline: z.strictObject({
    stop: z.enum(["rate_limit", "context", "auth"]).optional(),
    detail: z.string().optional(),
    resetAt: z
      .preprocess((given) => timeOf(given) ?? given, z.number("must be a time, or seconds to wait").min(0))
      .nullish(),
    model: z.string().optional(),
    tokens: amount,
    costUsd: amount,
    contextTokens: amount,
    contextWindow: amount,
  }),
});

/** Undefined for a line that is no report. */
export function parseSelfReport(line: string): AgentEvent[] | undefined {
  if (!START.test(line)) return undefined;
  const ignored = (why: string): AgentEvent[] => [{ type: "output", text: `Ignoring ${cut(line, 200)}: ${why}` }];
  let parsed: ReturnType<typeof Report.safeParse>;
  try {
    parsed = Report.safeParse(JSON.parse(line));
  } catch {
    return ignored("it is not one line of JSON");
  }
  if (!parsed.success) return ignored(explain(parsed.error).join("; "));
  const { stop: failure, detail, resetAt, model, ...usage } = parsed.data.questline;
  const events: AgentEvent[] = [{ type: "usage", ...usage }];
  if (model) events.push({ type: "model", model });
  if (failure) {
    const stop = {
      failure,
      detail: cut(detail ?? `The agent reported ${failure}.`, 2_000),
      ...(resetAt && { resetAt }),
    };
    events.push({ type: "stop", stop });
  }
  return events;
}

/** `stop` is what the exit would mean for any other program. */
export function withExitCode(stop: Stop, code: number | undefined): Stop {
  return { ...stop, failure: (code !== undefined && EXIT_CODES[code]) || stop.failure };
}
