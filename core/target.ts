// What runs an agent: a CLI, a provider and a model.
import * as z from "zod";
import { Argv, flag, Glob, Name, SecretName, Word } from "./config-values.ts";
import { keyword, listOf } from "./schema.ts";

/** As a provider: whatever login the CLI itself takes. */
export const OWN = "own";
/** As a provider: each of the config's `providers`. */
export const ADD_ONS = "*";

export const PROTOCOLS = ["anthropic", "openai_chat", "openai_responses", "gemini"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export const COST_TIERS = ["low", "medium", "high"] as const;
export type CostTier = (typeof COST_TIERS)[number];

const Model = z.string().trim().min(1).max(100);
const text = (pattern: RegExp, error: string): z.ZodType<string> => Word.pipe(z.string().trim().regex(pattern, error));

export const Target = z.strictObject({
  cli: z.string({ error: "must name an agent CLI, such as `cli: claude`" }).trim().toLowerCase().min(1),
  /** One or several, in order. Without it, the CLI's own login and then every add-on. */
  provider: listOf(Name, 20).optional(),
  model: Model.optional(),
  argv: Argv.optional(),
  /** The npm package that has the program of `argv`. */
  package: text(/^(@\w[\w.-]*\/)?\w[\w.-]*$/, "must be the name of an npm package, without a version").optional(),
  version: text(/^\d+\.\d+\.\d+(-[\w.-]+)?$/, "must be an exact version, such as `1.2.3`").optional(),
  enabled: flag.optional(),
  cost_tier: keyword(COST_TIERS).optional(),
  /** What it can do, beyond what its adapter says. */
  capabilities: listOf(Name, 50).optional(),
});
/** In an assignment it carries its policies, since only the worker knows which providers and models it comes to. */
export type Target = z.infer<typeof Target> & { policies?: TargetPolicy[] };

export const Provider = z
  .strictObject({
    url: text(
      /^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i,
      "must be an http or https address with no password or query, such as `http://localhost:11434`",
    ).optional(),
    secret: SecretName.optional(),
    protocols: listOf(keyword(PROTOCOLS), PROTOCOLS.length).default([]),
    /** In order of preference. */
    models: listOf(Model, 10).default([]),
    /** The provider that serves these models to a CLI that speaks none of `protocols`. */
    gateway: Name.optional(),
    /** Who makes its models. */
    vendor: Name.optional(),
    cost_tier: keyword(COST_TIERS).optional(),
    enabled: flag.optional(),
  })
  .refine(({ url, protocols, gateway }) => (url ? protocols.length > 0 : gateway), {
    error: "needs `url` and `protocols`, or a `gateway`",
  });
export type Provider = z.infer<typeof Provider>;

/** The config's keys about targets. */
export const TARGET_KEYS = {
  /** In order of preference. The loader fills an empty list with every CLI that needs no more config. */
  targets: listOf(Target, 20).default([]).describe("What runs the agents, in order of preference"),
  providers: z
    .record(z.string().regex(/^(?!own$)[a-z][a-z0-9_-]{0,39}$/), Provider)
    .default({})
    .describe("Add-on model providers by name, in order of preference"),
};

const NAMES = {
  clis: listOf(Name, 50).optional(),
  providers: listOf(Name, 50).optional(),
  /** Names or globs. */
  models: listOf(Glob, 100).optional(),
};

/** A policy's. The three lists at the top are all that is allowed. */
export const TARGET_POLICY_KEYS = {
  ...NAMES,
  blocked: z.strictObject(NAMES).optional(),
  preferred: z.strictObject(NAMES).optional(),
  max_cost_tier: keyword(COST_TIERS).optional(),
};
export const TargetPolicy = z.object(TARGET_POLICY_KEYS);
export type TargetPolicy = z.infer<typeof TargetPolicy>;
