// The stored state of one quest. Users keep these files, so a change here needs a new version and a migration.
import * as z from "zod";
import { Caps, TaskSettings } from "./config.ts";
import {
  Attempt,
  Child,
  Errand,
  Limit,
  Message,
  NOTHING,
  Question,
  Setback,
  SpawnRequest,
  Spend,
  Tally,
} from "./records.ts";
import { KeptDiscussion } from "./discussion.ts";
import { Inherited } from "./messages.ts";
import { Revision, Sha } from "./schema.ts";
import { Lane, Stop, WorkKind } from "./stop.ts";
import { Task } from "./task.ts";
import { Finding } from "./verdict.ts";

export const LEDGER_VERSION = 1;

const Quest = z.object({
  /** Labelling the issue again starts the next run, with refs of its own. */
  run: z.int(),
  /** `agent` is the role or name after the colon of a label such as `quest:qa`. */
  label: z.object({ name: z.string(), agent: z.string().nullable(), event: z.string(), at: z.number() }),
  settings: TaskSettings,
  discussion: KeptDiscussion.optional(),
  /** For a companion: the quest in another repository that it does one task of, and that quest's head. */
  partOf: z.object({ repository: z.string(), issue: z.int(), commit: Sha }).nullable(),
  /** The newest `closed` event that the quest has outlived. A newer one ends it, even if the issue was reopened. */
  lastClose: z.string().nullable(),
  pausedBy: z.string().nullable(),
  base: z.string(),
  start: Revision,
  /** All reviewed tasks so far, one commit each. */
  head: Revision,
  /** The last tree of the head that needs no further `verify`. */
  verified: Sha,
  /** Where `quest/<issue>` was last seen or put. */
  delivered: Sha,
  /** The approved commit that the pull request's text tells of. */
  described: Sha.nullable(),
  /** Where an earlier run left the branch. Only from there may it be moved backwards. */
  replaces: Sha.nullable(),
  /** Whether the branch holds a person's commits, which no later run may move it away from. */
  hasPushes: z.boolean(),
  /** Whether the branch and the anchor have been asked for. */
  opened: z.boolean(),
  /** The quest's own empty commit, which carries its check runs. */
  anchor: Sha.nullable(),
  statusComment: z.number().nullable(),
  /** No task begins until the plan is accepted. */
  plan: z.enum(["wanted", "offered", "accepted"]),
  /** What people want changed, until a plan that began after `serial` has answered it. */
  feedback: z.object({ text: z.string(), serial: z.int() }).nullable(),
  /** How often the lead has been called back for a failed task. */
  replans: z.int(),
  /** Only ever added to, since a task's position names its ref. */
  tasks: z.array(Task),
  /** Sub-issues that are not part of the plan. */
  leftOut: z.array(z.int()),
  /** GitHub would not take the tasks' sub-issues, so the quest does without. */
  issuesRefused: z.boolean(),
  /** People's pull requests for the same issue that a maintainer knows of. */
  rivals: z.array(z.int()),
  /** What the lead took an unclear request to mean, or why it planned nothing. */
  assumptions: z.array(z.string()),
  conclusion: z.object({ outcome: z.enum(["already_done", "cannot_reproduce"]), reason: z.string() }).nullable(),
  spawned: z.array(Child),
  requests: z.array(SpawnRequest),
  messages: z.array(Message),
  questions: z.array(Question),
  /** The titles of the unrelated issues that agents have filed. */
  filed: z.array(z.string()),
  /** When people were last called, until they have been reminded. */
  calledAt: z.number().nullable(),
  /** Whether the issue has the label that says that it needs a person. */
  isFlagged: z.boolean(),
  /** The vendors whose models have changed files. */
  vendors: z.array(z.string()),
  /** The agents that have changed files, and so cannot approve. */
  authors: z.array(z.string()),
  /** For `/quest fix`: the branch of the person's pull request that this quest works on, and ends with. */
  fixes: z.string().nullable(),
  /** The pull request's reviews that have been read. */
  heard: z.array(z.number()),
  /** When the branch last moved, and the heads whose CI has been dealt with and whose merge has been tried. */
  movedAt: z.number(),
  ciSeen: Sha.nullable(),
  ciSilent: Sha.nullable(),
  mergeTried: Sha.nullable(),
  /** A commit of the base branch that the head has merged, until the pull request shows that. */
  mergedBase: Sha.nullable(),
  ciRounds: z.int(),
  verifyRound: z.int(),
  /** The `verify` commands that last failed as they do on the base branch. */
  inherited: z.array(Inherited).optional(),
  securityRound: z.int(),
  /** The commit whose changes to protected paths a maintainer approved. */
  allowed: Sha.nullable(),
  published: z.object({ commit: Sha, by: z.string() }).nullable(),
});
export type Quest = z.infer<typeof Quest>;

const Work = z.object({
  kind: WorkKind,
  /** Null for a chore. */
  agent: z.string().nullable(),
  task: z.string().nullable(),
  commit: Sha,
  parent: Sha,
  /** For a gate review: the entry of `gate.require` that it answers. */
  required: z.string().optional(),
  /** For a merge: the quest's head. */
  onto: Revision.optional(),
  /** For a plan: the tasks that it takes the place of, and those of them that had failed. */
  covers: z.array(z.string()).optional(),
  failed: z.array(z.string()).optional(),
  errand: z.string().optional(),
  /** It answers an agent that is waiting, and has that agent's slot. */
  isLent: z.boolean().optional(),
  leases: z.array(z.string()).optional(),
});
export type Work = z.infer<typeof Work>;

const Assigned = Work.extend({ id: z.int() });
export type Assigned = z.infer<typeof Assigned>;

const Job = z.object({
  attempt: z.string(),
  lane: Lane,
  state: z.enum(["requested", "running", "ended"]),
  at: z.number(),
  claimedAt: z.number().nullable(),
  run: z.number().nullable(),
  /** A digest of the run and the nonce that claimed the job. */
  holder: z.string().nullable(),
  assignment: Assigned.nullable(),
  /** The assignment that it was stopped in. It may still save that work, until another job takes the task. */
  parting: Assigned.nullable(),
  /** The last assignment that it finished, so that a repeated message gets the same answer. */
  finished: z.int().nullable(),
  /** The `serial` of its last checkpoint. */
  saved: z.int().optional(),
  /** Its last tool call that changed the quest, so that a repeat gets the same answer. A worker makes one at a time. */
  lastCall: z.object({ id: z.string(), result: z.record(z.string(), z.unknown()) }).nullable(),
  /** Its last `ask`, which runs beside its other calls. `result` is null while it waits. */
  asking: z
    .object({
      call: z.string(),
      message: z.string(),
      until: z.number(),
      result: z.record(z.string(), z.unknown()).nullable(),
    })
    .nullable(),
  /** The task whose files it has at hand. */
  lastTask: z.string().nullable(),
  /** Only for a job that cannot reach the hub. */
  journal: z
    .object({
      /** How many of its parts have been replayed. */
      read: z.int(),
      /** It is shown only this many of the quest's messages: those from before it was asked for. */
      mail: z.int(),
      /** The seals that did not hold then. The worker has no key to tell. */
      broken: z.array(z.string()),
    })
    .optional(),
});
export type Job = z.infer<typeof Job>;

const Review = z.object({
  head: Sha,
  mergeBase: Sha,
  required: z.string(),
  approved: z.boolean(),
  /** A review counts only with the hub's MAC, because any writer can push to the ledger's branch. */
  seal: z.string(),
  agent: z.string(),
  model: z.string().nullable(),
  summary: z.string(),
  findings: z.array(Finding),
  postedOn: z.number().nullable(),
});
export type Review = z.infer<typeof Review>;

const Override = z.object({ head: Sha, mergeBase: Sha, by: z.string(), reason: z.string(), seal: z.string() });
export type Override = z.infer<typeof Override>;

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
  z.object({ kind: z.literal("issues") }),
  /** Closes the sub-issues of a run that a new one has replaced. */
  z.object({ kind: z.literal("retire"), issues: z.array(z.object({ id: z.string(), reopen: z.boolean() })) }),
  z.object({ kind: z.literal("delegate"), task: z.string() }),
  z.object({ kind: z.literal("recall"), repository: z.string(), issue: z.int() }),
  z.object({ kind: z.literal("link"), repository: z.string(), pull: z.int() }),
  z.object({ kind: z.literal("notice") }),
  z.object({ kind: z.literal("ask"), question: z.string() }),
  z.object({ kind: z.literal("request"), request: z.string() }),
  z.object({ kind: z.literal("remind") }),
  z.object({ kind: z.literal("reply"), task: z.string(), commit: Sha.nullable(), asked: Task.shape.asked }),
  z.object({
    kind: z.literal("ci"),
    news: z.enum(["silent", "stuck", "on_base", "unchanged"]),
    commit: Sha,
    detail: z.array(z.string()),
  }),
  z.object({ kind: z.literal("merge"), commit: Sha }),
  z.object({ kind: z.literal("override"), head: Sha }),
  z.object({ kind: z.literal("flag"), label: z.string(), isOn: z.boolean() }),
  /** An agent's words to a person. Without an agent, why there are none. */
  z.object({ kind: z.literal("say"), on: z.int(), to: z.string(), agent: z.string().nullable(), text: z.string() }),
  z.object({ kind: z.literal("file"), agent: z.string(), title: z.string(), text: z.string() }),
  z.object({ kind: z.literal("close") }),
  z.object({
    kind: z.literal("clean"),
    runs: z.array(z.int()),
    branchAt: Sha.nullable(),
    sparesWork: z.boolean().optional(),
  }),
]);
export type Act = z.infer<typeof Act>;

/** Saved before it is acted on, and removed once it is done. `takenAt` is when a hub took it over from another. */
const Intent = z.object({ id: z.string(), at: z.number(), act: Act, takenAt: z.number().optional() });
export type Intent = z.infer<typeof Intent>;

const Ending = z.enum(["merged", "fixed", "unchanged", "reported", "rejected", "cancelled", "closed", "unlabelled"]);
export type Ending = z.infer<typeof Ending>;

export const Ledger = z.object({
  version: z.literal(LEDGER_VERSION),
  /** The issue's number, or the pull request's when there is no quest. */
  number: z.int(),
  request: z.object({ title: z.string(), body: z.string(), by: z.string() }),
  /** Null when this is only the review of a person's pull request, or a team's own command. */
  quest: Quest.nullable(),
  pull: z.object({ number: z.int(), head: Sha, mergeBase: Sha, open: z.boolean() }).nullable(),
  /** For a person's pull request: the head that is to be reviewed. */
  wanted: Sha.nullable(),
  /** Who merged it with no green gate. It is reviewed all the same, so the merge does not end this ledger. */
  bypassedBy: z.string().optional(),
  ended: Ending.nullable(),
  stop: Stop.nullable(),
  reviews: z.array(Review),
  overrides: z.array(Override),
  /** A push overtook a review, so the next waits for the pushing to end. */
  quiet: z.object({ head: Sha, until: z.number() }).nullable(),
  jobs: z.array(Job),
  intents: z.array(Intent),
  /** The newest comment that has been read for commands. */
  cursor: z.number(),
  /** Numbers assignments, attempts and intents. */
  serial: z.int(),
  errands: z.array(Errand),
  /** In this run of the quest, and on each recent day (UTC) whatever the run. */
  spent: Spend,
  days: z.record(z.string(), Spend),
  /** The newest attempts, and the sums of those before them. */
  attempts: z.array(Attempt).optional(),
  tallies: z.array(Tally).optional(),
  /** What `/quest budget` has set. */
  raised: Caps,
  /** Of work that belongs to no task. */
  setback: Setback.nullable(),
  limits: z.array(Limit),
  /** The targets that a worker last found each agent able to run on, while its config was `targets`. */
  usable: z.array(z.object({ agent: z.string(), targets: z.string(), keys: z.array(z.string()) })),
  /** When a lost job last counted as a failure. Jobs that are lost together count once. */
  lostAt: z.number(),
  /** Limits that other quests met before this do not hold it back. */
  retriedAt: z.number(),
});
export type Ledger = z.infer<typeof Ledger>;

export type QuestLedger = Ledger & { quest: Quest };

export function isQuest(ledger: Ledger | null): ledger is QuestLedger {
  return Boolean(ledger?.quest);
}

export function taskOf(ledger: Ledger | null, id: string | null | undefined): Task | undefined {
  return ledger?.quest?.tasks.find((task) => task.id === id);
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
    overrides: [],
    quiet: null,
    jobs: [],
    intents: [],
    cursor: 0,
    serial: 0,
    errands: [],
    spent: NOTHING,
    days: {},
    attempts: [],
    raised: {},
    setback: null,
    limits: [],
    usable: [],
    lostAt: 0,
    retriedAt: 0,
  };
}
