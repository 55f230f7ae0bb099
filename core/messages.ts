// What the hub and the worker say to each other. The hub trusts none of it, so what a worker sends has a schema.
import type { PlannedTask } from "./plan.ts";
import * as z from "zod";
import type { Config, McpServer } from "./config.ts";
import { type Handout, Omission } from "./discussion.ts";
import { parseJson } from "./json.ts";
import { LIMITS } from "./limits.ts";
import { explain, Sha } from "./schema.ts";
import type { Agent, AssignmentKind, Skill } from "./team.ts";
import { cut, oneLine, tail } from "./text.ts";
import type { ToolName } from "./tools.ts";
import { Finding } from "./verdict.ts";

export const PROTOCOL = 1;

const brief = (max: number): z.ZodString => z.string().overwrite((text) => cut(oneLine(text.toWellFormed()), max));
const ending = z.string().overwrite((text) => tail(text.toWellFormed(), LIMITS.outputChars));

/** Why the work has come back to an agent. */
export const Feedback = z.object({
  from: z.enum(["hub", "verify", "reviewer", "security", "merge", "person", "ci"]),
  text: z.string(),
  findings: z.array(Finding),
});
export type Feedback = z.infer<typeof Feedback>;

export interface Assignment {
  /** Unique within the quest. Every later message names it. */
  id: number;
  kind: AssignmentKind;
  /** With the task's layer applied to its `targets`. */
  agent: Agent;
  /** A target that lacks one of these does not qualify. */
  capabilities: string[];
  /** Who can be given a task; empty unless this agent may assign one. */
  team: Pick<Agent, "name" | "role" | "objective" | "editsFiles" | "paths">[];
  /** The hub's tools that this agent may call. */
  tools: ToolName[];
  /** Each is empty when there is none. The task's comes from the issue, so it is untrusted. */
  knowledge: { organisation: string; repository: string; task: string };
  skills: Skill[];
  mcpServers: Record<string, McpServer>;
  /** Every secret that any agent of the team is given. Their values must not leave the job. */
  secrets: string[];
  /** When false, a change to a workflow is set aside for a person. */
  mayWriteWorkflows: boolean;
  /** The config, and the default-branch commit that it came from. `{repo}` is a checkout of that commit. */
  rules: { commit: string; config: Config };
  /** The approved, visible text; for the review of a person's pull request, its title and body. */
  request: { number: number; title: string; body: string };
  /** What else the label approved. A gate review gets none of it. */
  discussion?: Handout;
  /** The work tree starts as this commit. */
  commit: string;
  /** A change is measured against this commit, and a review reads the diff from it to `commit`. */
  parent: string;
  /** Where the quest last met its base branch. A failure that this commit has too is not the quest's to repair. */
  base?: string;
  /** A report-only task's result is its summary. It has no checkpoint and no verification. */
  task?: {
    id: string;
    title: string;
    description: string;
    paths: string[];
    acceptance: string[];
    reportOnly: boolean;
    /** Files that a merge left in conflict. Verification fails while one of them holds a conflict marker. */
    conflicts?: string[];
  };
  /** When the lead is called back: every task that has not finished. Its new plan takes their place. */
  unfinished?: (PlannedTask & { state: "waiting" | "running" | "proposed" | "failed"; why?: string })[];
  /** The quest's other repositories, which the agent gets read-only. */
  directories?: Directory[];
  /** The tasks that have not begun, for an agent that may reassign them or add one that depends on them. */
  waiting: { id: string; title: string; agent: string }[];
  /** Summaries of the tasks that are done. */
  earlier: { id: string; title: string; summary: string }[];
  round: number;
  /** For a reviewer or security, what they asked for last time. */
  feedback?: Feedback;
  /** How the last try at this same assignment ended, when that was without a result. */
  lastFailure?: string;
  /**
   * Why this is another try. After a `crash` or as a `reminder`, the same conversation goes on if this job still has it.
   * After anything else a fresh one starts from the work tree and `notes`.
   */
  restart?: "crash" | "reminder" | "fresh";
  /** To wait before the agent starts; never more than a minute. */
  delayMs?: number;
  /** The progress notes of the task's last checkpoint. */
  notes?: string;
  /** Keys of the targets that are at a limit or cannot log in. */
  avoid?: string[];
  /** For a gate's re-review: the commit that was last judged, against the same `parent`. `feedback` has what is open. */
  since?: string;
  /** For a gate review: GitHub's dependency review of the change, where the repository has that. */
  dependencies?: string;
  /** For a gate review: the vendors whose models wrote the change. */
  authorVendors?: string[];
  allowance?: Allowance;
  /** After this long the agent is stopped, its work saved and `handover` reported: the job is near its time limit. */
  timeLeftMs?: number;
  /** Messages that waited for this agent. Later ones come with tool results, under `inbox`. */
  inbox?: Letter[];
  /** What people have answered in this quest. */
  answers?: { question: string; answer: string; by: string }[];
  /** For a spawned agent: the lead to tell when it is done or blocked. */
  reportsTo?: string;
  /** For a task review: what the author said, and the `verify` commands that passed. */
  submitted?: { summary: string; verified: string[]; inherited?: Inherited[]; weakened?: Weakened[] };
}

export interface Letter {
  id: string;
  /** An agent's name, `person:LOGIN`, or `questline`. */
  from: string;
  text: string;
  /** Its sender waits for `msg_reply`. */
  wantsReply: boolean;
  inReplyTo?: string;
}

/** What one assignment may use in all, before the key proxy stops it. */
export interface Allowance {
  tokens: number;
  costUsd: number;
}

/** Of one assignment so far. A cost that is not known is null, never zero. */
export const Usage = z.object({ tokens: z.int().min(0), costUsd: z.number().min(0).nullable() });
export type Usage = z.infer<typeof Usage>;
/** With the model, so that a run that never reports its end still counts against it. */
export type UsageSoFar = Usage & { model?: string };

/** The worker's choice of a target. */
export const Chosen = z.object({
  /** Names the CLI, provider and model, the same way in every job. Absent when none could run. */
  key: brief(200).optional(),
  vendor: brief(50).optional(),
  /** The keys of all that could have run this assignment under `fallback`, `avoid` or not, in order. */
  usable: z.array(brief(200)).max(200),
  /** A line for each of the others. */
  passedOver: z.array(brief(300)).overwrite((lines) => lines.slice(0, 20)),
});
export type Chosen = z.infer<typeof Chosen>;

export interface Directory {
  /** `owner/name`. */
  repository: string;
  commit: string;
  /** Whether a plan may give it a task. */
  takesTasks: boolean;
  /** Reads this one repository and can do nothing else. It stays outside the sandbox. */
  token?: string;
}

/**
 * Work that needs no agent. `merge` applies the change from `parent` to `commit` on top of `onto`, and `verify` runs the
 * config's commands on `commit`.
 */
export type Chore = Pick<Assignment, "id" | "rules" | "secrets" | "commit" | "parent" | "base"> &
  ({ kind: "merge"; onto: string } | { kind: "verify" });

export type Duty = Assignment | Chore;

/** Every protocol keeps these fields, so that a hub can tell any worker which of them to upgrade. */
export const Claim = z.object({
  protocol: z.number(),
  attempt: z.string().regex(/^[1-9]\d{0,9}-[0-9a-z]{1,32}$/),
  nonce: z.string().min(16).max(200),
});
export type Claim = z.infer<typeof Claim>;

/** What runs an assignment, and what it has used. */
const Running = z.object({
  assignment: z.number(),
  cli: brief(100).optional(),
  model: brief(100).optional(),
  chosen: Chosen.optional(),
  usage: Usage.optional(),
  /** Model, context use and usage limits, or what the config's `status_line` printed. */
  status: brief(LIMITS.activityChars).optional(),
});

/** Also the heartbeat. */
export const Progress = Running.extend({
  step: brief(LIMITS.activityChars),
  activity: z.array(brief(LIMITS.activityChars)).overwrite((lines) => lines.slice(-LIMITS.activityLines)),
});
export type Progress = z.infer<typeof Progress>;

/** `id` is new for each call and the same for each try of it, so that a repeat is not acted on twice. */
export const ToolCall = z.object({
  assignment: z.number(),
  id: z.string().min(1).max(100),
  name: z.string().max(100),
  arguments: z.unknown(),
});
export type ToolCall = z.infer<typeof ToolCall>;
/** `ends` follows a question to a person: the agent is stopped as after a closing call, and the outcome is `asked`. */
export type ToolReply = { ok: true; result: unknown; ends?: true } | { ok: false; reason: string };

const FilePath = z.string().min(1).max(4096);
export const ChangedFile = z.union([
  z.object({ path: FilePath, deleted: z.literal(true) }),
  z.object({ path: FilePath, mode: z.enum(["100644", "100755", "120000"]), content: z.string() }),
]);
export type ChangedFile = z.infer<typeof ChangedFile>;

/** The whole work tree, as its difference from the assignment's `parent`. Contents are base64. */
export const Checkpoint = z.object({
  assignment: z.number(),
  /** Counts the job's checkpoints, so that one that comes late undoes nothing. */
  serial: z.int().positive().optional(),
  tree: Sha,
  files: z.array(ChangedFile).max(LIMITS.changeFiles),
  leftOut: z.array(z.object({ path: brief(300), reason: brief(300) })).overwrite((list) => list.slice(0, 20)),
  /** Plain text that any CLI can go on from. It stays in the ledger, and is no part of the change. */
  notes: z
    .string()
    .overwrite((text) => tail(text.toWellFormed(), LIMITS.textChars))
    .optional(),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/** Another target may do what this one could not. */
export const TargetFailure = z.enum(["rate_limit", "auth", "not_installed"]);

export function isTargetFailure(failure: Failure): failure is z.infer<typeof TargetFailure> {
  return TargetFailure.safeParse(failure).success;
}

export const FAILURES = [
  "no_result",
  "crash",
  "timeout",
  "hang",
  "context",
  "rate_limit",
  /** Every usable target is in `avoid`, so no agent ran. */
  "limited",
  "auth",
  "not_installed",
  "budget",
  "handover",
  "no_target",
  "no_secret",
  "setup",
  "sandbox",
  "worker",
] as const;
export type Failure = (typeof FAILURES)[number];

/** A test that a change deletes, switches off or asks less of. */
export const Weakened = z.object({ path: brief(300), how: brief(300) });
export type Weakened = z.infer<typeof Weakened>;

/** The merged tree, as its difference from `onto`. A file in conflict holds git's markers. */
export const Merge = Checkpoint.pick({ tree: true, files: true }).extend({
  conflicts: z.array(FilePath).overwrite((paths) => paths.slice(0, 100)),
});
export type Merge = z.infer<typeof Merge>;

/** A `verify` command that fails, and in the same way on the base branch. */
export const Inherited = z.object({
  command: brief(500),
  output: z.string().overwrite((text) => tail(text.toWellFormed(), 2_000)),
});
export type Inherited = z.infer<typeof Inherited>;

export const Verification = z.object({
  /** The tree that the commands ran on. The hub accepts the result only for the tree that it committed. */
  tree: Sha,
  passed: z.array(brief(500)).max(100),
  failed: z.object({ command: brief(500), output: ending }).optional(),
  inherited: z.array(Inherited).max(100).optional(),
  weakened: z
    .array(Weakened)
    .overwrite((list) => list.slice(0, 30))
    .optional(),
});
export type Verification = z.infer<typeof Verification>;

export const Finish = Running.extend({
  /** What the worker was given. Any writer can edit the ledger's record of that, so a gate's verdict counts only if they agree. */
  about: z.object({ kind: z.string(), agent: z.string(), commit: Sha, parent: Sha }).optional(),
  /** What the agent could not be given of the discussion. */
  unfetched: z.array(Omission).max(LIMITS.attachments).optional(),
  /** How often the agent ran, when a diff was reviewed in parts. */
  runs: z.int().min(1).max(10_000).optional(),
  outcome: z.union([
    /** `result` holds the arguments of the closing tool call. An implementation comes with its verification. */
    z.object({
      failure: z.enum(FAILURES),
      detail: ending,
      /** When a limit ends, in milliseconds since the epoch; only if the provider or the CLI said so. */
      resetAt: z.number().optional(),
    }),
    z.object({ asked: z.literal(true) }),
    z.object({ merge: Merge }),
    z.object({ result: z.unknown(), verification: Verification.optional() }),
  ]),
});
export type Finish = z.infer<typeof Finish>;

/** The hub as a worker sees it. Every call is safe to repeat, and throws `Refusal` once the job has no say. */
export interface Hub {
  claim(attempt: string): Promise<Duty | null>;
  /** Other jobs spend the same budget, so the answer has the allowance as it is now. */
  progress(progress: Progress): Promise<{ allowance?: Allowance } | void>;
  /** `ask` and `inbox_read` can take ten minutes. Over HTTP the hub answers `{pending: true}`, and the call is repeated. */
  callTool(call: ToolCall): Promise<ToolReply>;
  /** A job that has been told to stop may still send one, so that a cancel or a pause loses nothing. */
  checkpoint(checkpoint: Checkpoint): Promise<void>;
  /** Resolves to this job's next assignment, or to null when it should exit. */
  finish(finish: Finish): Promise<Duty | null>;
}

/**
 * - `stale`: the attempt is claimed by another job, or is over. The job exits quietly.
 * - `denied`: the token or ticket is not acceptable, or the two sides cannot work together.
 * - `invalid`: this message is wrong. Repeating it will not help, but the job may go on.
 */
export type RefusalKind = "stale" | "denied" | "invalid";

export class Refusal extends Error {
  readonly kind: RefusalKind;

  constructor(kind: RefusalKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

/** Throws a `Refusal` that says what is wrong with it. */
export function readMessage<Message>(text: string, schema: z.ZodType<Message>): Message {
  let json: unknown;
  try {
    json = parseJson(text);
  } catch (error) {
    const why = error instanceof RangeError ? `is too large. ${error.message}` : "is not JSON.";
    throw new Refusal("invalid", `The message ${why}`);
  }
  const parsed = schema.safeParse(json);
  if (!parsed.success) throw new Refusal("invalid", explain(parsed.error).join("\n"));
  return parsed.data;
}
