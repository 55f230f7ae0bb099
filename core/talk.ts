// The tools with which agents talk to each other and to people.
import type { Context } from "./facts.ts";
import { type Job, type Ledger, type QuestLedger, taskOf, type Work } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { awaitedBy, isFor, personIn, post, replyTo, seatOf, takeInbox } from "./mail.ts";
import { askPerson } from "./questions.ts";
import type { Message, Seat } from "./records.ts";
import { accept, type Author, refuse, type Ruling } from "./ruling.ts";
import { namesOf, teamOf } from "./staff.ts";
import { agentsCalled } from "./team.ts";
import { cut, fold } from "./text.ts";
import type { Input } from "./tools.ts";
import { intend, underWay } from "./transitions.ts";

const ASK_SECONDS = 300;
const PEOPLE = ["human", "humans", "person", "people", "maintainer"];

/** An agent's name or role comes before a task's id. Of several that a role means, one that is at work goes first. */
export function seatCalled(ledger: QuestLedger, word: string, { rules }: Context, speaker?: Work): Seat | undefined {
  const agents = agentsCalled(teamOf(ledger, rules), word);
  const working = underWay(ledger).filter(
    (work) => work !== speaker && work.kind !== "errand" && work.kind !== "security",
  );
  const atWork = agents.map(({ name }) => working.find(({ agent }) => agent === name)).find(Boolean);
  if (atWork) return seatOf(atWork);
  if (agents[0]) return { agent: agents[0].name, task: null };
  const task = taskOf(ledger, word.replace(/^task:\s*/i, ""));
  return task && !task.repository ? { agent: task.agent, task: task.id } : undefined;
}

function addressed({ ledger, work, context }: Author, word: string): Seat | string {
  const to = seatCalled(ledger, word, context, work);
  if (!to)
    return `There is no agent, role or task "${word}". The agents are: ${namesOf(teamOf(ledger, context.rules))}.`;
  return to.agent === work.agent && (to.task ?? work.task) === work.task ? `"${word}" is you.` : to;
}

function tooMany({ ledger, work, context }: Author, isAsk: boolean): string | undefined {
  const { messages } = ledger.quest;
  if (messages.length >= LIMITS.messages)
    return `A quest has at most ${LIMITS.messages} messages. Put it in your report.`;
  const most = isAsk ? LIMITS.asksAMinute : LIMITS.messagesAMinute;
  const recent = messages.filter(
    (each) =>
      each.from.agent === work.agent &&
      each.from.task === work.task &&
      each.isAsk === isAsk &&
      each.at > context.now - 60_000,
  );
  return recent.length >= most
    ? `That is more than ${most} ${isAsk ? "questions" : "messages"} a minute. Wait.`
    : undefined;
}

export function send(author: Author, { to: word, text }: Input<"msg_send">): Ruling {
  if (PEOPLE.includes(fold(word)))
    return refuse('To reach a person, use `ask` with to: "human", or say it in your report.');
  const to = addressed(author, word);
  const problem = tooMany(author, false);
  if (typeof to === "string" || problem) return refuse(typeof to === "string" ? to : (problem ?? ""));
  const { ledger, work, context } = author;
  return accept(() => ({ id: post(ledger, { from: seatOf(work), to, text, at: context.now }).id }));
}

export function reply(author: Author, { id, text }: Input<"msg_reply">): Ruling {
  const { ledger, work, context } = author;
  const message = ledger.quest.messages.find((each) => each.id === fold(id));
  const isOwn = message && (message.readBy === work.id || isFor(message, work));
  if (!message || !isOwn) return refuse(`No message "${id}" was sent to you.`);
  if (!message.from.agent) return refuse("That message is Questline's, which reads no replies.");
  const problem = tooMany(author, false);
  return problem ? refuse(problem) : accept(() => ({ id: answer(ledger, message, work, text, context).id }));
}

export function answer(
  ledger: QuestLedger,
  message: Message,
  work: Work & { id: number },
  text: string,
  context: Context,
): Message {
  const person = personIn(message.from);
  message.readBy ??= work.id;
  if (person)
    intend(ledger, { kind: "say", on: message.on ?? ledger.number, to: person, agent: work.agent, text }, context);
  const kept = cut(text, LIMITS.letterChars);
  return post(ledger, { from: seatOf(work), to: message.from, text: kept, at: context.now, replyTo: message.id });
}

export function ask(author: Author, input: Input<"ask">): Ruling {
  if (PEOPLE.includes(fold(input.to))) return askPerson(author, input);
  const { ledger, work, context } = author;
  const to = addressed(author, input.to);
  if (typeof to === "string") return refuse(to);
  if (!to.agent) return refuse(`Task "${to.task}" has no agent yet. Leave it a message with msg_send.`);
  const problem = tooMany(author, true) ?? jam(author, to);
  if (problem) return refuse(problem);
  return accept(() => {
    const message = post(ledger, { from: seatOf(work), to, text: input.question, at: context.now, isAsk: true });
    const { id } = message;
    if (!context.isDetached)
      return { waits: { message: id, until: context.now + 1000 * (input.timeout ?? ASK_SECONDS) } };
    message.ended = { id: work.id, kind: work.kind };
    return { id, ends: true, note: "Stop now. Your work is saved, and goes on with the reply in your inbox." };
  });
}

/** Why waiting on this seat could leave agents stuck on one another. */
function jam({ ledger, work, context }: Author, to: Seat): string | undefined {
  const waits = ledger.jobs.flatMap((job) => {
    const message = awaitedBy(ledger, job, context.now);
    return message && job.assignment ? [{ asker: job.assignment, message }] : [];
  });
  if (waits.some(({ asker }) => asker.id === work.id))
    return "You are waiting on a question already. Ask one at a time.";
  if (waits.filter(({ message }) => message.to.agent === to.agent).length >= LIMITS.askersOfOne) {
    return `${LIMITS.askersOfOne} agents are waiting on ${to.agent} already. Use msg_send, or try later.`;
  }
  const before = (asked: Work, seen: number): number =>
    seen > LIMITS.askChain
      ? 0
      : Math.max(
          0,
          ...waits.filter(({ message }) => isFor(message, asked)).map(({ asker }) => 1 + before(asker, seen + 1)),
        );
  let length = 1 + before(work, 0);
  let asked: Pick<Message, "from" | "to" | "replyTo"> = { from: seatOf(work), to, replyTo: null };
  for (const _ of waits) {
    const next = waits.find(({ asker }) => isFor(asked, asker))?.message;
    if (!next) break;
    if (isFor(next, work)) return `That would be a circle: ${to.agent} is waiting on you. Answer your inbox first.`;
    asked = next;
    length++;
  }
  const most = LIMITS.askChain;
  return length > most
    ? `That would make a chain of more than ${most} agents waiting on one another. Use msg_send.`
    : undefined;
}

/** Gives a waiting `ask` its result, once there is a reply or no more time. */
export function settleAsk(ledger: Ledger, { asking, assignment }: Job, { now }: Context): void {
  const given = replyTo(ledger, asking?.message);
  if (!asking || asking.result || !assignment || (!given && now < asking.until)) return;
  if (given) given.readBy = assignment.id;
  const outcome = given
    ? { from: given.from.agent, answer: given.text }
    : { answer: null, timed_out: true, note: "No reply came in time. A late one will be in your inbox." };
  const inbox = takeInbox(ledger, assignment, now);
  asking.result = { id: asking.message, ...outcome, ...(inbox.length > 0 && { inbox }) };
}
