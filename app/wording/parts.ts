// Pieces that several of the hub's texts share.
import type { Problem } from "../../core/facts.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import type { Feedback } from "../../core/messages.ts";
import { taskRef } from "../../core/names.ts";
import { latestWork } from "../../core/transitions.ts";
import type { Finding } from "../../core/verdict.ts";
import { code, fenced, inline, paragraphs, quoted } from "./text.ts";

export function short(commit: string): string {
  return commit.slice(0, 7);
}

export function findingList(findings: Finding[]): string {
  return findings
    .map(({ severity, path, line, message }) => {
      const place = path ? ` ${code(line ? `${path}:${line}` : path)}` : "";
      return `- **${severity}**${place}: ${inline(message)}`;
    })
    .join("\n");
}

export function feedbackText({ from, text, findings }: Feedback): string {
  if (from === "verify") return paragraphs("Verification failed:", fenced(text));
  if (from === "hub") return quoted(text);
  const who = from === "reviewer" ? "The reviewer" : "Security";
  return paragraphs(`${who} asked for changes:`, quoted(text), findingList(findings));
}

export function problemList(problems: Problem[]): string {
  return problems
    .map(({ file, line, message }) => `- ${code(`${file}:${line}`)} (line ${line}): ${inline(message)}`)
    .join("\n");
}

/** Where the work is while it is on no branch. */
export function workLink(ledger: QuestLedger, url: string): string | undefined {
  const { quest } = ledger;
  const work = latestWork(quest);
  if (!work) return undefined;
  const link = `[See the work so far](${url}/compare/${quest.start.commit}...${work.commit})`;
  const task = quest.tasks.findLast((candidate) => candidate.work?.commit === work.commit);
  return task ? `${link}, or fetch it: \`git fetch origin ${taskRef(ledger, task)}\`` : `${link}.`;
}
