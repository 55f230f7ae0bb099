// What the end of an agent's run comes to. The hub decides what follows.
import { keepsEdits } from "../agents/access.ts";
import { RULES, type Stop } from "../agents/adapters/adapter.ts";
import { cut } from "../core/text.ts";
import { CLOSING_TOOL } from "../core/tools.ts";
import type { AgentWork } from "./job.ts";
import type { Outcome } from "./outcome.ts";
import { type Ran, timeLimitAdvice } from "./run.ts";
import type { Relay } from "./tools/relay.ts";
import { isQuestion } from "./watch/notes.ts";
import type { Transcript } from "./watch/transcript.ts";

const REFUSAL_CHARS = 6_000;

interface Ending {
  ran: Ran;
  relay: Relay;
  transcript: Transcript;
  /** Where the default branch is checked out. */
  rules: string | undefined;
}

export async function outcomeOf(work: AgentWork, { ran, relay, transcript, rules }: Ending): Promise<Outcome> {
  const { job, assignment, halt, notes } = work;
  await relay.settle();
  const stop =
    halt.reason ?? withProxyTrouble(work, stopOf(work, ran) ?? transcript.classify(ran.exitCode ?? undefined));
  const isClean = stop.failure === "no_result" && ran.exitCode === 0 && !job.signal.aborted;
  if (!relay.outcome && isClean && isQuestion(notes.lastWords)) {
    job.log.say("The agent ended with a question, so it is put to a person.");
    await relay.call("ask", { to: "human", question: notes.lastWords });
    await relay.settle();
  }
  if (relay.outcome) return relay.outcome;

  // With no checkpoint to hold them, this is their only way to the next conversation.
  const carriesNotes = !keepsEdits(assignment) && ["context", "handover"].includes(stop.failure);
  const detail = [
    !["rate_limit", "auth"].includes(stop.failure) && `No \`${CLOSING_TOOL[assignment.kind]}\` call was accepted.`,
    relay.refusal && `The last tool call was refused: ${cut(relay.refusal, REFUSAL_CHARS)}`,
    ran.networkAdvice,
    stop.detail,
    carriesNotes && notes.text && `Its notes:\n${notes.text}`,
  ];
  const text = detail.filter(Boolean).join("\n");
  // People know the checkout by the name that their config gives it.
  return { ...stop, detail: rules ? text.replaceAll(rules, RULES) : text };
}

/** The endings that are the same for every CLI. */
function stopOf(work: AgentWork, { timedOut, startError }: Ran): Stop | undefined {
  if (timedOut) return { failure: "timeout", detail: `The agent ran out of time. ${timeLimitAdvice(work)}` };
  if (!startError) return undefined;
  const advice = startError.endsWith("is not executable.")
    ? "Commit it after `chmod +x`, or put its interpreter first in `argv`."
    : "Check `targets` in .github/questline.yml.";
  return { failure: "crash", detail: `${startError} ${advice}` };
}

/** The provider's answer explains an exit that the agent did not, and its time is more exact than a CLI's words. */
function withProxyTrouble({ meter: { trouble } }: AgentWork, stop: Stop): Stop {
  if (!trouble || !["crash", "no_result", trouble.failure].includes(stop.failure)) return stop;
  return { ...stop, ...trouble, detail: `${trouble.detail}\n${stop.detail}` };
}
