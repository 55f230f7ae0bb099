// What work waits for when no person is needed.
import type { PullLife } from "../../core/facts.ts";
import type { Limit } from "../../core/records.ts";
import { endOf } from "../../core/target-limits.ts";
import type { Explanation } from "./stops.ts";
import { code, paragraphs } from "./text.ts";

export function limitList(limits: Limit[]): string {
  const lines = limits.map((limit) => {
    const time = new Date(endOf(limit)).toISOString().slice(0, 19).replace("T", " ");
    return `- ${code(limit.key)}: ${limit.resetAt ? "resets at" : "gave no reset time; the next try is at"} ${time} UTC`;
  });
  return lines.join("\n");
}

export function explainLimits(limits: Limit[]): Explanation {
  const advice =
    "No runner waits, and the work goes on by itself. If you add a key or a target, `/quest retry` tries at once.";
  return { headline: "Waiting for a rate limit to end", details: paragraphs(limitList(limits), advice) };
}

/** For `merge: auto`. */
export function mergeWait({ ci, isCiExpected, isClear }: PullLife, failsOnBase: boolean): string {
  if (failsOnBase && ci === "none" && !isCiExpected)
    return "It does not merge by itself: `verify` fails, as it does on the base branch, and there is no CI.";
  const forCi = { none: isCiExpected && "CI to start", running: "CI to finish", failed: "CI to pass", passed: false };
  const forPeople = "GitHub to clear it: no draft, no request for changes, and every branch rule met";
  const awaited = [forCi[ci], !isClear && forPeople].filter(Boolean);
  return `It merges by itself${awaited.length > 0 ? `, and waits for ${awaited.join(", and for ")}` : ""}.`;
}
