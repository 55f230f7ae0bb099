// What each agent may ask of the hub. Every call is checked against the default branch's rules as they are now.
import type * as z from "zod";
import type { Context } from "./facts.ts";
import { type Assigned, isQuest, type Ledger, taskOf, type Work } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { SKILLS_PATH } from "./names.ts";
import type { PlannedTask } from "./plan.ts";
import { type Author, judgePlan, problemsBeside, tasksFrom } from "./planning.ts";
import { type Permissions, ROLES } from "./roles.ts";
import type { Rules } from "./rules.ts";
import { explain } from "./schema.ts";
import { agentNamed, assigneeOf, teamOf } from "./staff.ts";
import { isWaiting, newTask } from "./task.ts";
import { type Agent, agentName, approversFor, isAssignmentKind } from "./team.ts";
import { CLOSING_TOOL, TOOL_ARGUMENTS, type ToolName } from "./tools.ts";
import { freeTaskId } from "./transitions.ts";

type Grant = Exclude<keyof Permissions, "max_subtask_depth">;

/** Why the call is refused, or what accepting it does to the ledger. */
export type Ruling = { problems: string[] } | { apply(): object };

/** The tools that change a quest while their caller works on. */
const NEEDS = {
  task_create: "can_create_tasks",
  task_assign: "can_assign_tasks",
  agents_spawn: "can_create_agents",
  skill_propose: "can_manage_own_skills",
} as const satisfies Partial<Record<ToolName, Grant>>;

export function changesQuest(name: string): name is keyof typeof NEEDS {
  return Object.hasOwn(NEEDS, name);
}

/** While planning, tasks go in the plan. A person's pull request has no quest to add to. */
function fits(name: keyof typeof NEEDS, ledger: Ledger, { kind }: Work): boolean {
  return isQuest(ledger) && !(kind === "plan" && name.startsWith("task_"));
}

export function toolsOf(ledger: Ledger, work: Work, { permissions }: Agent): ToolName[] {
  if (!isAssignmentKind(work.kind)) return [];
  const more = Object.keys(NEEDS).filter(changesQuest);
  return [CLOSING_TOOL[work.kind], ...more.filter((name) => fits(name, ledger, work) && permissions[NEEDS[name]])];
}

const refuse = (...problems: string[]): Ruling => ({ problems });
const ACCEPTED: Ruling = { apply: () => ({ accepted: true }) };
const lacks = ({ name }: Agent, grant: Grant): string => `${name} lacks the permission ${grant}.`;

export function rule(ledger: Ledger, work: Assigned, name: string, input: unknown, context: Context): Ruling {
  const { rules } = context;
  if (!isAssignmentKind(work.kind)) return refuse(`A ${work.kind} has no agent, and so no tools.`);
  const agent = agentNamed(ledger, rules, work.agent);
  if (!agent) return refuse(`The team no longer has the agent ${work.agent}.`);
  const closing = CLOSING_TOOL[work.kind];
  if (changesQuest(name) && !agent.permissions[NEEDS[name]]) return refuse(lacks(agent, NEEDS[name]));
  if (name !== closing && !(changesQuest(name) && fits(name, ledger, work))) {
    return refuse(`This ${work.kind} assignment may not call "${name}". End it with ${closing}.`);
  }
  const read = <Input>(schema: z.ZodType<Input>, judge: (input: Input) => Ruling): Ruling => {
    const parsed = schema.safeParse(input);
    return parsed.success ? judge(parsed.data) : refuse(...explain(parsed.error));
  };
  if (work.kind === "security" && name === closing)
    return read(TOOL_ARGUMENTS.verdict_submit, () => approval(ledger, work, agent, rules));
  if (!isQuest(ledger)) return refuse("There is no quest here.");

  const call = { ledger, work, agent, context };
  if (name === "plan_submit") return read(TOOL_ARGUMENTS[name], ({ tasks }) => plan(call, tasks));
  if (name === "verdict_submit")
    return read(TOOL_ARGUMENTS[name], ({ evidence = [] }) => verdict(call, evidence.length));
  if (name === "task_create") return read(TOOL_ARGUMENTS[name], (task) => create(call, task));
  if (name === "task_assign") return read(TOOL_ARGUMENTS[name], ({ task, agent: to }) => assign(call, task, to));
  if (name === "agents_spawn") return read(TOOL_ARGUMENTS[name], (child) => spawn(call, child));
  if (name === "skill_propose") return read(TOOL_ARGUMENTS[name], (skill) => propose(call, skill));
  return read(TOOL_ARGUMENTS.task_complete, () => ACCEPTED);
}

function approval({ quest }: Ledger, { required }: Work, agent: Agent, { agents }: Rules): Ruling {
  if (!agent.permissions.can_approve) return refuse(lacks(agent, "can_approve"));
  if (quest?.authors.includes(agent.name))
    return refuse(`${agent.name} wrote part of this change, and cannot judge it.`);
  return approversFor(agents, required ?? "").includes(agent)
    ? ACCEPTED
    : refuse(`${agent.name} cannot speak for ${required}.`);
}

function verdict({ ledger, work }: Author, given: number): Ruling {
  const criteria = taskOf(ledger, work.task)?.acceptance.length ?? 0;
  if (criteria === 0 || given === 0 || given === criteria) return ACCEPTED;
  return refuse(
    `evidence: give one entry for each of the ${criteria} acceptance criteria, in their order, not ${given}.`,
  );
}

function plan(author: Author, planned: PlannedTask[]): Ruling {
  const { agent } = author;
  return agent.permissions.can_create_tasks ? judgePlan(author, planned) : refuse(lacks(agent, "can_create_tasks"));
}

function create(author: Author, planned: PlannedTask): Ruling {
  const { ledger, work, agent } = author;
  const { quest } = ledger;
  const depth = (taskOf(ledger, work.task)?.depth ?? 0) + 1;
  const { max_subtask_depth: most } = agent.permissions;
  if (depth > most) {
    return refuse(
      `That would be a subtask ${depth} deep, and ${agent.name}'s max_subtask_depth is ${most}. Mention it in your report instead.`,
    );
  }
  const { tasks, problems } = tasksFrom(author, [planned]);
  problems.push(...problemsBeside(quest.tasks, [planned]));
  if (problems.length > 0) return { problems };
  // A quest that was given to one agent has no lead, but a maintainer who wants to see every plan is still asked.
  const needsLead = !quest.label.agent || author.context.rules.config.approve_plan === "always";
  const state = needsLead ? "proposed" : "todo";
  const proposedBy = { agent: agent.name, assignment: work.id };
  return {
    apply() {
      quest.tasks.push(...tasks.map((task) => ({ ...task, depth, state, proposedBy }) as const));
      return { id: planned.id, note: needsLead ? "The lead decides on it once you have finished." : "It is queued." };
    },
  };
}

function assign({ ledger, context }: Author, id: string, to: string): Ruling {
  const task = taskOf(ledger, id);
  if (!task || !isWaiting(task)) return refuse(`No task "${id}" is waiting to begin.`);
  const assignee = assigneeOf(teamOf(ledger, context.rules), { agent: to });
  if (typeof assignee === "string") return refuse(`The call ${assignee}`);
  const { agent, role, editsFiles } = assignee;
  if (!editsFiles && !task.reportOnly) return refuse(`Task "${id}" is to change files, which ${agent} does not do.`);
  return {
    apply() {
      Object.assign(task, { agent, role, stop: null });
      return { id, agent };
    },
  };
}

function spawn(
  { ledger, agent, context: { rules } }: Author,
  child: z.infer<typeof TOOL_ARGUMENTS.agents_spawn>,
): Ruling {
  const { spawned } = ledger.quest;
  const name = agentName(child.name);
  if (agent.origin === "spawned") return refuse("An agent that was spawned spawns no others.");
  if (spawned.length >= LIMITS.spawnedAgents)
    return refuse(`A quest has at most ${LIMITS.spawnedAgents} spawned agents.`);
  if (!name || typeof assigneeOf(teamOf(ledger, rules), { agent: name }) !== "string") {
    return refuse(`The name "${child.name}" is taken or has no letters. Choose another.`);
  }
  const keys = Object.keys(agent.permissions) as (keyof Permissions)[];
  const exceeds = (asked: Partial<Permissions>, key: keyof Permissions): boolean =>
    Number(asked[key] ?? 0) > Number(agent.permissions[key]);
  const excess = keys.filter((key) => exceeds(child.permissions ?? {}, key));
  if (excess.length > 0)
    return refuse(
      `Nobody grants more than they hold, and ${agent.name} does not hold this much: ${excess.join(", ")}.`,
    );

  const wanted = { ...ROLES[child.role].permissions, ...child.permissions };
  const permissions = {
    ...wanted,
    ...Object.fromEntries(keys.filter((key) => exceeds(wanted, key)).map((key) => [key, agent.permissions[key]])),
  };
  return {
    apply() {
      spawned.push({
        name,
        role: child.role,
        objective: child.objective,
        prompt: child.system_prompt ?? "",
        permissions,
        by: agent.name,
      });
      return { name, permissions };
    },
  };
}

/** The hub commits the file itself, so that an agent that edits no files can propose one too. */
function propose(
  { ledger, agent, context: { rules } }: Author,
  { name, content, reason }: z.infer<typeof TOOL_ARGUMENTS.skill_propose>,
): Ruling {
  const { quest } = ledger;
  const skill = rules.skills.find((candidate) => candidate.name === name);
  if (skill && !agent.skills.includes(name)) return refuse(`The skill "${name}" is not one of ${agent.name}'s.`);
  if (skill?.isOrganisations)
    return refuse(`The skill "${name}" is the organisation's, and is changed there. Mention it in your report.`);
  if (!skill && (!name || name !== agentName(name))) return refuse("name: use letters, digits and dashes.");
  const path = `${skill?.source ?? `${SKILLS_PATH}/${name}`}/SKILL.md`;
  // Each proposal is a new commit for the gate to judge, so there has to be an end to them.
  const earlier = quest.tasks.filter((task) => task.skill && task.agent === agent.name);
  if (earlier.length >= LIMITS.skillProposals || quest.tasks.some((task) => task.skill?.path === path)) {
    return refuse(`A quest takes one proposal for each skill, and ${LIMITS.skillProposals} from each agent.`);
  }
  return {
    apply() {
      const title = `${skill ? "Update" : "Add"} the skill ${name}`;
      const summary = skill ? reason : `${reason} It takes effect once ${agent.name}'s file lists it under \`skills\`.`;
      const task = { id: freeTaskId(quest, "skill"), title, description: reason, summary, agent: agent.name };
      quest.tasks.push(newTask({ ...task, origin: "skill", skill: { path, content: content.toWellFormed() } }));
      return { path, note: "It joins the pull request, and waits there for a maintainer's approval." };
    },
  };
}
