import type { SecretHit } from "../../agents/prompt/gate.ts";
import { LIMITS } from "../../core/limits.ts";
import { count, cut } from "../../core/text.ts";
import { type Finding, SEVERITIES, type Verdict } from "../../core/verdict.ts";

/** For the lines around the parts' summaries. */
const RESERVED_CHARS = 300;
const LEAST_CHARS = 200;

/** One verdict from those of every part. `open` is what the last review left. */
export function combine(verdicts: Verdict[], secrets: SecretHit[], open: Finding[]): Verdict {
  const scanned = secretFindings(secrets.slice(0, LIMITS.findings), open);
  const all = distinct([...scanned, ...verdicts.flatMap(({ findings = [] }) => findings).toSorted(bySeverity)]);
  // An open finding that is left out would be taken for fixed, so among equals the new ones give way.
  const rank = (finding: Finding): number => (scanned.includes(finding) ? 0 : finding.id ? 1 : 2);
  const findings = all.toSorted((a, b) => bySeverity(a, b) || rank(a) - rank(b)).slice(0, LIMITS.findings);
  const more = all.length - findings.length + secrets.length - scanned.length;
  const ending =
    more > 0 ? `\n\nNot listed: ${count(more, "more finding")}, none more severe than those that are.` : "";
  return {
    verdict: verdicts.every(approves) ? "approve" : "request_changes",
    summary: cut(summaryOf(verdicts), LIMITS.textChars - ending.length) + ending,
    findings,
  };
}

function approves({ verdict }: Verdict): boolean {
  return verdict === "approve";
}

function bySeverity(a: Finding, b: Finding): number {
  return SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity);
}

/** The first of each: several parts may repeat an open finding, and an agent may repeat the scan's. */
function distinct(findings: Finding[]): Finding[] {
  const kept = new Map<string, Finding>();
  for (const finding of findings) {
    const key = finding.id || JSON.stringify([finding.path, finding.line, finding.severity, finding.message]);
    const first = kept.get(key);
    if (!first || bySeverity(finding, first) < 0) kept.set(key, finding);
  }
  return [...kept.values()];
}

/** A secret that was reported before keeps its id, also when its line has moved. */
function secretFindings(secrets: SecretHit[], open: Finding[]): Finding[] {
  const unclaimed = new Set(open);
  const findings = secrets.map(({ path, line, kind }): Finding => {
    const message = `The secret scan found a credential here (${kind}). Remove it, and rotate it, since history keeps it.`;
    return { path, line, severity: "high", message };
  });
  for (const mayHaveMoved of [false, true]) {
    for (const finding of findings.filter(({ id }) => !id)) {
      const earlier = [...unclaimed].find(
        ({ path, line, message }) =>
          path === finding.path && message === finding.message && (mayHaveMoved || line === finding.line),
      );
      if (earlier && unclaimed.delete(earlier)) finding.id = earlier.id;
    }
  }
  return findings;
}

/** The parts that object come first, so that a cut takes approvals. */
function summaryOf(verdicts: Verdict[]): string {
  if (verdicts.length === 1) return verdicts[0]!.summary;
  const share = Math.max(LEAST_CHARS, Math.floor((LIMITS.textChars - RESERVED_CHARS) / verdicts.length));
  const lines = verdicts
    .map((verdict, index) => ({ ...verdict, number: index + 1 }))
    .toSorted((a, b) => Number(approves(a)) - Number(approves(b)))
    .map(({ number, summary }) => cut(`Part ${number}: ${summary}`, share - 2));
  return [
    `Reviewed in ${verdicts.length} parts, of which ${verdicts.filter(approves).length} approved.`,
    ...lines,
  ].join("\n\n");
}
