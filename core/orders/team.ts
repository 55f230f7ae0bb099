// The commands that speak to a quest's agents, or change the team.
import type { Ledger, QuestLedger } from "../ledger.ts";
import { LIMITS } from "../limits.ts";
import { post } from "../mail.ts";
import { openQuestions, takeAnswer } from "../questions.ts";
import { roleNamed } from "../roles.ts";
import { answerRequest } from "../spawning.ts";
import { seatCalled } from "../talk.ts";
import { agentName } from "../team.ts";
import { cut } from "../text.ts";
import { visibleText } from "../visible-text.ts";
import { firstWord, type Order, type Outcome } from "./order.ts";

export function answer(ledger: QuestLedger, { command, context }: Order): Outcome {
  const open = openQuestions(ledger);
  const [word, rest] = firstWord(command);
  // A bare number is an id only where it cannot be the answer.
  const id = /^q\d+$/.test(word) ? word : open.length > 1 && /^\d+$/.test(word) ? `q${word}` : undefined;
  const [question, another] = open.filter((each) => !id || each.id === id);
  if (open.length === 0) return "no_question";
  const isTaken =
    question && !another && takeAnswer(ledger, question, id ? { ...command, text: rest } : command, context);
  return isTaken ? ledger : "answer_usage";
}

export function tell(ledger: QuestLedger, { command, context }: Order): Outcome {
  const [word, rest] = firstWord(command);
  const to = word ? seatCalled(ledger, word, context) : undefined;
  const text = cut(visibleText(rest), 4 * LIMITS.letterChars);
  if (!to || !text) return "tell_usage";
  if (ledger.quest.messages.length >= LIMITS.messages) return "too_many";
  post(ledger, { from: { agent: `person:${command.by}`, task: null }, to, text, at: context.now, on: command.on });
  return ledger;
}

/** `accept` and `decline`. */
export function decideRequest(ledger: QuestLedger, { command, context }: Order): Outcome {
  const [word, rest] = firstWord(command);
  const request = ledger.quest.requests.find(({ id, state }) => state === "open" && [word, `r${word}`].includes(id));
  if (!request) return "request_usage";
  const verdict = { isAccepted: command.name === "accept", by: command.by, reason: visibleText(rest) };
  return answerRequest(ledger, request, verdict, context) ? ledger : "request_full";
}

/** An agent's name may have spaces in it, so the role is the last word. */
export function role(_ledger: Ledger | null, { command, context }: Order): Outcome {
  const words = (command.text.split("\n", 1)[0] ?? "").trim().split(/\s+/);
  const wanted = roleNamed(agentName(words.at(-1) ?? ""));
  if (context.rules.blockers.length > 0) return "no_rules";
  if (!wanted || words.length < 2) return "role_usage";
  const agent = context.rules.agents.find(({ name }) => name === agentName(words.slice(0, -1).join(" ")));
  if (!agent) return "role_unknown_agent";
  if (agent.origin === "organisation" || agent.source.includes(":")) return "role_elsewhere";
  return agent.role === wanted ? "role_unchanged" : { say: null, roleChange: { agent, role: wanted } };
}
