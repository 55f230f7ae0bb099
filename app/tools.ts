// Answers an agent's tool call: from memory where nothing is stored, and otherwise through a pass.
import { boardOf } from "../core/board.ts";
import { type Assigned, isQuest, type Ledger } from "../core/ledger.ts";
import { LIMITS } from "../core/limits.ts";
import { replyTo, unreadFor } from "../core/mail.ts";
import { Refusal, type ToolCall, type ToolReply } from "../core/messages.ts";
import { type Caller, jobOf } from "../core/reports.ts";
import type { Rules } from "../core/rules.ts";
import { changesQuest, closingTool, rule } from "../core/tool-calls.ts";
import { TOOL_ARGUMENTS } from "../core/tools.ts";
import { underWay } from "../core/transitions.ts";
import type { Desk, Office } from "./desk.ts";
import type { Repository } from "./repository.ts";

/** A worker's assignment, once its ticket has been checked. */
export interface Standing {
  watch: Office;
  repository: Repository;
  subject: Desk;
  ledger: Ledger;
  rules: Rules;
  work: Assigned;
}

type Answer = ToolReply | { pending: true };

export async function callTool(standing: Standing, caller: Caller, call: ToolCall): Promise<Answer> {
  const { watch, repository, subject, ledger, rules, work } = standing;
  const { name, id, arguments: input } = call;
  const isRepeat = jobOf(ledger, caller).lastCall?.id === id;
  if (changesQuest(name)) return await throughPass(standing, caller, call);

  const ruling = rule(
    ledger,
    work,
    name,
    input,
    repository.context(ledger.number, { rules, neighbours: subject.neighbours }),
  );
  if ("problems" in ruling) return { ok: false, reason: ruling.problems.join("\n") };
  // It is only checked. The worker sends it again with `finish`, when the agent has stopped.
  if (name === closingTool(work)) return { ok: true, result: { accepted: true } };

  let result: object = {};
  if (name === "task_update") {
    const { note } = TOOL_ARGUMENTS[name].parse(input);
    if (!subject.pulse.update(work.id, id, note)) {
      return { ok: false, reason: `That is more than ${LIMITS.updatesAMinute} updates a minute. Carry on working.` };
    }
    subject.views.report(work, { assignment: work.id, note });
    result = { accepted: true };
  } else if (name === "board_read") {
    const quests = watch.quests.flatMap((each) =>
      isQuest(each.ledger) ? [boardOf(each.ledger, each.pulse.notes, Date.now())] : [],
    );
    result = { you: { quest: ledger.number, agent: work.agent, task: work.task }, quests };
  } else if (name === "inbox_read" && !isRepeat) {
    const { wait = 0 } = TOOL_ARGUMENTS[name].parse(input ?? {});
    const deadline = subject.pulse.deadlineOf(work.id, id, 1000 * wait);
    const isReady = await hold(standing, (now) => unreadFor(now, work).length > 0, deadline);
    if (!isReady && Date.now() < deadline) return { pending: true };
    result = { inbox: [] };
  }
  if (!isRepeat && unreadFor(subject.ledger ?? ledger, work).length === 0) return { ok: true, result };
  const stored = await throughPass(standing, caller, call);
  return "result" in stored ? { ok: true, result: { ...result, ...(stored.result as object) } } : stored;
}

async function throughPass(standing: Standing, { attempt, holder }: Caller, call: ToolCall): Promise<Answer> {
  try {
    for (;;) {
      const { ledger } = await standing.subject.report({ kind: "tool", attempt, holder, call });
      const { asking, lastCall } = jobOf(ledger, { attempt, holder });
      const waits = asking?.call === call.id ? asking : undefined;
      const { ends, ...result } = (waits ?? lastCall)?.result ?? {};
      if (!waits || waits.result) return { ok: true, result, ...(ends === true && { ends }) };
      const isReady = await hold(standing, (now) => replyTo(now, waits.message) !== undefined, waits.until);
      if (!isReady && Date.now() < waits.until) return { pending: true };
    }
  } catch (error) {
    if (error instanceof Refusal && error.kind === "invalid") return { ok: false, reason: error.message };
    throw error;
  }
}

/** Also ends when the assignment does, so that a cancel is heard at once. */
async function hold(
  { subject, repository, work }: Standing,
  test: (ledger: Ledger) => boolean,
  until: number,
): Promise<boolean> {
  const isOver = (ledger: Ledger): boolean => !underWay(ledger).some(({ id }) => id === work.id);
  return await subject.until(
    (ledger) => test(ledger) || isOver(ledger),
    Math.min(until, Date.now() + repository.services.timing.hold),
  );
}
