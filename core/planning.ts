// Takes a lead's plan, and decides when the lead is called back for another.
import type { Context } from "./facts.ts";
import { type QuestLedger, taskOf, type Work } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { graphProblems, type Plan, type PlannedTask } from "./plan.ts";
import { DEFAULT_ROLE } from "./roles.ts";
import { accept, type Author, type Ruling } from "./ruling.ts";
import { assigneeOf, teamOf } from "./staff.ts";
import { isPlanned, isUnfinished, newTask, refresh, type Task } from "./task.ts";
import { fold } from "./text.ts";
import { drop, interrupt, underWay } from "./transitions.ts";

/** With `approve_plan: auto`, a plan of more tasks than this waits for a person. */
const UNASKED_TASKS = 5;

const isForLead = ({ stop }: Task): boolean => stop?.reason === "rounds" && stop.forLead;

/** What a plan would take the place of; undefined when the lead is not needed. */
export function replanning(ledger: QuestLedger): Pick<Work, "covers" | "failed"> | undefined {
  const { plan, feedback, tasks } = ledger.quest;
  // An agent may have more to propose until it is done.
  const speaking = new Set(underWay(ledger).map(({ id }) => id));
  const covered = tasks.filter(
    (task) =>
      isPlanned(task) &&
      isUnfinished(task) &&
      !(task.state === "proposed" && speaking.has(task.proposedBy?.assignment ?? 0)),
  );
  const isNeeded = feedback ?? covered.some((task) => task.state === "proposed" || isForLead(task));
  if (plan === "offered" || (plan === "accepted" && !isNeeded)) return undefined;
  const ids = (list: Task[]): string[] => list.map(({ id }) => id);
  return { covers: ids(covered), failed: ids(covered.filter(({ stop }) => stop)) };
}

/** Turns what an agent wrote into tasks, and says all that is wrong with it. */
export function tasksFrom(author: Author, planned: PlannedTask[]): { tasks: Task[]; problems: string[] } {
  const { ledger, agent, context } = author;
  const team = teamOf(ledger, context.rules);
  const problems: string[] = [];
  const tasks = planned.flatMap(
    ({ id, title, description, depends_on = [], paths = [], acceptance = [], ...given }) => {
      const text = { id, title, description, dependsOn: [...new Set(depends_on)], paths, acceptance };
      const refuse = (problem: string): [] => (problems.push(`Task "${id}" ${problem}`), []);
      if (given.repository) {
        const open = context.neighbours.filter((each) => "takesTasks" in each && each.takesTasks);
        const names = open.map(({ repository }) => repository);
        const repository = names.find((name) => fold(name) === fold(given.repository ?? ""));
        if (repository && agent.permissions.can_assign_tasks) return [newTask({ ...text, paths: [], repository })];
        return refuse(
          `may not go to "${given.repository}". ${names.length > 0 ? `Use one of: ${names.join(", ")}; or leave` : "Leave"} out \`repository\`.`,
        );
      }
      const assignee = assigneeOf(team, given);
      if (typeof assignee === "string") return refuse(assignee);
      const { editsFiles, ...who } = assignee;
      if (!agent.permissions.can_assign_tasks && (who.agent ?? who.role) !== DEFAULT_ROLE) {
        return refuse(
          `names who is to do it, but ${agent.name} lacks the permission can_assign_tasks. Leave out \`agent\` and \`role\`.`,
        );
      }
      if (!editsFiles && !(given.report_only ?? paths.length === 0)) {
        return refuse(
          `is to change files, which ${who.agent ?? who.role} does not do. Choose another agent, or set report_only.`,
        );
      }
      return [newTask({ ...text, ...who, reportOnly: given.report_only ?? !editsFiles })];
    },
  );
  return { tasks, problems };
}

/** What is wrong with the quest's graph once `fresh` stands beside `others`. */
export function problemsBeside(others: Task[], fresh: PlannedTask[]): string[] {
  const kept = others.filter(({ state }) => state !== "dropped");
  const problems = graphProblems(fresh, others);
  if (kept.filter(isPlanned).length + fresh.length > LIMITS.tasks || others.length + fresh.length > LIMITS.tasksEver) {
    problems.push(`A quest has at most ${LIMITS.tasks} tasks, and ${LIMITS.tasksEver} with those that were dropped.`);
  }
  const places = [...kept, ...fresh].flatMap(({ repository }) => (repository ? [fold(repository)] : []));
  const twice = places.find((place, index) => places.indexOf(place) !== index);
  if (twice) problems.push(`${twice} has two tasks. Give it one: its own team splits that up.`);
  return problems;
}

export function judgePlan(author: Author, { tasks: submitted, assumptions, conclusion }: Plan): Ruling {
  const { ledger, work } = author;
  const { quest } = ledger;
  const covers = new Set(work.covers);
  const isReplaced = (task: Task): boolean => covers.has(task.id) && isUnfinished(task);
  // A plan may well repeat what is finished, or what was finished while the lead thought.
  const planned = submitted.filter(({ id, title }) => {
    const known = taskOf(ledger, id);
    return !known || isReplaced(known) || !(covers.has(id) || known.title === title);
  });
  const { tasks, problems } = tasksFrom(author, planned);
  problems.unshift(
    ...problemsBeside(
      quest.tasks.filter((task) => !isReplaced(task)),
      planned,
    ),
  );
  if (submitted.length === 0 && !conclusion && !quest.tasks.some(isPlanned)) {
    problems.push("tasks: a plan needs at least one task, or a conclusion that says why there is none.");
  }
  if (submitted.length > 0 && conclusion) problems.push("Give either tasks or a conclusion, not both.");
  if (problems.length > 0) return { problems: problems.slice(0, 50) };
  return accept(() => {
    Object.assign(quest, { assumptions: assumptions ?? quest.assumptions, conclusion: conclusion ?? null });
    takePlan(author, tasks, quest.tasks.filter(isReplaced));
    return { accepted: true };
  });
}

function sizeOf({ quest }: QuestLedger): number {
  return quest.tasks.filter((task) => isPlanned(task) && task.state !== "dropped" && task.state !== "proposed").length;
}

/** Whether one more task makes a plan that a maintainer wants to see. A plan that is still being made is judged whole. */
export function wouldNeedApproval(ledger: QuestLedger, { rules }: Context): boolean {
  const when = ledger.quest.plan === "wanted" ? "never" : rules.config.approve_plan;
  return when === "always" || (when === "auto" && sizeOf(ledger) === UNASKED_TASKS);
}

function takePlan({ ledger, work, context }: Author, tasks: Task[], replaced: Task[]): void {
  const { quest } = ledger;
  const size = (): number => sizeOf(ledger);
  const before = quest.plan === "accepted" ? size() : 0;
  const fresh = new Map(tasks.map((task) => [task.id, task]));
  if (replaced.some(isForLead)) quest.replans++;
  let isChanged = quest.plan === "wanted";
  for (const task of replaced) {
    const next = fresh.get(task.id);
    isChanged = (next ? revise(ledger, task, next, context) : task.state !== "proposed") || isChanged;
    if (!next) drop(ledger, task, context);
    if (task.stop?.reason === "rounds" && work.failed?.includes(task.id)) task.stop.forLead = false;
    fresh.delete(task.id);
  }
  // Tasks of a plan that was only ever offered leave no trace.
  if (quest.tasks.every(({ from, issue, companion, landed }) => !(from ?? issue ?? companion ?? landed))) {
    quest.tasks = quest.tasks.filter(
      ({ state, proposedBy }) => state !== "dropped" || proposedBy || quest.plan === "accepted",
    );
  }
  quest.tasks.push(...fresh.values());
  if (quest.feedback && quest.feedback.serial < work.id) quest.feedback = null;

  const { approve_plan: when } = context.rules.config;
  const isLarge = size() > UNASKED_TASKS && before <= UNASKED_TASKS;
  const waits = when === "always" ? isChanged || fresh.size > 0 : when === "auto" && isLarge;
  // More feedback came meanwhile, so this is not yet the plan to offer.
  if (!quest.feedback || quest.plan === "accepted") quest.plan = waits && size() > 0 ? "offered" : "accepted";
}

/** Whether the plan changes the task. If it does, a failed task gets new rounds on its work so far. */
function revise(ledger: QuestLedger, task: Task, next: Task, context: Context): boolean {
  const differs = (...keys: (keyof Task)[]): boolean =>
    keys.some((key) => JSON.stringify(task[key]) !== JSON.stringify(next[key]));
  const isMoved = differs("role", "reportOnly", "repository") || (next.agent !== null && differs("agent"));
  const isRewritten = differs("title", "description", "acceptance");
  const gains = next.dependsOn.some((id) => !task.dependsOn.includes(id));
  const isChanged = isMoved || isRewritten || gains || task.state === "proposed";
  // Reviewed work only has to land, and another repository's team has been told already.
  if (task.state === "merge" || task.companion) return false;

  if (isMoved || gains) interrupt(ledger, task, context);
  const { title, description, acceptance, paths, dependsOn, role, reportOnly, repository } = next;
  Object.assign(task, { title, description, acceptance, paths, dependsOn, role, reportOnly, repository });
  if (isMoved) task.agent = next.agent;
  if (isRewritten) task.edition++;
  if (reportOnly || repository) Object.assign(task, { work: null, conflict: null, state: "todo" });
  if (gains || (isMoved && !task.work)) Object.assign(task, task.work ? { isBehind: true } : { from: null });
  if (task.state === "proposed") task.state = "todo";
  if (isChanged && task.stop) refresh(task);
  return isChanged;
}

/** When the lead gives no plan for failed tasks, they go to a person as they are. */
export function giveUpReplanning({ quest }: QuestLedger): boolean {
  if (quest.plan !== "accepted" || quest.feedback || quest.tasks.some(({ state }) => state === "proposed"))
    return false;
  for (const { stop } of quest.tasks) if (stop?.reason === "rounds") stop.forLead = false;
  return true;
}
