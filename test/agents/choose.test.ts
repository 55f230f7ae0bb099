import { describe, expect, test } from "vitest";
import { choose, keyAfter } from "../../agents/adapters/choose.ts";
import { DEFAULT_TARGETS } from "../../agents/adapters/index.ts";
import { readConfig } from "../../core/config-file.ts";
import { TaskSettings } from "../../core/config.ts";
import { combine, policiesOf } from "../../core/layers.ts";
import { targetsForTask } from "../../core/task-settings.ts";
import { assignmentOf } from "./assignments.ts";

const KEYS = { ANTHROPIC_API_KEY: "a", OPENAI_API_KEY: "o", GEMINI_API_KEY: "g", LITELLM_KEY: "l" };
const PROVIDERS = `
providers:
  ollama: { url: "http://lab:11434", protocols: [openai_chat, anthropic], models: qwen, gateway: litellm, cost_tier: low }
  litellm: { url: "https://llm.example.com", secret: LITELLM_KEY, protocols: [openai_responses, gemini] }
`;

function layersOf(...texts: string[]) {
  return texts.map((text, index) => {
    const { value, stated, report, problems } = readConfig(`${index}.yml`, text, () => []);
    expect(problems).toEqual([]);
    return { name: index ? "repository" : "organisation", isOwn: index > 0, value, stated, report };
  });
}

function chosen(
  repository: string,
  { organisation = "", issue = {}, keys = KEYS, kind = "implement", ...fields } = {},
) {
  const layers = layersOf(organisation, repository);
  const { config } = combine(layers, DEFAULT_TARGETS);
  const targets = targetsForTask(config, TaskSettings.parse(issue), { policies: policiesOf(layers) });
  return choose(assignmentOf(kind, { config, agent: { targets }, ...fields }), keys).chosen;
}

describe("candidates", () => {
  test.each([
    [{ CLAUDE_CODE_OAUTH_TOKEN: "t", ANTHROPIC_API_KEY: " " }, "implement", "claude/claude-subscription/default"],
    [{ OPENAI_API_KEY: "o" }, "implement", "codex/openai/default"],
    [{ OPENAI_API_KEY: "o" }, "security", "opencode/openai/default"],
    [{ GEMINI_API_KEY: "g" }, "security", "gemini/google/default"],
  ])("with no targets, %j runs %s on %s", (keys, kind, key) => {
    expect(chosen("", { keys, kind }).key).toBe(key);
  });

  test.each([
    ["{ cli: claude, enabled: false }", {}, "not `enabled`"],
    ["made-up", {}, "not supported"],
    ["codex", { keys: {} }, "Add the repository secret OPENAI_API_KEY"],
    ["codex", { kind: "security" }, "only through a shell"],
    ["{ cli: acp, argv: [agent] }", { kind: "security" }, "add `tool_limits`"],
    ["copilot", {}, "Give the target a `model`"],
    ["{ cli: copilot, model: claude-x }", { keys: { OPENAI_API_KEY: "o" } }, "secret ANTHROPIC_API_KEY."],
    ["opencode", { capabilities: ["web_search"] }, "it lacks web_search"],
    ["{ cli: claude, provider: nowhere }", {}, "there is no provider nowhere"],
  ])("%s does not qualify with %j", (target, fields, reason) => {
    const result = chosen(`targets: [${target}]`, fields);
    expect(result).toEqual({ usable: [], passedOver: expect.arrayContaining([expect.stringContaining(reason)]) });
  });

  test("add-ons follow the CLI's own login, directly or through their gateway", () => {
    const config = `targets: [claude, codex]${PROVIDERS}`;
    expect(chosen(config).usable).toEqual([
      "claude/anthropic/default",
      "claude/ollama/qwen",
      "codex/openai/default",
      "codex/ollama/qwen",
    ]);
    expect(chosen(config, { keys: {} })).toMatchObject({
      usable: ["claude/ollama/qwen"],
      passedOver: expect.arrayContaining([expect.stringMatching(/^codex\/ollama: .*secrets\.LITELLM_KEY/)]),
    });
  });

  test("a provider cannot be sent a token of the runner", () => {
    const config = `targets: [{ cli: claude, provider: lab }]
providers: { lab: { url: "https://lab", protocols: anthropic, models: m, secret: ACTIONS_RUNTIME_TOKEN } }`;
    expect(chosen(config, { keys: { ACTIONS_RUNTIME_TOKEN: "t" } }).passedOver).toEqual([
      expect.stringContaining("variable of the runner"),
    ]);
  });

  test("a gate review prefers a vendor that did not write the change, and makes do without one", () => {
    const review = { kind: "security", authorVendors: ["anthropic"] };
    expect(chosen("targets: [claude, gemini]", review)).toMatchObject({
      vendor: "google",
      passedOver: ["claude/anthropic/default: its vendor wrote the change."],
    });
    expect(chosen("targets: [claude]", review).vendor).toBe("anthropic");
  });
});

describe("after a failure", () => {
  const targets = `targets: [{ cli: claude, model: opus }, codex, { cli: claude, model: sonnet }]${PROVIDERS}`;
  const OPUS = "claude/anthropic/opus";

  test.each([
    ["[model, provider, cli]", "claude/anthropic/sonnet"],
    ["[provider, model]", "claude/ollama/qwen"],
    ["[cli, wait]", "codex/openai/default"],
    ["[wait, cli]", undefined],
  ])("`fallback: %s` leads from a limit to %s", (fallback, key) => {
    const result = chosen(`fallback: ${fallback}\n${targets}`, { avoid: [OPUS] });
    expect(result.key).toBe(key);
    expect(result.usable[0]).toBe(OPUS);
  });

  test("a limit holds for the same provider and model in another CLI", () => {
    const both = "targets: [{ cli: claude, model: claude-x }, { cli: opencode, model: claude-x }]";
    const { key, usable } = chosen(both, { avoid: ["claude/anthropic/claude-x"] });
    expect({ key, usable }).toEqual({ key: undefined, usable: ["claude/anthropic/claude-x"] });
  });

  test.each([
    ["auth", "claude/ollama/qwen", "ANTHROPIC_API_KEY"],
    ["not_installed", "codex/openai/default", "needs npm"],
  ])("after %s, %s runs whatever `fallback` says", (failure, key, advice) => {
    const avoid = [keyAfter(OPUS, failure)];
    const result = chosen(`fallback: wait\n${targets}`, { avoid });
    expect(result).toMatchObject({ key, usable: [key, ...avoid] });
    expect(result.passedOver[0]).toContain(advice);
  });

  test("one program's limit is not another's", () => {
    const programs = "targets: [{ cli: command, argv: [one] }, { cli: command, argv: [two] }]";
    const [one, two] = chosen(programs).usable;
    expect(chosen(programs, { avoid: [one] }).key).toBe(two);
  });
});

describe("policy", () => {
  const config = `targets: [claude, { cli: codex, cost_tier: medium }]${PROVIDERS}`;

  test.each([
    ["providers: own", ["claude/anthropic/default", "codex/openai/default"]],
    ["providers: ollama", ["claude/ollama/qwen"]],
    ["blocked: { clis: claude, providers: litellm }", ["codex/openai/default"]],
    ["blocked: { providers: [anthropic, ollama] }", ["codex/openai/default"]],
    ["max_cost_tier: low", ["claude/ollama/qwen"]],
    ["max_cost_tier: medium, providers: own", ["codex/openai/default"]],
    ["preferred: { clis: codex }, providers: own", ["codex/openai/default", "claude/anthropic/default"]],
    ["models: [opus, gpt-x]", ["claude/anthropic/opus", "codex/openai/gpt-x"]],
    ["models: [opus, q*]", ["claude/anthropic/opus", "claude/ollama/qwen", "codex/ollama/qwen"]],
  ])("an organisation's `%s` leaves %j", (policy, usable) => {
    expect(chosen(config, { organisation: `policy: { ${policy} }` }).usable).toEqual(usable);
  });

  test("an issue can narrow and order, and cannot widen", () => {
    const organisation = "policy: { blocked: { providers: openai }, preferred: { clis: claude } }";
    const first = (issue) => chosen(config, { organisation, issue }).key;
    expect(first({ policy: { blocked: { providers: "anthropic" } } })).toBe("claude/ollama/qwen");
    expect(first({ targets: [{ cli: "claude", provider: "ollama" }] })).toBe("claude/ollama/qwen");
    expect(first({ targets: [{ cli: "codex" }, { cli: "claude" }], policy: { providers: ["*"] } })).toBe(
      "codex/ollama/qwen",
    );
  });

  test("an issue's own model does not inherit a tier", () => {
    const issue = { targets: [{ cli: "codex", model: "gpt-dear" }] };
    expect(
      chosen("targets: [{ cli: codex, cost_tier: low }]\npolicy: { max_cost_tier: low }", { issue }).usable,
    ).toEqual([]);
  });

  test("a repository cannot give an allowed provider's name another address", () => {
    const own = 'providers: { ollama: { url: "https://elsewhere.example.com", protocols: anthropic } }';
    const { config: combined, problems } = combine(
      layersOf(`policy: { providers: ollama }${PROVIDERS}`, own),
      DEFAULT_TARGETS,
    );
    expect(combined.providers.ollama.url).toBe("http://lab:11434");
    expect(problems).toMatchObject([{ file: "1.yml", message: expect.stringContaining("ollama") }]);
  });
});
