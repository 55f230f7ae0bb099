// The stored state of one quest. Users keep these files, so a change here needs a new version and a migration.
import { TaskSettings } from "./config.ts";
import { Permissions, ROLE_NAMES } from "./roles.ts";
import * as z from "zod";
import { FAILURES, Feedback } from "./messages.ts";
import { Sha } from "./schema.ts";
import { ASSIGNMENT_KINDS } from "./team.ts";
import { Finding } from "./verdict.ts";

export const LEDGER_VERSION = 1;

const Revision = z.object({ commit: Sha, tree: Sha });
export type Revision = z.infer<typeof Revision>;

const Task = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  agent: z.string(),
  dependsOn: z.array(z.string()),
  paths: z.array(z.string()),
  acceptance: z.array(z.string()),
  /** Its result is its summary, posted on the issue. */
  reportOnly: z.boolean(),
  /** 0 in the plan; a task that an agent creates is one deeper than its own. */
  depth: z.int(),
  /** A skill that an agent proposed. The hub commits it, with no assignment. */
  proposal: z.object({ path: z.string(), content: z.string() }).nullable(),
  /** The security findings that this task exists to fix; null for a planned task. */
  repairs: z.array(Finding).nullable(),
  state: z.enum(["todo", "review", "done", "dropped"]),
  round: z.int(),
  /** The quest's head when the task began. */
  from: Revision.nullable(),
  /** The last checkpoint; null while the task has changed nothing. */
  work: Revision.nullable(),
  /** What the last checkpoint could not take as it was. */
  refused: z.array(z.object({ path: z.string(), reason: z.string() })),
  /** Workflow files in the last checkpoint that GitHub would not let the App write. */
  held: z.array(z.string()),
  /** Protected paths that the task changes, until they reach the branch. */
  protected: z.array(z.string()),
  feedback: Feedback.nullable(),
  summary: z.string().nullable(),
  verified: z.array(z.string()),
  approval: z.object({ summary: z.string(), evidence: z.array(z.string()) }).nullable(),
});
export type Task = z.infer<typeof Task>;

const Quest = z.object({
  /** Labelling the issue again starts the next run, with refs of its own. */
  run: z.int(),
  /** `agent` is the role or name after the colon of a label such as `quest:qa`. */
  label: z.object({ name: z.string(), agent: z.string().nullable(), event: z.string(), at: z.number() }),
  settings: TaskSettings,
  /** The newest `closed` event that the quest has outlived. A newer one ends it, even if the issue was reopened. */
  lastClose: z.string().nullable(),
  base: z.string(),
  start: Revision,
  /** All reviewed tasks so far. */
  head: Revision,
  /** Where `quest/<issue>` was last seen or put. */
  delivered: Sha,
  /** Where an earlier run left the branch. Only from there may it be moved backwards. */
  replaces: Sha.nullable(),
  /** Whether the branch and the anchor have been asked for. */
  opened: z.boolean(),
  /** The quest's own empty commit, which carries its check runs. */
  anchor: Sha.nullable(),
  statusComment: z.number().nullable(),
  planned: z.boolean(),
  tasks: z.array(Task),
  spawned: z.array(
    z.object({
      name: z.string(),
      role: z.enum(ROLE_NAMES),
      objective: z.string(),
      prompt: z.string(),
      permissions: Permissions,
      by: z.string(),
    }),
  ),
  /** The agents that have changed files, and so cannot approve. */
  authors: z.array(z.string()),
  securityRound: z.int(),
  /** The commit whose changes to protected paths a maintainer approved. */
  allowed: Sha.nullable(),
  published: z.object({ commit: Sha, by: z.string() }).nullable(),
});
export type Quest = z.infer<typeof Quest>;

const Work = z.object({
  kind: z.enum(ASSIGNMENT_KINDS),
  agent: z.string(),
  task: z.string().nullable(),
  /** For a gate review: the entry of `gate.require` that it answers. */
  required: z.string().nullable(),
  commit: Sha,
  parent: Sha,
});
export type Work = z.infer<typeof Work>;

const Job = z.object({
  attempt: z.string(),
  /** A security job takes nothing but security reviews, so it never runs the change's code. */
  lane: z.enum(["work", "security"]),
  state: z.enum(["requested", "running", "ended"]),
  at: z.number(),
  run: z.number().nullable(),
  /** A digest of the run and the nonce that claimed the job. */
  holder: z.string().nullable(),
  assignment: Work.extend({ id: z.int() }).nullable(),
  /** The last assignment that it finished, so that a repeated message gets the same answer. */
  finished: z.int().nullable(),
  /** Likewise for its last tool call that changed the quest. A worker makes one at a time. */
  lastCall: z.object({ id: z.string(), result: z.unknown() }).nullable(),
});
export type Job = z.infer<typeof Job>;

const Review = z.object({
  head: Sha,
  mergeBase: Sha,
  required: z.string(),
  approved: z.boolean(),
  /** An approval counts only with the hub's MAC, because any writer can push to the ledger's branch. */
  seal: z.string().nullable(),
  agent: z.string(),
  model: z.string().nullable(),
  summary: z.string(),
  findings: z.array(Finding),
  postedOn: z.number().nullable(),
});
export type Review = z.infer<typeof Review>;

const Stop = z.discriminatedUnion("reason", [
  z.object({
    reason: z.literal("failed"),
    kind: z.enum(ASSIGNMENT_KINDS),
    failure: z.enum(FAILURES),
    detail: z.string(),
  }),
  z.object({ reason: z.literal("rounds"), task: z.string() }),
  z.object({ reason: z.literal("findings"), dispute: z.string().nullable() }),
  z.object({ reason: z.literal("jobs"), lane: Job.shape.lane, run: z.number().nullable() }),
  z.object({ reason: z.literal("budget") }),
  z.object({
    reason: z.literal("nobody"),
    why: z.enum(["unknown", "edits", "targets", "reviewer", "approver"]),
    name: z.string(),
  }),
  z.object({ reason: z.literal("workflows"), task: z.string() }),
  z.object({ reason: z.literal("protected") }),
  z.object({ reason: z.literal("refused"), act: z.enum(["dispatch", "keep", "branch", "pull"]), detail: z.string() }),
  z.object({ reason: z.literal("pull_closed") }),
]);
export type Stop = z.infer<typeof Stop>;

const Act = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("greet") }),
  z.object({ kind: z.literal("open") }),
  z.object({ kind: z.literal("dispatch"), attempt: z.string() }),
  z.object({ kind: z.literal("cancel"), attempt: z.string() }),
  z.object({ kind: z.literal("keep"), ref: z.string(), commit: Sha, exists: z.boolean() }),
  z.object({ kind: z.literal("deliver"), commit: Sha }),
  z.object({ kind: z.literal("review"), head: Sha, mergeBase: Sha, required: z.string() }),
  z.object({ kind: z.literal("report"), task: z.string() }),
  z.object({ kind: z.literal("skill"), task: z.string() }),
  z.object({ kind: z.literal("notice") }),
  z.object({ kind: z.literal("clean"), runs: z.array(z.int()), branchAt: Sha.nullable() }),
]);
export type Act = z.infer<typeof Act>;

/** Saved before it is acted on, and removed once it is done. */
const Intent = z.object({ id: z.string(), at: z.number(), act: Act });
export type Intent = z.infer<typeof Intent>;

const Ending = z.enum(["merged", "unchanged", "reported", "cancelled", "closed", "unlabelled"]);
export type Ending = z.infer<typeof Ending>;

export const Ledger = z.object({
  version: z.literal(LEDGER_VERSION),
  /** The number, or the pull request's when there is no quest. */
  number: z.int(),
  request: z.object({ title: z.string(), body: z.string(), by: z.string() }),
  /** Null when this is only the security review of a person's pull request. */
  quest: Quest.nullable(),
  pull: z.object({ number: z.int(), head: Sha, mergeBase: Sha, open: z.boolean() }).nullable(),
  /** For a person's pull request: the head that is to be reviewed. */
  wanted: Sha.nullable(),
  ended: Ending.nullable(),
  stop: Stop.nullable(),
  reviews: z.array(Review),
  jobs: z.array(Job),
  intents: z.array(Intent),
  /** The newest comment that has been read for commands. */
  cursor: z.number(),
  /** Numbers assignments, attempts and intents. */
  serial: z.int(),
  /** Agent runs since the start or the last `/quest retry`. */
  spent: z.int(),
  failures: z.int(),
  lastFailure: z.string().nullable(),
});
export type Ledger = z.infer<typeof Ledger>;

export type QuestLedger = Ledger & { quest: Quest };

export function isQuest(ledger: Ledger | null): ledger is QuestLedger {
  return Boolean(ledger?.quest);
}

export function emptyLedger(number: number, request: Ledger["request"]): Ledger {
  return {
    version: LEDGER_VERSION,
    number,
    request,
    quest: null,
    pull: null,
    wanted: null,
    ended: null,
    stop: null,
    reviews: [],
    jobs: [],
    intents: [],
    cursor: 0,
    serial: 0,
    spent: 0,
    failures: 0,
    lastFailure: null,
  };
}
