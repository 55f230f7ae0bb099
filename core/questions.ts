// Agents' questions to people, and all else about a quest that needs a person.
import type { Command, Context } from "./facts.ts";
import { type Assigned, type Ledger, type QuestLedger, taskOf, type Work } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { openAsks, post } from "./mail.ts";
import { needsYouLabel } from "./names.ts";
import type { Question } from "./records.ts";
import { accept, type Author, refuse, type Ruling } from "./ruling.ts";
import { isUnfinished } from "./task.ts";
import { cut } from "./text.ts";
import type { Input } from "./tools.ts";
import { callPeople, intend, lift, withdraw } from "./transitions.ts";
import { visibleText } from "./visible-text.ts";

export function openQuestions(ledger: Ledger): Question[] {
  const isMoot = ({ task }: Question): boolean => {
    const about = taskOf(ledger, task);
    return about !== undefined && !isUnfinished(about);
  };
  return ledger.ended
    ? []
    : (ledger.quest?.questions ?? []).filter((question) => !question.answer && !isMoot(question));
}

function isAbout(question: Pick<Work, "kind" | "task">, { kind, task }: Pick<Work, "kind" | "task">): boolean {
  return task === null ? question.kind === kind : question.task === task;
}

export function waitsForInput(ledger: Ledger, work: Pick<Work, "kind" | "task">): boolean {
  const asks = openAsks(ledger).flatMap(({ from, ended }) => (ended ? [{ kind: ended.kind, task: from.task }] : []));
  return work.kind !== "inbox" && [...openQuestions(ledger), ...asks].some((question) => isAbout(question, work));
}

/** Whether it has asked what it cannot wait for. */
export function hasAsked({ quest }: Ledger, { id }: Assigned): boolean {
  const { questions = [], messages = [] } = quest ?? {};
  return questions.some(({ assignment }) => assignment === id) || messages.some(({ ended }) => ended?.id === id);
}

export function askPerson({ ledger, work, agent, context }: Author, input: Input<"ask">): Ruling {
  const { questions, tasks } = ledger.quest;
  const own = questions.filter((question) => isAbout(question, work));
  const most = work.kind === "plan" && tasks.length === 0 ? 1 : LIMITS.questionsEach;
  if (own.length >= most || questions.length >= LIMITS.questions) {
    return refuse(
      "People have been asked enough about this. Make the smallest sensible choice, and state it as an assumption.",
    );
  }
  return accept(() => {
    const id = `q${questions.length + 1}`;
    const { question: text, path = null, line = null } = input;
    const source = { agent: agent.name, kind: work.kind, task: work.task, assignment: work.id };
    questions.push({ id, ...source, text, path, line, at: context.now, thread: null, answer: null });
    callPeople(ledger, { kind: "ask", question: id }, context);
    return { id, ends: true, note: "Stop now. Your work is saved, and goes on when a person has answered." };
  });
}

export function mayAnswer({ maySteer, isAuthors }: Command, { rules }: Context): boolean {
  return maySteer || (isAuthors && rules.config.author_can_answer);
}

/** False if there is nothing in it. */
export function takeAnswer(
  ledger: QuestLedger,
  question: Question,
  { by, text, on }: Command,
  context: Context,
): boolean {
  const said = cut(visibleText(text), 4 * LIMITS.letterChars);
  if (!said) return false;
  question.answer = { by, text: said };
  lift(ledger, "tasks");
  // No work waits on a question from an agent's inbox, so the answer has to wake it.
  const from = { agent: `person:${by}`, task: null };
  if (question.kind === "inbox")
    post(ledger, { from, to: { agent: question.agent, task: null }, text: said, at: context.now, on });
  return true;
}

/** The open question that a comment quotes, in whole or in part. Markup and line breaks differ in a quote. */
export function questionQuoted(ledger: Ledger, quote: string): Question | undefined {
  const bare = (text: string): string => text.toLowerCase().replace(/&\w+;|[^\p{L}\p{N}]/gu, "");
  const quoted = bare(quote);
  const matches = openQuestions(ledger).filter(({ id, text }) => {
    const asked = bare(text);
    return (
      new RegExp(`question \\W?${id}\\b`, "i").test(quote) ||
      (quoted.length >= 8 && (asked.includes(quoted) || quoted.includes(asked)))
    );
  });
  return matches.length === 1 ? matches[0] : undefined;
}

export function needsPerson(ledger: QuestLedger, { rules }: Pick<Context, "rules">): boolean {
  const isAsked = openQuestions(ledger).length > 0 || ledger.quest.requests.some(({ state }) => state === "open");
  const cannotStart = !ledger.pull && (rules.blockers.length > 0 || !rules.hasWorkflow);
  return !ledger.ended && (ledger.stop !== null || isAsked || cannotStart);
}

/** Keeps the label in step and sends the one reminder. Returns when that is due. */
export function keepCalling(ledger: QuestLedger, context: Context): number | undefined {
  const { quest } = ledger;
  const isOn = needsPerson(ledger, context);
  if (isOn !== quest.isFlagged) {
    quest.isFlagged = isOn;
    if (isOn) quest.calledAt ??= context.now;
    withdraw(ledger, "flag", "remind");
    intend(ledger, { kind: "flag", label: needsYouLabel(context.rules.config.label), isOn }, context);
  }
  if (!isOn) quest.calledAt = null;
  if (quest.calledAt === null || quest.pausedBy) return undefined;
  const due = quest.calledAt + context.rules.config.remind_after_hours * 3_600_000;
  if (context.now < due) return due;
  quest.calledAt = null;
  intend(ledger, { kind: "remind" }, context);
  return undefined;
}
