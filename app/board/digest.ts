// The little of a ledger that lists and totals need. It depends on the ledger alone, so it can be kept by the blob's SHA.
import { DEFAULT_CONFIG } from "../../core/config.ts";
import { talliesOf } from "../../core/history.ts";
import { isQuest, type Ledger, type QuestLedger } from "../../core/ledger.ts";
import { candidateOf } from "../../core/next-work.ts";
import { openQuestions } from "../../core/questions.ts";
import { type Child, NOTHING, type Tally } from "../../core/records.ts";
import type { Rules } from "../../core/rules.ts";
import { isWaiting } from "../../core/task.ts";
import { count, cut } from "../../core/text.ts";
import { liveJobs, underWay } from "../../core/transitions.ts";
import type { Scene } from "../scene.ts";
import { situation } from "../wording/status.ts";
import type { Acting, Need, QuestRow, QuestState } from "./model.ts";

/** A headline does not depend on the rules, unless they are broken, and the ledger tells that by itself. */
const SOUND_RULES: Rules = {
  config: DEFAULT_CONFIG,
  policies: [],
  agents: [],
  skills: [],
  commands: [],
  knowledge: { organisation: "", repository: "" },
  problems: [],
  blockers: [],
  commit: "",
  hasWorkflow: true,
  hasOtherWorkflows: false,
  mayWriteWorkflows: true,
};
const BROKEN_RULES = "The config or the workflow needs a fix";
const NEED_CHARS = 300;

export type Row = Omit<QuestRow, "repository" | "url">;

export interface Digest {
  number: number;
  /** Null for the review of a person's pull request. */
  row: Row | null;
  acting: Acting[];
  /** An agent or role for each task that has not begun. */
  queued: string[];
  spawned: Omit<Child, "prompt">[];
  outcome: string;
  tallies: Tally[];
}

export function digestOf(ledger: Ledger): Digest {
  const live = ledger.ended ? undefined : ledger.quest;
  const row = isQuest(ledger) ? rowOf(ledger) : null;
  return {
    number: ledger.number,
    row: row && { ...row, needs: row.needs.map((need) => ({ ...need, text: cut(need.text, NEED_CHARS) })) },
    acting: actingIn(ledger),
    queued: live?.plan === "accepted" ? live.tasks.filter(isWaiting).map(({ agent, role }) => agent ?? role) : [],
    spawned: live?.spawned.flatMap(({ prompt: _prompt, ...child }) => (child.isStopped ? [] : [child])) ?? [],
    outcome: ledger.quest ? (ledger.ended ?? "open") : ledger.pull ? "gate review" : "team command",
    tallies: talliesOf(ledger),
  };
}

/** Stands in for a ledger that cannot be read, so that its quest does not just vanish. */
export function damagedDigest(number: number, reason: string): Digest {
  const headline = "The ledger cannot be read";
  const row: Row = {
    number,
    title: `Issue ${number}`,
    state: "needs_you",
    headline,
    needs: [{ kind: "recovery", text: cut(`${headline}. ${reason}`, NEED_CHARS) }],
    acting: [],
    tasks: { done: 0, total: 0 },
    pull: null,
    spent: NOTHING,
    updatedAt: 0,
  };
  return { number, row, acting: [], queued: [], spawned: [], outcome: "open", tallies: [] };
}

/** What the hub's own wording needs, as far as the ledger knows it. */
export function sceneFrom(ledger: QuestLedger, url = "", rules = SOUND_RULES): Scene {
  const rateLimits = ledger.limits.filter(({ failure }) => failure === "rate_limit");
  const unknown = { neighbours: [], labels: [], editedSinceLabel: false, isQueued: false, life: undefined };
  return { ledger, url, rules, rateLimits, ...unknown };
}

export function rowOf(ledger: QuestLedger): Row {
  const { number, request, quest, stop, pull, spent, attempts, jobs } = ledger;
  const said = stop?.reason === "config" ? BROKEN_RULES : situation(sceneFrom(ledger)).headline;
  const needs = ledger.ended ? [] : needsOf(ledger, said);
  // A quest that could never start has no stop, only the label that calls a person.
  const isUnstarted = needs.length === 0 && quest.isFlagged && !ledger.ended;
  if (isUnstarted) needs.push({ kind: "recovery", text: BROKEN_RULES });
  const tasks = quest.tasks.filter(({ state }) => state !== "dropped");
  const times = [
    quest.label.at,
    quest.calledAt,
    attempts?.at(-1)?.until,
    ...jobs.map((job) => job.claimedAt ?? job.at),
  ];
  return {
    number,
    title: request.title,
    state: stateOf(ledger, needs),
    headline: isUnstarted ? BROKEN_RULES : said,
    needs,
    acting: actingIn(ledger),
    tasks: { done: tasks.filter(({ state }) => state === "done").length, total: tasks.length },
    pull: pull?.number ?? null,
    spent,
    updatedAt: Math.max(...times.map((time) => time ?? 0)),
  };
}

function stateOf(ledger: QuestLedger, needs: Need[]): QuestState {
  if (ledger.ended) return "finished";
  if (ledger.quest.pausedBy) return "paused";
  if (needs.length > 0) return "needs_you";
  const isDelivered = ledger.pull?.open && candidateOf(ledger)?.head === ledger.quest.described;
  return isDelivered && liveJobs(ledger).length === 0 ? "in_review" : "working";
}

function needsOf(ledger: QuestLedger, headline: string): Need[] {
  const { quest, stop } = ledger;
  const needs = openQuestions(ledger).map(({ id, agent, text }): Need => ({ kind: "question", id, agent, text }));
  if (stop?.reason === "plan") {
    const tasks = quest.tasks.filter(({ state }) => state === "todo" || state === "proposed");
    needs.push({ kind: "plan", text: `${count(tasks.length, "task")}: ${tasks.map(({ title }) => title).join("; ")}` });
  }
  for (const { id, from, child, reason, task } of quest.requests.filter(({ state }) => state === "open")) {
    const text = [
      `A new ${child.role}, ${child.name}: ${child.objective}`,
      reason && `Why: ${reason}`,
      task && `Its task: ${task}`,
    ];
    needs.push({ kind: "request", id, agent: from.agent ?? undefined, text: text.filter(Boolean).join("\n") });
  }
  if (stop && stop.reason !== "plan") needs.push({ kind: "recovery", text: headline });
  // The other tasks go on meanwhile, and the lead has the first try at one that is out of rounds.
  for (const task of stop ? [] : quest.tasks) {
    if (task.stop && !("forLead" in task.stop && task.stop.forLead))
      needs.push({ kind: "recovery", text: `The task "${task.title}" has stopped` });
  }
  return needs;
}

function actingIn(ledger: Ledger): Acting[] {
  return underWay(ledger).flatMap(({ agent, kind, task }) => (agent ? [{ agent, kind, task }] : []));
}
