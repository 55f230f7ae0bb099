// What runs an agent: a CLI, a provider and a model.
import * as z from "zod";
import { Argv, Glob, Name } from "./config-values.ts";
import { listOf } from "./schema.ts";

export const Target = z.strictObject({
  cli: z.string({ error: "must name an agent CLI, such as `cli: claude`" }).trim().toLowerCase().min(1),
  model: z.string().trim().min(1).optional(),
  argv: Argv.optional(),
  /** What it can do, beyond what its adapter says. */
  capabilities: listOf(Name, 50).optional(),
});
export type Target = z.infer<typeof Target>;

/** The config's keys about targets. */
export const TARGET_KEYS = {
  /** In order of preference. The loader fills an empty list with every CLI that needs no more config. */
  targets: listOf(Target, 20).default([]).describe("What runs the agents, in order of preference"),
};

/** A policy's. */
export const TARGET_POLICY_KEYS = {
  clis: listOf(Name, 50).optional(),
  /** Names or globs. */
  models: listOf(Glob, 100).optional(),
};
