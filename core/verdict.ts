import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { keyword, line, optional, prose } from "./schema.ts";

export const SEVERITIES = ["low", "medium", "high", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const Finding = z.object({
  id: optional(z.string().max(20)).describe("Only for an earlier finding that is still open: its id"),
  path: optional(z.string().max(4096)).describe("The file, from the repository's root"),
  line: optional(z.coerce.number().int().min(0)).describe("The line in the new version of the file"),
  severity: keyword(SEVERITIES),
  message: prose(2_000).describe("What is wrong, why it matters and how to fix it"),
});
export type Finding = z.infer<typeof Finding>;

export const Verdict = z.object({
  verdict: keyword(["approve", "request_changes"]),
  summary: prose(LIMITS.textChars),
  findings: optional(z.array(Finding).max(LIMITS.findings)),
  evidence: optional(z.array(line(1_000)).max(LIMITS.criteria)).describe(
    "For a task review: what shows that each acceptance criterion is met or not, one entry for each, in their order",
  ),
});
export type Verdict = z.infer<typeof Verdict>;

export function blocking(findings: Finding[], threshold: Severity): Finding[] {
  return findings.filter(({ severity }) => SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(threshold));
}
