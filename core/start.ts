// Starts a run of a quest.
import type { Context, Facts, Part, Text } from "./facts.ts";
import { emptyLedger, isQuest, type Ledger, type Quest, type QuestLedger } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { graphProblems } from "./plan.ts";
import { NOTHING } from "./records.ts";
import { issueChanges } from "./task-issues.ts";
import { newTask, type Task } from "./task.ts";
import { cut, oneLine } from "./text.ts";
import { carryOn, intend, withdraw } from "./transitions.ts";
import { visibleCharacters, visibleText } from "./visible-text.ts";

export type Terms = Pick<Quest, "label" | "settings" | "partOf" | "leftOut" | "tasks" | "discussion">;

export function approved({ title, body }: Text): Text {
  return { title: oneLine(visibleCharacters(title)), body: visibleText(body) };
}

/** People's sub-issues as a plan. */
export function tasksOfParts(parts: Part[]): Task[] {
  const numbers = new Set(parts.map(({ number }) => number));
  const tasks = parts.map(({ number, id, blockedBy, ...text }) => {
    const { title, body } = approved(text);
    return newTask({
      id: `issue-${number}`,
      origin: "issue",
      title: cut(title, LIMITS.titleChars),
      description: cut(body || title, LIMITS.reportChars),
      dependsOn: blockedBy.filter((other) => numbers.has(other)).map((other) => `issue-${other}`),
      issue: { number, id, state: "open", blockedBy: [], edition: 1 },
    });
  });
  // GitHub refuses a cycle of links. Should one get through, the order of the list decides.
  if (graphProblems([], tasks).length === 0) return tasks;
  return tasks.map((task, index) => ({
    ...task,
    dependsOn: task.dependsOn.filter((id) => tasks.slice(0, index).some((earlier) => earlier.id === id)),
  }));
}

/** The same approved text again, from the start. */
export function startAgain(ledger: QuestLedger, facts: Facts, context: Context): QuestLedger {
  const tasks = ledger.quest.tasks
    .filter(({ origin, state }) => origin === "issue" && state !== "dropped")
    .map(({ id, origin, title, description, dependsOn, issue, heard }) =>
      newTask({ id, origin, title, description, dependsOn, issue, heard }),
    );
  return startQuest(ledger, ledger.request, { ...ledger.quest, tasks }, facts, context);
}

export function startQuest(
  previous: Ledger | null,
  request: Ledger["request"],
  { label, settings, partOf, leftOut, tasks, discussion }: Terms,
  facts: Facts,
  context: Context,
): QuestLedger {
  if (isQuest(previous)) retire(previous, context);
  // An earlier run's pull request that is still open is built on, never replaced.
  const kept = previous?.pull?.open && facts.pull && facts.branch ? { branch: facts.pull.base, ...facts.branch } : null;
  const { branch, commit, tree } = kept ?? (facts.base && "commit" in facts.base ? facts.base : facts.trunk);
  const issue = facts.subject.kind === "issue" ? facts.subject : undefined;
  const given = context.rules.config.approve_plan === "always" ? "offered" : "accepted";
  const ledger: QuestLedger = {
    ...(previous ?? emptyLedger(facts.number, request)),
    request,
    pull: kept ? (previous?.pull ?? null) : null,
    reviews: kept ? (previous?.reviews ?? []) : [],
    ended: null,
    ...(previous?.quest?.label.event !== label.event && { spent: NOTHING, raised: {} }),
    limits: [],
    quest: {
      run: (previous?.quest?.run ?? issue?.labelling?.pastRun ?? 0) + 1,
      label,
      settings,
      ...(discussion && { discussion }),
      partOf,
      lastClose: issue?.lastClose ?? null,
      pausedBy: null,
      base: branch,
      start: { commit, tree },
      head: { commit, tree },
      verified: tree,
      delivered: commit,
      described: null,
      replaces: previous?.quest?.hasPushes ? null : (previous?.quest?.delivered ?? null),
      hasPushes: Boolean(kept && (previous?.quest?.hasPushes || commit !== previous?.quest?.delivered)),
      opened: false,
      anchor: null,
      statusComment: previous?.quest?.statusComment ?? null,
      plan: tasks.length > 0 ? given : "wanted",
      feedback: null,
      replans: 0,
      tasks,
      leftOut,
      issuesRefused: false,
      rivals: previous?.quest?.rivals ?? [],
      assumptions: [],
      conclusion: null,
      spawned: [],
      requests: [],
      messages: [],
      questions: [],
      filed: previous?.quest?.filed ?? [],
      calledAt: null,
      isFlagged: previous?.quest?.isFlagged ?? false,
      vendors: kept ? (previous?.quest?.vendors ?? []) : [],
      authors: kept ? (previous?.quest?.authors ?? []) : [],
      fixes: null,
      heard: kept ? (previous?.quest?.heard ?? []) : [],
      movedAt: context.now,
      ciSeen: null,
      ciSilent: null,
      mergeTried: null,
      mergedBase: null,
      ciRounds: 0,
      verifyRound: 1,
      securityRound: 1,
      allowed: null,
      published: null,
    },
  };
  carryOn(ledger);
  if (!previous?.quest) intend(ledger, { kind: "greet" }, context);
  return ledger;
}

/** The ledger is about to forget the last run's tasks, so what is owed for them becomes an intent of its own. */
function retire(ledger: QuestLedger, context: Context): void {
  const issues = issueChanges(ledger).flatMap(({ task: { issue }, wanted }) =>
    issue && issue.state !== wanted.state ? [{ id: issue.id, reopen: wanted.state === "open" }] : [],
  );
  withdraw(ledger, "report", "delegate");
  if (issues.length > 0) intend(ledger, { kind: "retire", issues }, context);
  for (const job of ledger.jobs) job.parting = null;
}
