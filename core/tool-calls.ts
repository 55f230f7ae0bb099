// What each agent may ask of the hub. Every call is checked against the default branch's rules as they are now.
import { assign, create, propose } from "./delegation.ts";
import type { Context } from "./facts.ts";
import { acquire, release } from "./leases.ts";
import { type Assigned, isQuest, type Ledger, taskOf, type Work } from "./ledger.ts";
import { judgePlan } from "./planning.ts";
import { hasAsked } from "./questions.ts";
import { accept, type Author, type Grant, lacks, refuse, type Ruling } from "./ruling.ts";
import { explain } from "./schema.ts";
import { request, spawn, stop } from "./spawning.ts";
import { agentNamed, judgesOf } from "./staff.ts";
import { ask, reply, send } from "./talk.ts";
import { type Agent, type AssignmentKind } from "./team.ts";
import { CLOSING_TOOL, type Input, TOOL_ARGUMENTS, type ToolName } from "./tools.ts";

interface Tool<Name extends ToolName> {
  needs?: Grant;
  /** Whether it has any use in this work; by default, in all of a quest's. */
  fits?: (work: Work, agent: Agent) => boolean;
  /** Absent for a tool that changes nothing stored, and so needs no quest. */
  judge?: (author: Author, input: Input<Name>) => Ruling;
}

const closes =
  (name: ToolName): ((work: Work) => boolean) =>
  (work) =>
    closingTool(work) === name;
/** While planning, tasks go in the plan. */
const isPastPlanning = ({ kind }: Work): boolean => kind !== "plan";
const edits = ({ kind }: Work, { editsFiles }: Agent): boolean => kind === "implement" && editsFiles;

const TOOLS: { [Name in ToolName]: Tool<Name> } = {
  plan_submit: { fits: closes("plan_submit"), needs: "can_create_tasks", judge: judgePlan },
  task_complete: { fits: closes("task_complete") },
  verdict_submit: { fits: closes("verdict_submit") },
  task_update: {},
  board_read: {},
  task_create: { fits: isPastPlanning, needs: "can_create_tasks", judge: create },
  task_assign: { fits: isPastPlanning, needs: "can_assign_tasks", judge: assign },
  agents_spawn: { needs: "can_create_agents", judge: spawn },
  agents_stop: { needs: "can_create_agents", judge: stop },
  agents_request_spawn: { fits: (_, { permissions }) => !permissions.can_create_agents, judge: request },
  skill_propose: { needs: "can_manage_own_skills", judge: propose },
  msg_send: { judge: send },
  msg_reply: { judge: reply },
  inbox_read: { judge: () => accept(() => ({ inbox: [] })) },
  ask: { judge: ask },
  lease_acquire: { fits: edits, judge: acquire },
  lease_release: { fits: edits, judge: release },
};

/** What a worker takes it for; undefined for a chore. */
export function assignmentKindOf({ kind }: Work): AssignmentKind | undefined {
  if (kind === "merge" || kind === "verify") return undefined;
  return kind === "inbox" || kind === "errand" ? "implement" : kind;
}

export function closingTool(work: Work): ToolName | undefined {
  const kind = assignmentKindOf(work);
  return kind && CLOSING_TOOL[kind];
}

function isTool(name: string): name is ToolName {
  return Object.hasOwn(TOOLS, name);
}

/** A closing call is only checked when it is made, and takes effect with `finish`. */
export function changesQuest(name: string): boolean {
  return isTool(name) && name !== "plan_submit" && name !== "inbox_read" && TOOLS[name].judge !== undefined;
}

function fits(name: ToolName, ledger: Ledger, work: Work, agent: Agent): boolean {
  const { fits: isUseful, judge } = TOOLS[name];
  return (!judge || (isQuest(ledger) && work.kind !== "errand")) && (isUseful?.(work, agent) ?? true);
}

/** The closing tool comes first. */
export function toolsOf(ledger: Ledger, work: Work, agent: Agent): ToolName[] {
  const isGranted = ({ needs }: Pick<Tool<ToolName>, "needs">): boolean => !needs || agent.permissions[needs];
  return Object.keys(TOOLS)
    .filter(isTool)
    .filter((name) => fits(name, ledger, work, agent) && (name === closingTool(work) || isGranted(TOOLS[name])));
}

export function rule(ledger: Ledger, work: Assigned, name: string, input: unknown, context: Context): Ruling {
  const agent = agentNamed(ledger, context.rules, work.agent);
  if (!agent) return refuse(work.agent ? `The team no longer has the agent ${work.agent}.` : "A chore has no tools.");
  if (hasAsked(ledger, work)) return refuse("You have asked a question, and that ends this run. Stop now.");
  const needs = isTool(name) ? TOOLS[name].needs : undefined;
  if (needs && !agent.permissions[needs] && (name !== "plan_submit" || work.kind === "plan"))
    return refuse(lacks(agent, needs));
  if (!isTool(name) || !fits(name, ledger, work, agent)) {
    return refuse(
      `This ${assignmentKindOf(work)} assignment may not call "${name}". End it with ${closingTool(work)}.`,
    );
  }
  const parsed = TOOL_ARGUMENTS[name].safeParse(input ?? {});
  if (!parsed.success) return refuse(...explain(parsed.error));
  if (name === "verdict_submit") return verdict(ledger, work, agent, parsed.data as Input<typeof name>, context);
  const { judge } = TOOLS[name] as Tool<ToolName>;
  return judge && isQuest(ledger) ? judge({ ledger, work, agent, context }, parsed.data) : accept();
}

function verdict(
  ledger: Ledger,
  work: Work,
  agent: Agent,
  { evidence = [] }: Input<"verdict_submit">,
  { rules }: Context,
): Ruling {
  if (work.kind === "security") {
    if (!agent.permissions.can_approve) return refuse(lacks(agent, "can_approve"));
    if (ledger.quest?.authors.includes(agent.name))
      return refuse(`${agent.name} wrote part of this change, and cannot judge it.`);
    const isMeant = judgesOf(ledger, rules, work.required ?? "").includes(agent);
    return isMeant ? accept() : refuse(`${agent.name} cannot speak for ${work.required}.`);
  }
  const criteria = taskOf(ledger, work.task)?.acceptance.length ?? 0;
  if (criteria === 0 || evidence.length === 0 || evidence.length === criteria) return accept();
  return refuse(
    `evidence: give one entry for each of the ${criteria} acceptance criteria, in their order, not ${evidence.length}.`,
  );
}
