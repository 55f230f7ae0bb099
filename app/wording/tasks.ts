// A task's own texts: its sub-issue, its companion's issue and its report.
import type { QuestLedger } from "../../core/ledger.ts";
import type { Task } from "../../core/task.ts";
import { cut } from "../../core/text.ts";
import { marker, taskIssueKey } from "./markers.ts";
import { BODY_CHARS, code, fenced, fit, inline, paragraphs, plain, quoted } from "./text.ts";

interface IssueText {
  title: string;
  body: string;
}

const titleOf = ({ title }: Task): string => cut(plain(title), 250) || "Task";

export function taskIssueText(ledger: QuestLedger, task: Task): IssueText {
  const label = code(`${ledger.quest.label.name}:<agent>`);
  const body = paragraphs(
    `A task of the quest #${ledger.number}. Close this issue to drop the task, or label it ${label} to give it to another agent. Editing its text changes nothing.`,
    quoted(task.description),
    task.acceptance.length > 0 && `**Done when**\n${task.acceptance.map((text) => `- ${inline(text)}`).join("\n")}`,
  );
  return { title: titleOf(task), body: `${marker(taskIssueKey(ledger, task))}\n${fit(body, BODY_CHARS)}` };
}

/** Fenced, so that the other repository's agents read it as the lead wrote it. */
export function companionText({ number }: QuestLedger, task: Task, home: string): IssueText {
  const criteria = task.acceptance.map((text) => `- ${text}`).join("\n");
  const asked = fenced(paragraphs(task.description, criteria && `Done when:\n${criteria}`));
  return {
    title: titleOf(task),
    body: paragraphs(`This is this repository's part of the quest ${home}#${number}.`, asked),
  };
}

export function reportText({ request }: QuestLedger, { title, agent, summary }: Task): string {
  const heading = `@${request.by} **${inline(title)}**: the report of ${code(agent ?? "an agent")}.`;
  return fit(paragraphs(heading, quoted(summary ?? "")), BODY_CHARS);
}
