// Why a quest, or one of its tasks, waits for a person. Part of the ledger's format.
import * as z from "zod";
import { MEASURE_NAMES } from "./config.ts";
import { FAILURES } from "./messages.ts";
import { ASSIGNMENT_KINDS } from "./team.ts";

/** To a worker, `inbox` (an agent woken for its messages) and `errand` are report-only implementations. */
export const WorkKind = z.enum([...ASSIGNMENT_KINDS, "merge", "verify", "inbox", "errand"]);
export type WorkKind = z.infer<typeof WorkKind>;

/** A security job takes nothing but gate reviews, so it never runs the change's code. */
export const Lane = z.enum(["work", "security"]);

const Failed = z.object({ reason: z.literal("failed"), kind: WorkKind, failure: z.enum(FAILURES), detail: z.string() });
const Jobs = z.object({ reason: z.literal("jobs"), lane: Lane, run: z.number().nullable() });
const Nobody = z.object({
  reason: z.literal("nobody"),
  why: z.enum(["unknown", "edits", "targets", "reviewer", "approver"]),
  name: z.string(),
});
export type Nobody = z.infer<typeof Nobody>;

/** Holds back only the task and those that depend on it. */
export const TaskStop = z.discriminatedUnion("reason", [
  Failed,
  Jobs,
  Nobody,
  /** `forLead` until the lead has had its chance to replan. */
  z.object({ reason: z.literal("rounds"), forLead: z.boolean() }),
  z.object({ reason: z.literal("conflict") }),
  z.object({ reason: z.literal("workflows") }),
  z.object({ reason: z.literal("companion"), refusal: z.string().nullable() }),
]);
export type TaskStop = z.infer<typeof TaskStop>;

export const Stop = z.discriminatedUnion("reason", [
  Failed,
  Jobs,
  Nobody,
  /** All that is left is stopped tasks, and what depends on them. */
  z.object({ reason: z.literal("tasks") }),
  z.object({ reason: z.literal("plan") }),
  z.object({ reason: z.literal("combined"), output: z.string() }),
  z.object({ reason: z.literal("ci"), checks: z.array(z.string()) }),
  z.object({ reason: z.literal("findings"), dispute: z.string().nullable() }),
  z.object({
    reason: z.literal("budget"),
    scope: z.enum(["quest", "daily", "monthly"]),
    measure: z.enum(MEASURE_NAMES),
  }),
  z.object({ reason: z.literal("protected") }),
  z.object({ reason: z.literal("config") }),
  z.object({ reason: z.literal("duplicate"), pulls: z.array(z.int()) }),
  z.object({ reason: z.literal("base"), why: z.enum(["missing", "several", "unapproved"]), branch: z.string() }),
  z.object({ reason: z.literal("repository"), repository: z.string() }),
  z.object({ reason: z.literal("refused"), act: z.enum(["dispatch", "keep", "branch", "pull"]), detail: z.string() }),
  z.object({ reason: z.literal("pull_closed") }),
  z.object({ reason: z.literal("versions"), detail: z.string() }),
]);
export type Stop = z.infer<typeof Stop>;
