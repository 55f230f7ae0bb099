import * as z from "zod";
import { amount, Argv, Command, flag, Glob, Host, Name, RepositoryName, whole, Word } from "./config-values.ts";
import { roleNamed } from "./roles.ts";
import { RUNNER_KEYS } from "./runner-config.ts";
import { keyword, listOf } from "./schema.ts";
import { Target, TARGET_KEYS, TARGET_POLICY_KEYS } from "./target.ts";
import { SEVERITIES } from "./verdict.ts";
import { VerifyEntry } from "./verify.ts";

export { Target };

const Pattern = z.string({ error: 'must be text in quotes, such as "feat: {title}"' }).trim().min(1).max(200);
const Scope = keyword(["all", "quests"]);

const MEASURES = {
  agent_runs: whole(1, 1_000_000),
  tokens: whole(1, 1e12),
  cost_usd: amount(1e7),
  runner_minutes: whole(1, 1e7),
};
export type Measure = keyof typeof MEASURES;
export const MEASURE_NAMES = Object.keys(MEASURES) as Measure[];
export const Caps = z.strictObject(MEASURES).partial();
export type Caps = z.infer<typeof Caps>;

const budget = (
  runs: number,
  tokens: number,
  cost: number,
  minutes: number,
): Record<Measure, z.ZodDefault<z.ZodType<number>>> => ({
  agent_runs: MEASURES.agent_runs.default(runs),
  tokens: MEASURES.tokens.default(tokens),
  cost_usd: MEASURES.cost_usd.default(cost),
  runner_minutes: MEASURES.runner_minutes.default(minutes),
});

/** A role or agent that must approve: always, or where a change touches one of `paths`. */
const Requirement = z.union(
  [
    Name,
    z.strictObject({ role: Name, paths: listOf(Glob, 200).optional() }),
    z.strictObject({ agent: Name, paths: listOf(Glob, 200).optional() }),
  ],
  { error: "must be a role or an agent's name, or `{role: NAME, paths: [...]}`, or the same with `agent`" },
);
export type Requirement = z.infer<typeof Requirement>;

export function approverIn(entry: Requirement): string {
  const name = typeof entry === "string" ? entry : "role" in entry ? entry.role : entry.agent;
  return roleNamed(name) ?? name;
}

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
  ...TARGET_POLICY_KEYS,
  /** `monthly` is for all the repositories that the policy binds, together. */
  budget: Caps.extend({ daily: Caps.optional(), monthly: Caps.optional() }).optional(),
  gate: z
    .strictObject({
      require: listOf(Requirement, 20).optional(),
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
  verify: listOf(VerifyEntry, 50).default([]).describe("Commands that must pass after each task"),
  ...RUNNER_KEYS,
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
  ...TARGET_KEYS,
  fallback: listOf(keyword(["model", "provider", "cli", "wait", "ask", "fail"]), 6)
    // Nothing follows a wait, a question or a failure.
    .overwrite((steps) =>
      steps.slice(0, steps.findIndex((step) => ["wait", "ask", "fail"].includes(step)) + 1 || undefined),
    )
    .default(["model", "provider", "cli", "wait"])
    .describe("What to do, in order, when a target reports a rate, quota or capacity limit"),
  max_restarts: whole(0, 20).default(5).describe("Restarts of one assignment before a person is asked"),
  hang_timeout: amount(350).default(15).describe("Minutes with no output, file change or CPU use that make a hang"),
  job_minutes: amount(7_200).default(360).describe("A job's time limit. Work is handed to a new job before it"),
  status_line: Command.optional().describe("Gets JSON on stdin, and prints the check run's status line"),
  author_can_answer: flag.default(false).describe("Whether the issue's author may answer agents without write access"),
  remind_after_hours: amount(720).default(24).describe("When a quest that needs a person sends its one reminder"),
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
      require: listOf(Requirement, 20).default(["security"]),
      scope: Scope.default("all"),
      block_on: keyword(SEVERITIES).default("high"),
      /** Their pull requests from this repository are reviewed unasked. */
      trusted_bots: listOf(Name, 50).default(["dependabot", "renovate"]),
      /** After a push overtakes a review, the next waits until there has been none for this long. */
      quiet_seconds: whole(0, 600).default(5),
      /** For the reviews of one pull request that is no quest's. */
      budget: z.strictObject(budget(50, 50_000_000, 25, 300)).prefault({}),
    })
    .prefault({}),
  budget: z
    .strictObject({
      ...budget(400, 200_000_000, 100, 1_500),
      daily: z.strictObject(budget(2_000, 1_000_000_000, 500, 6_000)).prefault({}),
    })
    .prefault({})
    .describe("For the whole life of one quest, and under `daily` for the repository"),
  merge: keyword(["human", "auto"]).default("human").describe("Who merges a quest's pull request"),
  ci_wait_minutes: amount(1_440)
    .default(10)
    .describe("After this long with no CI on a quest's commit, people are told"),
  pull_request: z
    .strictObject({
      /** In both, `{title}` is the or the task's, and `{issue}` the number. */
      title: Pattern.default("{title}"),
      commit: Pattern.default("{title}"),
      draft: flag.default(false),
      labels: listOf(Word.pipe(z.string().trim().min(1).max(50)), 20).default([]),
      request_review: flag.default(true),
      merge_method: keyword(["merge", "squash", "rebase"]).optional(),
    })
    .prefault({}),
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
  targets: listOf(Target.pick({ cli: true, provider: true, model: true }), 20).default([]),
  policy: z.strictObject(TARGET_POLICY_KEYS).optional(),
  capabilities: listOf(Name, 50).default([]),
  /** Which of the config's `repositories` this quest spans. */
  repositories: listOf(RepositoryName, 10).default([]),
  budget: Caps.prefault({}),
});
export type TaskSettings = z.infer<typeof TaskSettings>;
