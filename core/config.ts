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

const Name = Word.pipe(z.string().trim().toLowerCase().min(1).max(100));
const Glob = z
  .string({ error: "must be a path or glob; put it in quotes if it starts with `*`" })
  .trim()
  .min(1)
  .max(500);
const Argv = z.array(Word, { error: "must be a list, such as `[node, agent.js]`" }).min(1).max(200);

const RepositoryName = Name.pipe(z.string().regex(/^([\w.-]+\/)?[\w.-]+$/, "must be `name` or `owner/name`"));

export const Target = z.strictObject({
  cli: z.string({ error: "must name an agent CLI, such as `cli: claude`" }).trim().toLowerCase().min(1),
  model: z.string().trim().min(1).optional(),
  argv: Argv.optional(),
  /** What it can do, beyond what its adapter says. */
  capabilities: listOf(Name, 50).optional(),
});
export type Target = z.infer<typeof Target>;

const whole = (min: number, max: number): z.ZodType<number> => {
  const error = `must be a whole number from ${min} to ${max}`;
  const number = z.number({ error }).int(error).min(min, error).max(max, error);
  return z.preprocess((value) => (typeof value === "string" ? Number(value) : value), number);
};
const flag = z.boolean({ error: "must be `true` or `false`" });

const Scope = keyword(["all", "quests"]);
const AgentRuns = whole(1, 10_000);

/** Started by the agent's CLI inside the sandbox. */
export const McpServer = z.strictObject({
  argv: Argv,
  /** The agents or roles that get it. */
  agents: listOf(Name, 1_000),
  instructions: z.string().trim().default(""),
});
export type McpServer = z.infer<typeof McpServer>;

/** Bounds on the layer that states it and on all below. Each key is a limit that they can only tighten. */
export const Policy = z.strictObject({
  clis: listOf(Name, 50).optional(),
  /** Names or globs. */
  models: listOf(Glob, 100).optional(),
  budget: z.strictObject({ agent_runs: AgentRuns.optional() }).optional(),
  gate: z
    .strictObject({
      require: listOf(Name, 10).optional(),
      scope: Scope.optional(),
      block_on: keyword(SEVERITIES).optional(),
    })
    .optional(),
  protected_paths: listOf(Glob, 200).optional(),
  network: z
    .strictObject({ allow: listOf(Host, 200).optional(), registries: flag.optional(), web: flag.optional() })
    .optional(),
  sandbox: flag.optional(),
});
export type Policy = z.infer<typeof Policy>;

/** The effective values. A file also has `policy`, `knowledge` and `_extends`, which do not simply replace one another. */
export const Config = z.strictObject({
  label: Word.pipe(z.string().trim().min(1).max(50)).default("quest").describe("The label that starts a quest"),
  setup: listOf(Command, 50).default([]).describe("Commands that install the project"),
  verify: listOf(Command, 50).default([]).describe("Commands that must pass after each task"),
  max_parallel: whole(1, 100).default(4).describe("Jobs at once for one quest"),
  max_jobs: whole(1, 500).default(20).describe("Jobs at once for all of the repository's quests"),
  priority_label: Word.pipe(z.string().trim().min(1).max(50))
    .default("priority")
    .describe("Quests with this label get free jobs first"),
  approve_plan: keyword(["auto", "always", "never"])
    .default("auto")
    .describe("Whether a plan waits for a person; `auto` does for more than 5 tasks"),
  base: Word.pipe(z.string().trim().max(255))
    .default("")
    .describe("The branch that quests start from and merge into; the default branch when empty"),
  repositories: listOf(RepositoryName, 10)
    .default([])
    .describe("A quest may span two repositories only when each lists the other"),
  max_rounds: whole(1, 10).default(3).describe("Tries at a task before a person is asked"),
  timeout_minutes: whole(1, 350).default(60).describe("For each agent run and each command"),
  /** In order of preference. The loader fills an empty list with every CLI that needs no more config. */
  targets: listOf(Target, 20).default([]).describe("What runs the agents, in order of preference"),
  sandbox: flag.default(true).describe("`false` lets agents read the model key and the runner's credentials"),
  network: z
    .strictObject({
      allow: listOf(Host, 200).default([]),
      registries: flag.default(true),
      /** Whether agents that list the web tools get them. */
      web: flag.default(true),
      /** More hosts, only for agents that have `web_fetch`. `*` is any public host. */
      web_fetch: listOf(z.union([z.literal("*"), Host]), 200).default([]),
    })
    .prefault({}),
  gate: z
    .strictObject({
      /** Roles or agents. Security must approve whether it is listed or not. */
      require: listOf(Name, 10).default(["security"]),
      scope: Scope.default("all"),
      block_on: keyword(SEVERITIES).default("high"),
    })
    .prefault({}),
  budget: z.strictObject({ agent_runs: AgentRuns.default(300) }).prefault({}),
  protected_paths: listOf(Glob, 200)
    .default([])
    .describe("Changes here wait for a maintainer. Every layer's are added to the built-in ones"),
  enabled_agents: listOf(Name, 1_000)
    .default([])
    .describe("The organisation's agents that are on here; `*` is all of them"),
  mcp_servers: z
    .record(z.string().regex(/^[a-z][a-z0-9_-]{0,39}$/), McpServer)
    .default({})
    .describe("MCP servers by name, and the agents that get each"),
});
export type Config = z.infer<typeof Config>;

export const DEFAULT_CONFIG: Config = Config.parse({});

/** The task layer: a fenced `questline` block in the issue. It can choose among programs, but never name one. */
export const TaskSettings = z.strictObject({
  knowledge: z.string().trim().default(""),
  targets: listOf(Target.pick({ cli: true, model: true }), 20).default([]),
  capabilities: listOf(Name, 50).default([]),
  /** Which of the config's `repositories` this quest spans. */
  repositories: listOf(RepositoryName, 10).default([]),
  budget: z.strictObject({ agent_runs: AgentRuns.optional() }).prefault({}),
});
export type TaskSettings = z.infer<typeof TaskSettings>;
