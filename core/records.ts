// What agents and people say to each other, and what work costs. Part of the ledger's format.
import * as z from "zod";
import { FAILURES, TargetFailure } from "./messages.ts";
import { Permissions, ROLE_NAMES } from "./roles.ts";
import { Sha } from "./schema.ts";
import { WorkKind } from "./stop.ts";

/** An agent can be at several tasks at once. Without a task this is any of them; without an agent, whoever takes the task. */
const Seat = z.object({ agent: z.string().nullable(), task: z.string().nullable() });
export type Seat = z.infer<typeof Seat>;

export const Message = z.object({
  id: z.string(),
  /** The hub fills this in, so nobody can speak as another. A person's `agent` is `person:LOGIN`. */
  from: Seat,
  to: Seat,
  text: z.string(),
  at: z.number(),
  isAsk: z.boolean(),
  replyTo: z.string().nullable(),
  /** Where a person wrote it, and so where the reply goes. */
  on: z.int().nullable(),
  /** The assignment that has been shown it. */
  readBy: z.int().nullable(),
  wokeAt: z.number().nullable(),
  /** For an `ask` that could not wait for its reply: the assignment that it ended. */
  ended: z.object({ id: z.int(), kind: WorkKind }).optional(),
});
export type Message = z.infer<typeof Message>;

/** To a person. The work that it came from waits for the answer. */
export const Question = z.object({
  id: z.string(),
  agent: z.string(),
  kind: WorkKind,
  task: z.string().nullable(),
  assignment: z.int(),
  text: z.string(),
  path: z.string().nullable(),
  line: z.int().nullable(),
  at: z.number(),
  /** The review comment that it was posted as. */
  thread: z.number().nullable(),
  answer: z.object({ by: z.string(), text: z.string() }).nullable(),
});
export type Question = z.infer<typeof Question>;

export const Child = z.object({
  name: z.string(),
  role: z.enum(ROLE_NAMES),
  objective: z.string(),
  prompt: z.string(),
  permissions: Permissions,
  /** The agent whose bounds it stays within, and that it reports to. */
  by: z.string(),
  isStopped: z.boolean(),
});
export type Child = z.infer<typeof Child>;

/** For an agent, in a quest that has no lead to ask. */
export const SpawnRequest = z.object({
  id: z.string(),
  from: Seat,
  child: Child,
  task: z.string().nullable(),
  reason: z.string(),
  state: z.enum(["open", "accepted", "declined"]),
});
export type SpawnRequest = z.infer<typeof SpawnRequest>;

/** One use of a team's own command. */
export const Errand = z.object({
  id: z.string(),
  command: z.string(),
  text: z.string(),
  by: z.string(),
  on: z.int(),
  /** The issue or pull request as it read when the command was given. */
  request: z.object({ title: z.string(), body: z.string() }),
  commit: Sha,
  parent: Sha,
  failures: z.int(),
});
export type Errand = z.infer<typeof Errand>;

/** How the tries at one piece of work have ended, since the last that had a result. */
export const Setback = z.object({
  failure: z.enum([...FAILURES, "lost"]),
  detail: z.string(),
  restarts: z.int(),
  /** How many in a row ended just like this. */
  alike: z.int(),
});
export type Setback = z.infer<typeof Setback>;

/** A target that cannot be used for now. */
export const Limit = z.object({
  key: z.string(),
  failure: TargetFailure,
  at: z.number(),
  /** Only ever what the provider or the CLI reported. */
  resetAt: z.number().nullable(),
  strikes: z.int(),
});
export type Limit = z.infer<typeof Limit>;

export const Spend = z.object({
  agent_runs: z.number(),
  tokens: z.number(),
  cost_usd: z.number(),
  runner_minutes: z.number(),
  /** Runs whose cost is not known, and so not in `cost_usd`. */
  unpriced: z.number(),
});
export type Spend = z.infer<typeof Spend>;

export const NOTHING: Spend = { agent_runs: 0, tokens: 0, cost_usd: 0, runner_minutes: 0, unpriced: 0 };

/** One assignment that has ended. `id` is 0 and `kind` null for a job that found nothing to do. */
export const Attempt = z.object({
  id: z.int(),
  job: z.string(),
  run: z.number().nullable(),
  kind: WorkKind.nullable(),
  agent: z.string().nullable(),
  task: z.string().nullable(),
  model: z.string().nullable(),
  /** A failure's name, or such as `done` and `approved`. */
  result: z.string(),
  at: z.number(),
  until: z.number(),
  spent: Spend,
});
export type Attempt = z.infer<typeof Attempt>;

/** The sum of the attempts that are alike, on one day (UTC). */
export const Tally = Attempt.pick({ agent: true, model: true, spent: true }).extend({
  day: z.string(),
  result: z.string().nullable(),
});
export type Tally = z.infer<typeof Tally>;
