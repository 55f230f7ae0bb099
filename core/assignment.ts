// Everything that a worker needs for its job's current work.
import { accountsOf, allowanceOf, leftOf } from "./budget.ts";
import { directoriesOf } from "./companions.ts";
import type { Context } from "./facts.ts";
import { lastReview } from "./gate.ts";
import { type Assigned, isQuest, type Job, type Ledger, taskOf, type Work } from "./ledger.ts";
import { letterOf } from "./mail.ts";
import type { Assignment, Duty, Feedback } from "./messages.ts";
import { mergeBaseOf } from "./next-work.ts";
import type { Errand, Setback } from "./records.ts";
import { roleNamed } from "./roles.ts";
import { timeLeft } from "./schedule.ts";
import { agentNamed, forAssignment, teamOf } from "./staff.ts";
import { steerClear } from "./target-limits.ts";
import { isWaiting, type Task } from "./task.ts";
import { type Agent, agentName } from "./team.ts";
import { cut, tail } from "./text.ts";
import { assignmentKindOf, toolsOf } from "./tool-calls.ts";

/** All earlier summaries together stay within this, however many tasks there are. */
const EARLIER_CHARS = 48_000;
const OBJECTIVE_CHARS = 1_000;

export function dutyOf(ledger: Ledger, job: Job, context: Context): Duty | null {
  const work = job.assignment;
  if (!work) return null;
  const { rules } = context;
  const { id, commit, parent, onto } = work;
  const kind = assignmentKindOf(work);
  const secrets = [...new Set(rules.agents.flatMap((agent) => agent.secrets))];
  const task = taskOf(ledger, work.task);
  const base = task?.merges?.base.commit ?? (isQuest(ledger) ? mergeBaseOf(ledger) : undefined);
  const common = { id, commit, parent, base, secrets, rules: { commit: rules.commit, config: rules.config } };
  if (!kind) return onto ? { ...common, kind: "merge", onto: onto.commit } : { ...common, kind: "verify" };

  const agent = agentNamed(ledger, rules, work.agent);
  if (!agent) return null;
  const { quest } = ledger;
  const errand = ledger.errands.find((each) => each.id === work.errand);
  const { title, body } = errand?.request ?? ledger.request;
  const tasks = quest?.tasks ?? [];
  // Whoever wrote the issue must not shape the gate's review.
  const settings = kind === "security" ? undefined : quest?.settings;
  const directories = settings && isQuest(ledger) ? directoriesOf(ledger, context) : [];
  const setback = work.kind === kind ? (task ?? ledger).setback : null;
  const last = kind === "security" ? lastReview(ledger, work.required ?? "", context) : undefined;
  const mayDelegate = agent.permissions.can_assign_tasks && (kind === "plan" || tasks.length > 0);
  return {
    ...common,
    kind,
    agent: forAssignment(agent, kind, ledger, rules),
    capabilities: [...(settings?.capabilities ?? []), ...(directories.length > 0 ? ["directories"] : [])],
    directories,
    team: (mayDelegate ? teamOf(ledger, rules) : []).map(({ name, role, objective, editsFiles, paths }) => ({
      name,
      role,
      objective: cut(objective, OBJECTIVE_CHARS),
      editsFiles,
      paths,
    })),
    tools: toolsOf(ledger, work, agent),
    knowledge: { ...rules.knowledge, task: settings?.knowledge ?? "" },
    skills: rules.skills.filter(({ name }) => agent.skills.includes(name)),
    mcpServers: Object.fromEntries(
      Object.entries(rules.config.mcp_servers).filter(([, { agents }]) => isAmong(agent, agents)),
    ),
    mayWriteWorkflows: rules.mayWriteWorkflows,
    request: { number: ledger.number, title, body },
    task: taskFor(work, task, errand, context),
    inbox: quest?.messages.filter(({ readBy }) => readBy === id).map(letterOf),
    answers: quest?.questions.flatMap(({ text, answer }) =>
      answer ? [{ question: text, answer: answer.text, by: answer.by }] : [],
    ),
    reportsTo: quest?.spawned.find(({ name }) => name === agent.name)?.by,
    authorVendors: kind === "security" ? quest?.vendors : undefined,
    allowance: allowanceOf(ledger, id, context),
    timeLeftMs: Math.max(
      0,
      Math.min(timeLeft(job, context), 60_000 * leftOf(accountsOf(ledger, context), "runner_minutes")),
    ),
    notes: kind === "implement" ? (task?.notes ?? undefined) : undefined,
    ...anotherTry(setback, steerClear(ledger, agent, context)),
    unfinished: kind === "plan" && tasks.length > 0 ? unfinishedFor(ledger, work) : undefined,
    waiting: tasks
      .filter(isWaiting)
      .map((other) => ({ id: other.id, title: other.title, agent: other.agent ?? other.role })),
    earlier: summariesFor(task, tasks),
    round: task?.round ?? (kind === "plan" ? (setback?.restarts ?? 0) + 1 : Math.max(1, quest?.securityRound ?? 1)),
    feedback: feedbackFor(ledger, work, context),
    since: last?.mergeBase === parent && last.head !== commit ? last.head : undefined,
    submitted:
      kind === "review" && task
        ? {
            summary: task.summary ?? "",
            verified: task.verified,
            inherited: quest?.inherited?.filter(({ command }) => task.inherited?.includes(command)),
            weakened: task.weakened,
          }
        : undefined,
  };
}

function taskFor(
  { kind }: Work,
  task: Task | undefined,
  errand: Errand | undefined,
  { rules }: Context,
): Assignment["task"] {
  const report = { paths: [], acceptance: [], reportOnly: true };
  if (kind === "inbox") {
    const description =
      "You were woken for the messages in your inbox. Act on them with your tools, and answer each that wants a reply with msg_reply. Your edits are not kept: if files have to change, create a task.";
    return { id: "inbox", title: "Read your inbox", description, ...report };
  }
  if (errand) {
    const prompt = rules.commands.find(({ name }) => name === errand.command)?.prompt ?? "";
    const added = errand.text ? `\n\n${errand.by} added:\n${errand.text}` : "";
    return { id: "command", title: `/quest ${errand.command}`, description: prompt + added, ...report };
  }
  if (!task) return undefined;
  const { id, title, description, paths, acceptance, reportOnly, conflict } = task;
  return { id, title, description, paths, acceptance, reportOnly, conflicts: conflict?.paths };
}

function anotherTry(
  setback: Setback | null,
  { avoid, delayMs = 0 }: Pick<Assignment, "avoid" | "delayMs">,
): Pick<Assignment, "avoid" | "delayMs" | "restart" | "lastFailure"> {
  if (!setback) return { avoid, delayMs };
  const { failure, detail, restarts } = setback;
  const restart = failure === "crash" ? "crash" : failure === "no_result" ? "reminder" : "fresh";
  const backoff = failure === "crash" ? Math.min(250 * 2 ** (restarts - 1), 30_000) : 0;
  return { avoid, delayMs: Math.max(delayMs, backoff), restart, lastFailure: detail || undefined };
}

/** A spawned agent gets nothing by its name or role: its maker chose both. */
function isAmong({ name, role, origin }: Agent, words: string[]): boolean {
  return origin !== "spawned" && words.some((word) => agentName(word) === name || roleNamed(word) === role);
}

/** The tasks that it builds on get as much room as all the others together, and short summaries leave theirs. */
function summariesFor(task: Task | undefined, tasks: Task[]): Assignment["earlier"] {
  const done = tasks.filter(({ state }) => state === "done").sort((a, b) => (a.landed ?? 0) - (b.landed ?? 0));
  const { near = [], far = [] } = Object.groupBy(done, ({ id }) => (task?.dependsOn.includes(id) ? "near" : "far"));
  const texts = new Map<Task, string>();
  let room = EARLIER_CHARS;
  for (const [group, reserve] of [
    [near, far.length > 0 ? room / 2 : 0],
    [far, 0],
  ] as const) {
    const bySize = group.toSorted((a, b) => (a.summary?.length ?? 0) - (b.summary?.length ?? 0));
    for (const [index, each] of bySize.entries()) {
      const text = cut(each.summary ?? "", Math.floor((room - reserve) / (group.length - index)));
      texts.set(each, text);
      room -= text.length;
    }
  }
  return done.map((each) => ({ id: each.id, title: each.title, summary: texts.get(each) ?? "" }));
}

function unfinishedFor(ledger: Ledger, { covers = [] }: Assigned): Assignment["unfinished"] {
  const tasks = covers.flatMap((id) => taskOf(ledger, id) ?? []);
  const failed = tasks.filter(({ stop }) => stop).length;
  return tasks.map((task) => {
    const { id, title, description, role, agent, paths, acceptance, stop, feedback, proposedBy } = task;
    const planned = { id, title, description, role, paths, acceptance, depends_on: task.dependsOn };
    const entry = {
      ...planned,
      agent: agent ?? undefined,
      repository: task.repository ?? undefined,
      report_only: task.reportOnly,
    };
    if (task.state === "proposed") return { ...entry, state: "proposed", why: `Proposed by ${proposedBy?.agent}.` };
    if (!stop) return { ...entry, state: task.from ? "running" : "waiting" };
    const said = [task.summary, feedback?.text, ...(feedback?.findings ?? []).map(({ message }) => message)];
    const why = [`Stopped (${stop.reason}).`, ...said, task.setback?.detail].filter(Boolean).join("\n");
    return { ...entry, state: "failed", why: tail(why, Math.floor(EARLIER_CHARS / 2 / failed)) };
  });
}

function feedbackFor(ledger: Ledger, { kind, task, required }: Work, context: Context): Feedback | undefined {
  if (kind === "security") {
    const last = lastReview(ledger, required ?? "", context);
    const isOpen = last && (!last.approved || last.findings.length > 0);
    return isOpen ? { from: "security", text: last.summary, findings: last.findings } : undefined;
  }
  const asked = ledger.quest?.feedback;
  if (kind === "plan") return asked ? { from: "person", text: asked.text, findings: [] } : undefined;
  const feedback = taskOf(ledger, task)?.feedback ?? undefined;
  // A reviewer has no use for the output of a `verify` that has since passed.
  return kind === "review" && (feedback?.from === "verify" || feedback?.from === "hub") ? undefined : feedback;
}
