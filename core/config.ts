import * as z from "zod";
import { keyword, listOf } from "./schema.ts";
import { SEVERITIES } from "./verdict.ts";

const Command = z
  .string({ error: "must be a shell command; put it in quotes if it holds `: ` or is just `true` or a number" })
  .trim()
  .min(1, "must not be empty");

const Host = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^(\*\.)?[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$/, "must be `host`, `*.host` or `host:port`, not a URL");

const Word = z.union([z.string(), z.number().transform(String)], { error: "must be text" });

export const Target = z.strictObject({
  cli: z.string({ error: "must name an agent CLI, such as `cli: claude`" }).trim().toLowerCase().min(1),
  model: z.string().trim().min(1).optional(),
  argv: z.array(Word, { error: "must be a list, such as `[node, agent.js]`" }).min(1).max(200).optional(),
});
export type Target = z.infer<typeof Target>;

const whole = (min: number, max: number): z.ZodType<number> => {
  const error = `must be a whole number from ${min} to ${max}`;
  const number = z.number({ error }).int(error).min(min, error).max(max, error);
  return z.preprocess((value) => (typeof value === "string" ? Number(value) : value), number);
};
const flag = z.boolean({ error: "must be `true` or `false`" });

export const Config = z.strictObject({
  label: Word.pipe(z.string().trim().min(1).max(50)).default("quest"),
  setup: listOf(Command, 50).default([]),
  verify: listOf(Command, 50).default([]),
  max_parallel: whole(1, 100).default(4),
  max_rounds: whole(1, 10).default(3),
  timeout_minutes: whole(1, 350).default(60),
  /** In order of preference. When empty, whichever CLI has credentials. */
  targets: listOf(Target, 20).default([]),
  sandbox: flag.default(true),
  network: z.strictObject({ allow: listOf(Host, 200).default([]), registries: flag.default(true) }).prefault({}),
  gate: z
    .strictObject({ scope: keyword(["all", "quests"]).default("all"), block_on: keyword(SEVERITIES).default("high") })
    .prefault({}),
  budget: z.strictObject({ agent_runs: whole(1, 10_000).default(300) }).prefault({}),
});
export type Config = z.infer<typeof Config>;

export const DEFAULT_CONFIG: Config = Config.parse({});
