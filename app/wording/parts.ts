// Pieces that several of the hub's texts share.
import type { QuestLedger } from "../../core/ledger.ts";
import type { Feedback } from "../../core/messages.ts";
import { taskRef } from "../../core/names.ts";
import type { Problem } from "../../core/rules.ts";
import { isUnfinished } from "../../core/task.ts";
import { count } from "../../core/text.ts";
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
  if (from !== "reviewer" && from !== "security") return quoted(text);
  const who = from === "reviewer" ? "The reviewer" : "Security";
  return paragraphs(`${who} asked for changes:`, quoted(text), findingList(findings));
}

export function problemList(problems: Problem[], most = 10): string {
  const lines = problems
    .slice(0, most)
    .map(({ file, line, message }) => `- ${code(`${file}:${line}`)}: ${inline(message)}`);
  if (problems.length > most)
    lines.push(`- And ${count(problems.length - most, "more problem")}. \`questline validate\` lists them all.`);
  return lines.join("\n");
}

export function codeList(items: string[], most = 20): string {
  const more = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).map(code).join(", ") + more;
}

export function issueList(numbers: number[]): string {
  return numbers.map((number) => `#${number}`).join(", ");
}

export function fetchHint(ref: string): string {
  return `\`git fetch origin ${ref}\``;
}

/** Where the work is while it is on no branch. */
export function workLink(ledger: QuestLedger, url: string): string {
  const { quest } = ledger;
  const { work } = latestWork(ledger) ?? {};
  const holder = quest.tasks.findLast((task) => work && task.work?.commit === work.commit);
  const link = work && `[See the work so far](${url}/compare/${quest.start.commit}...${work.commit})`;
  const apart = quest.tasks.flatMap((task) =>
    isUnfinished(task) && task.work && task.from && task !== holder && !task.conflict
      ? [
          `- [${inline(task.title)}](${url}/compare/${task.from.commit}...${task.work.commit}): ${fetchHint(taskRef(ledger, task))}`,
        ]
      : [],
  );
  return paragraphs(
    link && (holder ? `${link}, or fetch it: ${fetchHint(taskRef(ledger, holder))}` : `${link}.`),
    apart.length > 0 && `Unfinished work that is kept apart:\n${apart.join("\n")}`,
  );
}
