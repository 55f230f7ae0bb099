// Works out what a quest needs next, and from whom.
import type { Context } from "./facts.ts";
import { type Candidate, verdictOn } from "./gate.ts";
import { isQuest, type Ledger, type QuestLedger, type Review, type Stop, type Task, type Work } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { DEFAULT_ROLE } from "./roles.ts";
import { agentNamed, approverFor, forAssignment, reviewerFor, teamOf } from "./staff.ts";
import { type Agent, agentsCalled, agentsOf } from "./team.ts";
import { cut, oneLine } from "./text.ts";
import { end, freeTaskId, halt, intend, intends, isUnfinished, newTask, protectedPaths } from "./transitions.ts";

type Vacancy = Omit<Extract<Stop, { reason: "nobody" }>, "reason">;

/** The commit that the gate's approvers are to judge, once there is one. */
export function candidateOf({ quest, pull, wanted }: Ledger): Candidate | null {
  if (!quest) return pull && pull.head === wanted ? { head: pull.head, mergeBase: pull.mergeBase } : null;
  if (!quest.planned || quest.tasks.some(isUnfinished)) return null;
  return { head: quest.head.commit, mergeBase: pull?.mergeBase ?? quest.start.commit };
}

/** Null when no agent is needed now. The quest may then have stopped, ended or gained an intent. */
export function nextWork(ledger: Ledger, context: Context): Work | null {
  const candidate = candidateOf(ledger);
  if (!candidate) return isQuest(ledger) ? taskWork(ledger, context) : null;
  if (isQuest(ledger) && ledger.quest.head.tree === ledger.quest.start.tree && !ledger.pull) {
    end(ledger, ledger.quest.tasks.some(({ reportOnly }) => reportOnly) ? "reported" : "unchanged", context);
    return null;
  }
  const verdict = verdictOn(ledger, candidate, context);
  if (verdict.state === "pending") {
    const { required } = verdict;
    const work = {
      kind: "security",
      task: null,
      required,
      commit: candidate.head,
      parent: candidate.mergeBase,
    } as const;
    return staffed(
      ledger,
      work,
      approverFor(ledger, context.rules, required) ?? { why: "approver", name: required },
      context,
    );
  }
  if (!isQuest(ledger)) return null;
  if (verdict.state === "approved") deliver(ledger, context);
  else if (ledger.quest.securityRound < context.rules.config.max_rounds) return repair(ledger, verdict.review, context);
  else halt(ledger, { reason: "findings", dispute: null }, context);
  return null;
}

/** Stops the quest rather than give work to an agent with other bounds than the one that was meant. */
function staffed(ledger: Ledger, work: Omit<Work, "agent">, agent: Agent | Vacancy, context: Context): Work | null {
  if ("role" in agent && forAssignment(agent, work.kind, ledger, context.rules).targets.length > 0) {
    return { ...work, agent: agent.name };
  }
  halt(ledger, { reason: "nobody", ...("role" in agent ? { why: "targets", name: agent.name } : agent) }, context);
  return null;
}

function taskWork(ledger: QuestLedger, context: Context): Work | null {
  const { quest } = ledger;
  const { rules } = context;
  if (!quest.planned) return firstWork(ledger, context);
  const unfinished = quest.tasks.filter(isUnfinished);
  const ready = unfinished.filter(({ dependsOn }) => !unfinished.some(({ id }) => dependsOn.includes(id)));
  // A task that has begun keeps its turn, since its work is built on the quest's head as it is.
  const task = ready.find(({ from }) => from) ?? ready.find(({ proposal }) => !proposal) ?? ready[0];
  if (!task) return null;
  if (task.proposal) {
    if (!intends(ledger, "skill")) intend(ledger, { kind: "skill", task: task.id }, context);
    return null;
  }
  const from = task.from ?? quest.head;
  const kind = task.state === "review" ? "review" : "implement";
  const work = staffed(
    ledger,
    { kind, task: task.id, required: null, commit: (task.work ?? from).commit, parent: from.commit },
    agentFor(task),
    context,
  );
  if (work) task.from = from;
  return work;

  function agentFor({ state, agent: name, reportOnly }: Task): Agent | Vacancy {
    if (state === "review") return reviewerFor(teamOf(ledger, rules), name) ?? { why: "reviewer", name };
    const agent = agentNamed(ledger, rules, name);
    if (!agent) return { why: "unknown", name };
    return agent.editsFiles || reportOnly ? agent : { why: "edits", name };
  }
}

/** The plan, unless the label gave the whole issue to one agent. */
function firstWork(ledger: QuestLedger, context: Context): Work | null {
  const { quest, request } = ledger;
  const { agents } = context.rules;
  const { commit } = quest.head;
  const word = quest.label.agent;
  const [agent] = word === null ? agentsOf(agents, "lead") : agentsCalled(agents, word);
  if (word === null || !agent) {
    const plan = { kind: "plan", task: null, required: null, commit, parent: commit } as const;
    return staffed(ledger, plan, agent ?? { why: "unknown", name: word ?? "lead" }, context);
  }
  const title = cut(request.title, LIMITS.titleChars);
  const description = "Do all that the request asks.";
  quest.tasks.push(newTask({ id: "issue", title, description, agent: agent.name, reportOnly: !agent.editsFiles }));
  quest.planned = true;
  return taskWork(ledger, context);
}

function repair(ledger: QuestLedger, { summary, findings }: Review, context: Context): Work | null {
  const { quest } = ledger;
  quest.securityRound++;
  // Work that is all one agent's goes back to it, within its own bounds.
  const [author, another] = quest.authors;
  const fallback = agentsOf(context.rules.agents, DEFAULT_ROLE)[0]?.name ?? DEFAULT_ROLE;
  quest.tasks.push(
    newTask({
      id: freeTaskId(quest, "security"),
      title: "Fix what the security review found",
      description: "The security review asked for changes. Fix its findings, and change nothing else.",
      agent: author && !another ? author : fallback,
      acceptance: (findings.length > 0 ? findings.map(({ message }) => message) : [summary])
        .slice(0, LIMITS.criteria)
        .map((text) => cut(`Fixed: ${oneLine(text)}`, 1_000)),
      repairs: findings,
      feedback: { from: "security", text: summary, findings },
    }),
  );
  return taskWork(ledger, context);
}

function deliver(ledger: QuestLedger, context: Context): void {
  const { quest } = ledger;
  const { commit } = quest.head;
  if (intends(ledger, "deliver") || (ledger.pull && quest.delivered === commit)) return;
  if (quest.allowed !== commit && protectedPaths(quest).length > 0) halt(ledger, { reason: "protected" }, context);
  else intend(ledger, { kind: "deliver", commit }, context);
}
