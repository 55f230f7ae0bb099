// Inboxes: who a message is for, when it counts as read, and whom it wakes.
import type { Assigned, Job, Ledger, QuestLedger, Work } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import type { Letter } from "./messages.ts";
import type { Message, Seat } from "./records.ts";

const WAKE_WINDOW = 10 * 60_000;

export function seatOf({ agent, task }: Work): Seat {
  return { agent, task };
}

export function personIn({ agent }: Seat): string | undefined {
  return agent?.startsWith("person:") ? agent.slice("person:".length) : undefined;
}

/** Whether this work is the turn of the agent that a message is for. */
export function isFor({ to, from, replyTo }: Pick<Message, "to" | "from" | "replyTo">, work: Work): boolean {
  // The gate's judge hears only answers to its own questions, and an errand is no part of the quest.
  if (!work.agent || work.kind === "errand" || (work.kind === "security" && !replyTo)) return false;
  if (!to.agent) return work.kind === "implement" && work.task === to.task;
  const isSender = work.agent === from.agent && work.task === from.task && work.kind !== "inbox";
  return work.agent === to.agent && (work.kind === "inbox" || !to.task || work.task === to.task) && !isSender;
}

export function post(
  { quest }: QuestLedger,
  given: Pick<Message, "from" | "to" | "text" | "at"> & Partial<Message>,
): Message {
  const blank = { isAsk: false, replyTo: null, on: null, readBy: null, wokeAt: null };
  const message = { id: `m${quest.messages.length + 1}`, ...blank, ...given };
  quest.messages.push(message);
  return message;
}

export function unreadFor({ quest, jobs }: Ledger, work: Assigned): Message[] {
  const shown = jobs.find(({ assignment }) => assignment?.id === work.id)?.journal?.mail;
  return (quest?.messages ?? []).slice(0, shown).filter((message) => isUnreadBy(message, work));
}

export function isUnreadBy(message: Message, work: Work): boolean {
  return message.readBy === null && !personIn(message.to) && isFor(message, work);
}

/** The asks that ended their runs, until the agent that was asked has replied or had its turn. */
export function openAsks(ledger: Ledger): Message[] {
  const isDue = ({ readBy, wokeAt }: Message): boolean =>
    readBy === null ? wokeAt === null : ledger.jobs.some(({ assignment }) => assignment?.id === readBy);
  return (ledger.quest?.messages ?? []).filter((each) => each.ended && isDue(each) && !replyTo(ledger, each.id));
}

export function letterOf({ id, from, text, isAsk, replyTo }: Message): Letter {
  return {
    id,
    from: from.agent ?? "questline",
    text,
    wantsReply: isAsk || Boolean(personIn(from)),
    inReplyTo: replyTo ?? undefined,
  };
}

export function takeInbox(ledger: Ledger, work: Assigned, now: number): Letter[] {
  const messages = unreadFor(ledger, work);
  for (const message of messages) {
    message.readBy = work.id;
    if (work.kind === "inbox") message.wokeAt ??= now;
  }
  return messages.map(letterOf);
}

/** An assignment that ended without a result may not have acted on what it was shown. */
export function unread({ quest }: Ledger, work: Assigned, mayWakeAgain: boolean): void {
  const answered = new Set(quest?.messages.map(({ replyTo }) => replyTo));
  for (const message of quest?.messages ?? []) {
    if (message.readBy !== work.id || answered.has(message.id)) continue;
    message.readBy = null;
    if (mayWakeAgain && work.kind === "inbox") message.wokeAt = null;
  }
}

/** Unread, and for an agent that has not been woken for them. */
export function undelivered({ quest }: Ledger): Message[] {
  return (quest?.messages ?? []).filter(
    ({ readBy, wokeAt, to }) => readBy === null && wokeAt === null && to.agent && !personIn(to),
  );
}

/** When this agent may next be woken. */
export function nextWake({ quest }: QuestLedger, agent: string, now: number): number {
  const times = quest.messages.flatMap(({ to, wokeAt, readBy }) =>
    to.agent === agent && wokeAt !== null && wokeAt > now - WAKE_WINDOW ? [[readBy ?? wokeAt, wokeAt] as const] : [],
  );
  const wakes = [...new Map(times).values()].sort((a, b) => b - a);
  return (wakes[LIMITS.wakesInTenMinutes - 1] ?? -Infinity) + WAKE_WINDOW;
}

export function replyTo({ quest }: Ledger, id: string | undefined): Message | undefined {
  return quest?.messages.find((message) => message.replyTo === id);
}

/** The question that a job's agent is waiting on now. */
export function awaitedBy(ledger: Ledger, { asking, assignment }: Job, now: number): Message | undefined {
  const waits = assignment && !asking?.result && asking;
  if (!waits || waits.until <= now || replyTo(ledger, waits.message)) return undefined;
  return ledger.quest?.messages.find(({ id }) => id === waits.message);
}
