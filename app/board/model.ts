// What the board shows. The pages, the terminal, Markdown and JSON all print these. Every string is plain text.
import type { Measure } from "../../core/config.ts";
import type { Spend } from "../../core/records.ts";
import type { Permissions } from "../../core/roles.ts";

export type { Measure, Spend };

export type QuestState = "needs_you" | "working" | "in_review" | "paused" | "finished";

export interface Need {
  kind: "question" | "plan" | "request" | "recovery";
  /** Of a question or a request. */
  id?: string;
  agent?: string;
  text: string;
}

export interface Acting {
  agent: string;
  kind: string;
  task: string | null;
}

export interface QuestRow {
  repository: string;
  number: number;
  url: string;
  title: string;
  state: QuestState;
  headline: string;
  needs: Need[];
  acting: Acting[];
  tasks: { done: number; total: number };
  pull: number | null;
  spent: Spend;
  /** In milliseconds since the epoch, as all times are. */
  updatedAt: number;
}

export interface BoardView {
  /** What needs a person first, and the newest first within each state. */
  quests: QuestRow[];
  /** Of each state, with the finished quests that `quests` leaves out. */
  counts: Record<QuestState, number>;
  /** The repositories that could not be read. */
  problems: string[];
}

/** A paragraph of the hub's own explanation. */
export interface Passage {
  kind: "text" | "quote" | "item" | "output";
  parts: { text: string; isCode?: boolean; url?: string }[];
}

export interface TaskView {
  id: string;
  title: string;
  agent: string;
  state: "waiting" | "running" | "done" | "stopped" | "dropped";
  note: string;
  description: string;
  acceptance: string[];
  summary: string | null;
  /** Without those that a longer path implies. */
  after: string[];
  url: string | null;
}

export interface AttemptView {
  kind: string;
  agent: string | null;
  task: string | null;
  model: string | null;
  result: string;
  at: number;
  /** Null while it runs. */
  until: number | null;
  spent: Spend | null;
}

export interface JobView {
  id: string;
  url: string | null;
  isQueued: boolean;
  attempts: AttemptView[];
}

export interface Said {
  from: string;
  to: string;
  text: string;
  at: number;
}

export interface FindingView {
  by: string;
  severity: string;
  place: string;
  message: string;
  isOpen: boolean;
}

export const BOARD_COMMANDS = [
  "answer",
  "approve",
  "reject",
  "revise",
  "accept",
  "decline",
  "pause",
  "resume",
  "retry",
  "cancel",
] as const;
export type BoardCommand = (typeof BOARD_COMMANDS)[number];

export interface QuestView extends QuestRow {
  by: string;
  run: number;
  details: Passage[];
  canWrite: boolean;
  /** Those that make sense now. */
  commands: BoardCommand[];
  /** What an approval would be for. */
  approval: string;
  /** What the lead took an unclear request to mean. */
  assumptions: string[];
  links: { label: string; url: string }[];
  graph: TaskView[];
  agents: (Acting & { note: string | null; leases: string[] })[];
  waits: { who: string; on: string; why: string }[];
  jobs: JobView[];
  threads: Said[][];
  findings: FindingView[];
  budget: { measure: Measure; spent: number; cap: number | null }[];
}

export interface AgentCard {
  name: string;
  role: string;
  objective: string;
  source: string;
  permissions: Permissions & { edits_files: boolean };
  targets: string[];
  presence: "working" | "waiting" | "idle" | "unavailable";
  doing: { quest: number; kind: string; task: string | null }[];
  /** `queued` tasks are its own and have not begun. */
  load: { running: number; queued: number; most: number | null };
}

export interface TeamView {
  repository: string;
  canWrite: boolean;
  agents: AgentCard[];
  problems: string[];
}

export const USAGE_GROUPS = ["repository", "agent", "model", "outcome", "result"] as const;
export type UsageGroup = (typeof USAGE_GROUPS)[number];
export type UsageRow = Spend & { name: string };

export interface UsageView {
  /** The first day (UTC) that counts; null for all time. */
  since: string | null;
  total: Spend;
  /** `outcome` is how the quest ended, and `result` how each run did. */
  by: Record<UsageGroup, UsageRow[]>;
  days: UsageRow[];
  problems: string[];
}

export interface Meta {
  roles: {
    id: string;
    description: string;
    permissions: AgentCard["permissions"];
    display: { label: string; variant: string };
    template: string;
  }[];
  defaultRole: string;
  /** Each variant's colour. */
  variants: Record<string, string>;
  permissions: { id: keyof AgentCard["permissions"]; label: string }[];
}

export type Session =
  | { state: "signed_in"; login: string; canSignOut: boolean; repositories: string[] }
  | { state: "signed_out"; signInUrl: string }
  | { state: "not_set_up"; callbackUrl: string }
  | { state: "needs_key" };
