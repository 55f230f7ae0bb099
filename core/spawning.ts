// Agents that exist for one quest: who may start, stop and ask for them.
import { create, leadOf } from "./delegation.ts";
import type { Context } from "./facts.ts";
import type { QuestLedger } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { post, seatOf } from "./mail.ts";
import type { Child, SpawnRequest } from "./records.ts";
import { type Permissions, ROLES } from "./roles.ts";
import { accept, type Author, refuse, type Ruling } from "./ruling.ts";
import { agentNamed, assigneeOf, teamOf } from "./staff.ts";
import { send } from "./talk.ts";
import { isUnfinished, newTask } from "./task.ts";
import { agentName } from "./team.ts";
import { cut, oneLine } from "./text.ts";
import type { Input, Spawning } from "./tools.ts";
import { callPeople, cancelJobs, drop, freeTaskId, lift } from "./transitions.ts";

function obstacle(ledger: QuestLedger, { name, by }: Child, { rules }: Context): string | undefined {
  const { spawned } = ledger.quest;
  if (spawned.filter((child) => child.by === by && !child.isStopped).length >= LIMITS.spawnedAgents) {
    return `${by} has ${LIMITS.spawnedAgents} children already. Stop one first.`;
  }
  if (spawned.length >= LIMITS.spawnedEver) return `A quest spawns at most ${LIMITS.spawnedEver} agents.`;
  const isTaken =
    spawned.some((child) => child.name === name) ||
    typeof assigneeOf(teamOf(ledger, rules), { agent: name }) !== "string";
  return !name || isTaken || name === "human" || name === "questline"
    ? `The name "${name}" is taken or has no letters. Choose another.`
    : undefined;
}

/** The role's permissions, less any that the maker lacks. */
function childOf({ agent, ledger }: Author, asked: Spawning): Child {
  const wanted = { ...ROLES[asked.role].permissions, ...asked.permissions };
  const within = Object.entries(agent.permissions).map(([key, held]) => {
    const own = wanted[key as keyof Permissions];
    return [key, Number(own) > Number(held) ? held : own];
  });
  const by = ledger.quest.spawned.find(({ name }) => name === agent.name)?.by ?? agent.name;
  const { role, objective, system_prompt: prompt = "" } = asked;
  return {
    name: agentName(asked.name),
    role,
    objective,
    prompt,
    permissions: Object.fromEntries(within) as Permissions,
    by,
    isStopped: false,
  };
}

const titleOf = (task: string): string => cut(oneLine(task.split("\n", 1)[0] ?? ""), 80);

export function spawn(author: Author, asked: Spawning): Ruling {
  const { ledger, agent, context } = author;
  if (agent.origin === "spawned") return refuse("An agent that was spawned spawns no others.");
  const excess = Object.entries(asked.permissions ?? {})
    .filter(([key, value]) => Number(value) > Number(agent.permissions[key as keyof Permissions]))
    .map(([key]) => key);
  if (excess.length > 0) {
    return refuse(
      `Nobody grants more than they hold, and ${agent.name} does not hold this much: ${excess.join(", ")}.`,
    );
  }
  const child = childOf(author, asked);
  const problem = obstacle(ledger, child, context);
  if (problem) return refuse(problem);
  const { name, permissions } = child;
  const add = (to: QuestLedger): void => void to.quest.spawned.push(child);
  if (!asked.task) return accept(() => (add(ledger), { name, permissions }));

  if (!agent.permissions.can_create_tasks)
    return refuse(`${agent.name} lacks the permission can_create_tasks. Leave out \`task\`.`);
  const task = { title: titleOf(asked.task), description: asked.task, agent: name };
  // The task can be judged only with its agent on the team.
  const trial = structuredClone(ledger);
  add(trial);
  const tried = create({ ...author, ledger: trial }, task);
  if ("problems" in tried) return tried;
  return accept(() => {
    add(ledger);
    const ruling = create(author, task);
    return { name, permissions, task: "apply" in ruling ? ruling.apply().id : undefined };
  });
}

export function stop({ ledger, agent, context }: Author, { name }: Input<"agents_stop">): Ruling {
  const child = ledger.quest.spawned.find((each) => each.name === agentName(name) && !each.isStopped);
  if (child?.by !== agent.name)
    return refuse(`"${name}" is not a child of ${agent.name}, which can stop only its own.`);
  return accept(() => {
    child.isStopped = true;
    // Work that it has handed in is the quest's by now.
    const own = ledger.quest.tasks.filter(
      (task) => task.agent === child.name && isUnfinished(task) && task.state !== "merge",
    );
    for (const task of own) drop(ledger, task, context);
    cancelJobs(
      ledger,
      ledger.jobs.filter(({ assignment }) => assignment?.agent === child.name),
      context,
    );
    return { name: child.name, dropped: own.map(({ id }) => id) };
  });
}

export function request(author: Author, asked: Input<"agents_request_spawn">): Ruling {
  const { ledger, work, context } = author;
  const { requests } = ledger.quest;
  const { role, objective, task, reason = "" } = asked;
  const lead = agentNamed(ledger, context.rules, leadOf(ledger, context) ?? null);
  if (lead?.permissions.can_create_agents) {
    const text = [`Please spawn a ${role}: ${objective}`, reason && `Why: ${reason}`, task && `Its task: ${task}`];
    return send(author, { to: lead.name, text: cut(text.filter(Boolean).join("\n"), LIMITS.letterChars) });
  }
  if (requests.length >= LIMITS.spawnRequests) return refuse(`A quest makes at most ${LIMITS.spawnRequests} requests.`);
  const id = `r${requests.length + 1}`;
  const child = childOf(author, { ...asked, name: asked.name ?? `${role}-${id}` });
  const problem = obstacle(ledger, child, context);
  if (problem) return refuse(problem);
  return accept(() => {
    requests.push({ id, from: seatOf(work), child, task: task ?? null, reason, state: "open" });
    callPeople(ledger, { kind: "request", request: id }, context);
    return { id, note: "This quest has no lead, so people have been asked. Their answer will be in your inbox." };
  });
}

/** False if the agent can no longer be made. */
export function answerRequest(
  ledger: QuestLedger,
  asked: SpawnRequest,
  { isAccepted, by, reason }: { isAccepted: boolean; by: string; reason: string },
  context: Context,
): boolean {
  const { quest } = ledger;
  const { id, child, task, from } = asked;
  if (isAccepted && obstacle(ledger, child, context)) return false;
  asked.state = isAccepted ? "accepted" : "declined";
  if (isAccepted) quest.spawned.push(child);
  if (isAccepted && task) {
    const given = { title: titleOf(task), description: task, agent: child.name, role: child.role };
    quest.tasks.push(
      newTask({ id: freeTaskId(quest, "task"), ...given, depth: 1, reportOnly: !ROLES[child.role].editsFiles }),
    );
    lift(ledger, "tasks");
  }
  const text = `${by} ${asked.state} your request ${id} for ${child.name}. ${reason}`.trim();
  post(ledger, { from: { agent: null, task: null }, to: from, text: cut(text, LIMITS.letterChars), at: context.now });
  return true;
}
