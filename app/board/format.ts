// Words and numbers that the pages and the terminal share.
import type { Measure, Need, QuestRow, QuestState, Spend, UsageGroup } from "./model.ts";

export const STATES: Record<QuestState, string> = {
  needs_you: "Needs you",
  working: "Working",
  in_review: "Ready for review",
  paused: "Paused",
  finished: "Finished",
};

export const NEEDS: Record<Need["kind"], string> = {
  question: "Question",
  plan: "Plan to approve",
  request: "Spawn request",
  recovery: "Stopped",
};

export const MEASURES: Record<Measure, string> = {
  cost_usd: "Cost",
  tokens: "Tokens",
  runner_minutes: "Runner minutes",
  agent_runs: "Agent runs",
};

export const GROUPS: Record<UsageGroup, string> = {
  repository: "Repository",
  agent: "Agent",
  model: "Model",
  outcome: "Outcome",
  result: "Run result",
};

const DOING: Record<string, string> = {
  plan: "planning",
  implement: "implementing",
  review: "reviewing",
  security: "reviewing for the gate",
  merge: "merging",
  verify: "verifying",
  inbox: "answering messages",
  errand: "running a command",
};

/** Those whose names alone would not say that a run failed. */
const RESULTS = new Map([
  ["setup", "setup failed"],
  ["sandbox", "sandbox failed"],
  ["worker", "worker failed"],
  ["auth", "key refused"],
  ["context", "out of context"],
  ["budget", "out of budget"],
]);

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const DOLLARS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

export function entries<Key extends string, Value>(record: Record<Key, Value>): [Key, Value][] {
  return Object.entries(record) as [Key, Value][];
}

export function amount(measure: Measure, value: number): string {
  if (measure === "cost_usd") return DOLLARS.format(value);
  return measure === "tokens" ? COMPACT.format(value) : value.toLocaleString("en-US", { maximumFractionDigits: 1 });
}

/** A cost that leaves out runs with no known price says so. */
export function spentOn(measure: Measure, spent: Spend): string {
  const text = amount(measure, spent[measure]);
  if (measure !== "cost_usd" || spent.unpriced < 1) return text;
  return spent.cost_usd > 0 ? `${text}+` : "unknown";
}

export function doing({ kind, task }: { kind: string; task: string | null }): string {
  return `${DOING[kind] ?? kind}${task ? ` ${task}` : ""}`;
}

export function resultIn(result: string): string {
  return RESULTS.get(result) ?? result.replaceAll("_", " ");
}

export function progressOf({ tasks }: QuestRow): string {
  return tasks.total > 0 ? `${tasks.done}/${tasks.total}` : "";
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 86_400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

export function ago(time: number, now: number): string {
  return now - time < 60_000 ? "just now" : `${duration(now - time)} ago`;
}

export function unpricedNote({ unpriced, cost_usd }: Spend): string {
  const runs = unpriced === 1 ? "1 run has" : `${unpriced} runs have`;
  return unpriced > 0 ? `${runs} no known price.${cost_usd > 0 ? " A cost with + leaves such runs out." : ""}` : "";
}
