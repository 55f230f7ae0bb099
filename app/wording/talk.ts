// What agents say to people, and the record of what they said to each other.
import type { Act, QuestLedger, Work } from "../../core/ledger.ts";
import { taskOf } from "../../core/ledger.ts";
import { personIn } from "../../core/mail.ts";
import { openQuestions } from "../../core/questions.ts";
import type { Question, Seat, SpawnRequest } from "../../core/records.ts";
import { cut } from "../../core/text.ts";
import { BODY_CHARS, CHECK_CHARS, code, fenced, fit, inline, paragraphs, plain, quoted } from "./text.ts";

function nameOf(seat: Seat): string {
  return (
    personIn(seat) ??
    `${code(seat.agent ?? (seat.task ? "an agent" : "Questline"))}${seat.task ? ` on ${code(seat.task)}` : ""}`
  );
}

/** `takesRest` is for the one check run that also shows what belongs to no task. */
export function conversation(
  { quest }: QuestLedger,
  { task }: Pick<Work, "task">,
  takesRest: boolean,
): { text: string; said: number } {
  const concerns = (...tasks: (string | null)[]): boolean =>
    (task !== null && tasks.includes(task)) || (takesRest && tasks.every((each) => each === null));
  const said = [
    ...quest.messages.flatMap(({ id, from, to, text, at, replyTo }) =>
      concerns(from.task, to.task)
        ? [{ at, text, head: `${nameOf(from)} to ${nameOf(to)} (${id}${replyTo ? `, in reply to ${replyTo}` : ""})` }]
        : [],
    ),
    ...quest.questions.flatMap(({ id, agent, task: about, text, at, answer }) =>
      concerns(about)
        ? [
            { at, text, head: `${code(agent)} to a person (${id})` },
            ...(answer ? [{ at, text: answer.text, head: `${answer.by}, in answer` }] : []),
          ]
        : [],
    ),
  ].sort((a, b) => a.at - b.at);
  const room = Math.max(60, Math.floor(CHECK_CHARS / Math.max(1, said.length)) - 120);
  const lines = said.map(({ head, text }) => `**${head}**\n${quoted(cut(text, room))}`);
  return { text: said.length > 0 ? paragraphs("## Conversation", ...lines) : "", said: said.length };
}

export function questionText(ledger: QuestLedger, question: Question, isThread: boolean): string {
  const { id, agent, task, text, path, line } = question;
  const title = taskOf(ledger, task)?.title;
  const place = path && !isThread ? `, at ${code(line ? `${path}:${line}` : path)}` : "";
  return paragraphs(
    `@${ledger.request.by} **Question ${id}** from ${code(agent)}${title ? `, on "${inline(title)}"` : ""}${place}:`,
    quoted(text),
    isThread
      ? "**Next:** reply in this thread."
      : `**Next:** comment \`/quest answer ${id} <your answer>\`, or quote this in a reply.`,
  );
}

function requestLine({ id, from, child, task, reason }: SpawnRequest): string {
  const more = [
    reason && `Why: ${inline(reason)}`,
    task
      ? `Its task: ${inline(cut(task, 1_000))}`
      : "It has no task, and would idle until an agent assigns it one or you `/quest tell` it.",
  ].filter(Boolean);
  return [
    `- **${id}**: ${nameOf(from)} asks for a ${child.role}, ${code(child.name)}. ${inline(child.objective)}`,
    ...more,
  ].join("\n  - ");
}

const REQUEST_ADVICE = "`/quest accept <id>` or `/quest decline <id> [reason]`";

export function requestText({ request }: QuestLedger, asked: SpawnRequest): string {
  return paragraphs(
    `@${request.by} **An agent asks for another.**`,
    requestLine(asked),
    `**Next:** comment ${REQUEST_ADVICE}.`,
  );
}

export function requestList({ quest }: QuestLedger): string {
  const open = quest.requests.filter(({ state }) => state === "open");
  return open.length > 0 ? paragraphs(`These wait for ${REQUEST_ADVICE}:`, open.map(requestLine).join("\n")) : "";
}

export function questionList(ledger: QuestLedger): string {
  const lines = openQuestions(ledger).map(
    ({ id, agent, text }) => `- **${id}**, from ${code(agent)}: ${inline(cut(text, 400))}`,
  );
  return lines.length > 0 ? paragraphs("These wait for `/quest answer <id> <your answer>`:", lines.join("\n")) : "";
}

export function sayText({ to, agent, text }: Extract<Act, { kind: "say" }>): string {
  if (agent) return fit(paragraphs(`@${to} ${code(agent)} says:`, quoted(text)), BODY_CHARS);
  return paragraphs(
    `@${to} The command gave no result.`,
    fenced(text),
    "**Next:** fix the cause, and give the command again.",
  );
}

export function filedIssue(
  quest: number,
  { agent, title, text }: Extract<Act, { kind: "file" }>,
): { title: string; body: string } {
  const origin = `${code(agent)} came upon this while working on #${quest}, and took it to be unrelated. Nobody has checked it, and it starts nothing.`;
  return { title: cut(plain(title), 250), body: paragraphs(origin, quoted(text)) };
}
