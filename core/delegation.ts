// The tools with which agents add and move tasks while they work.
import type { Context } from "./facts.ts";
import { type QuestLedger, taskOf } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { SKILLS_PATH } from "./names.ts";
import { problemsBeside, tasksFrom, wouldNeedApproval } from "./planning.ts";
import { accept, type Author, refuse, type Ruling } from "./ruling.ts";
import { assigneeOf, teamOf } from "./staff.ts";
import { isWaiting, newTask } from "./task.ts";
import { agentName, agentsOf } from "./team.ts";
import type { Input } from "./tools.ts";
import { freeTaskId, intend } from "./transitions.ts";

/** A quest that was given to one agent has none. */
export function leadOf({ quest }: QuestLedger, { rules }: Context): string | undefined {
  const [lead] = quest.label.agent ? [] : agentsOf(rules.agents, "lead");
  return lead && lead.targets.length > 0 ? lead.name : undefined;
}

export function create(author: Author, { unrelated, ...given }: Input<"task_create">): Ruling {
  const { ledger, work, agent, context } = author;
  const { quest } = ledger;
  if (unrelated) return file(author, given);
  const depth = (taskOf(ledger, work.task)?.depth ?? 0) + 1;
  const { max_subtask_depth: most } = agent.permissions;
  if (depth > most) {
    return refuse(
      `That would be a subtask ${depth} deep, and ${agent.name}'s max_subtask_depth is ${most}. Mention it in your report instead.`,
    );
  }
  const planned = { ...given, id: given.id ?? freeTaskId(quest, "task") };
  const { tasks, problems } = tasksFrom(author, [planned]);
  problems.push(...problemsBeside(quest.tasks, [planned]));
  if (problems.length > 0) return { problems };
  const lead = leadOf(ledger, context);
  // What a maintainer would have to approve goes through a plan, whoever proposes it.
  const needsPlan = (lead !== undefined && lead !== agent.name) || wouldNeedApproval(ledger, context);
  const proposedBy = { agent: agent.name, assignment: work.id };
  return accept(() => {
    quest.tasks.push(
      ...tasks.map((task) => ({ ...task, depth, proposedBy, state: needsPlan ? "proposed" : "todo" }) as const),
    );
    return { id: planned.id, note: needsPlan ? "The lead decides on it once you have finished." : "It is queued." };
  });
}

function file(
  { ledger, agent, context }: Author,
  { title, description }: { title: string; description: string },
): Ruling {
  const { filed } = ledger.quest;
  if (filed.includes(title)) return accept(() => ({ note: "That is filed already." }));
  if (filed.length >= LIMITS.filedIssues) {
    return refuse(`A quest files at most ${LIMITS.filedIssues} issues. Mention it in your report instead.`);
  }
  return accept(() => {
    filed.push(title);
    intend(ledger, { kind: "file", agent: agent.name, title, text: description }, context);
    return { note: "It is filed as an issue, for people to decide on." };
  });
}

export function assign({ ledger, context }: Author, { task: id, agent: to }: Input<"task_assign">): Ruling {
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

/** The hub commits the file itself, so that an agent that edits no files can propose one too. */
export function propose(
  { ledger, agent, context: { rules } }: Author,
  { name, content, reason }: Input<"skill_propose">,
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
