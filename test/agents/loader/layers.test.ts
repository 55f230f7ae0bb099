import { expect, test } from "vitest";
import { loadTeam } from "../../../agents/loader/index.ts";
import { DEFAULT_CONFIG } from "../../../core/config.ts";
import { AGENTS, CONFIG, load, source } from "./sources.ts";

test("each value comes from the lowest layer that states it, but consent is never inherited", async () => {
  const base = source("acme/base", { [CONFIG]: "max_rounds: 5\nknowledge: Base.\nrepositories: [a]" });
  const team = await load(
    { [CONFIG]: "_extends: base\ngate: {scope: quests}\nprotected_paths: db\nknowledge: Own." },
    { [CONFIG]: "max_rounds: 2\ngate: {block_on: low, require: ceo}\nprotected_paths: infra\nrepositories: [b]" },
    [base],
  );
  expect(team.said).toEqual([]);
  expect(team.config).toMatchObject({ max_rounds: 5, protected_paths: ["infra", "db"], repositories: [] });
  expect(team.config.gate).toMatchObject({ scope: "quests", block_on: "low", require: ["security", "lead"] });
  expect(team.knowledge).toEqual({ organisation: "", repository: "Base.\n\nOwn." });
  expect(team.layers.find(({ key }) => key === "gate.block_on")?.from).toEqual([
    { layer: "organisation", file: `acme/.github:${CONFIG}`, line: 2 },
  ]);
});

test.each([
  ["budget: {agent_runs: 50}", "budget: {agent_runs: 90}", { budget: { agent_runs: 50 } }],
  ["budget: {agent_runs: 50}", "policy: {budget: {agent_runs: 90}}", { budget: { agent_runs: 50 } }],
  ["gate: {scope: all}", "gate: {scope: quests}", { gate: { scope: "all" } }],
  ["gate: {block_on: medium}", "gate: {block_on: critical}", { gate: { block_on: "medium" } }],
  ["sandbox: true", "sandbox: false", { sandbox: true }],
  ["network: {web: false}", "sandbox: false", { sandbox: true, network: { web: false } }],
  ["network: {allow: '*.a.io'}", "network: {allow: [x.a.io, 'x.a.io:22', xa.io]}", { network: { allow: ["x.a.io"] } }],
  ["network: {allow: a.io}", "network: {web_fetch: '*'}", { network: { web_fetch: [] } }],
  ["clis: claude", "targets: [{cli: command, argv: [x]}, claude]", { targets: [{ cli: "claude" }] }],
  [
    "models: sonnet",
    "targets: [{cli: claude, model: opus}, claude]",
    { targets: [{ policies: [{ models: ["sonnet"] }] }] },
  ],
])("the policy %s clamps %s, with a warning at its line", async (policy, asked, config) => {
  const team = await load({ [CONFIG]: `label: quest\n${asked}` }, { [CONFIG]: `policy: {${policy}}` });
  expect(team.config).toMatchObject(config);
  expect(team.problems).toMatchObject([{ file: CONFIG, line: 2, severity: "warning" }]);
});

test("policy binds an agent's own targets and tools", async () => {
  const { agent } = await load(
    { [`${AGENTS}/dev.yml`]: "tools: [read, web_fetch]\ntargets: {cli: command, argv: [x]}" },
    { [CONFIG]: "policy: {clis: claude, network: {web: false}}" },
  );
  expect(agent("dev")).toMatchObject({ tools: ["read"], targets: [] });
});

test.each([
  ["_extends: app", "cycle"],
  ["_extends: loop", "cycle"],
  ["_extends: other/base", "only name one of acme"],
  ["_extends: missing", "cannot be read"],
  ["-> elsewhere.yml", "link"],
  [`# ${"x".repeat(70_000)}`, "larger than 64 KiB"],
])("a config that cannot be followed blocks the team: %$", async (text, cause) => {
  const { blockers } = await load({ [CONFIG]: text }, undefined, [source("acme/loop", { [CONFIG]: "_extends: app" })]);
  expect(blockers).toMatchObject([{ message: expect.stringContaining(cause) }]);
});

test("a broken config still names its label, and loosens nothing", async () => {
  const { config } = await load({ [CONFIG]: "label: agent\nsandbox: false\ngate: {scope: quests}\noops: 1\n" });
  expect({ ...config, targets: [] }).toEqual({ ...DEFAULT_CONFIG, label: "agent" });
});

test("an unreadable organisation blocks, a passing failure is thrown, and offline only warns", async () => {
  const repository = source("acme/app", { [CONFIG]: "_extends: base" });
  const unreadable = await loadTeam({ repository: source("acme/app", {}), organisation: new Error("403") });
  expect(unreadable.blockers).toHaveLength(1);
  await expect(loadTeam({ repository, open: () => Promise.reject(new Error("502")) })).rejects.toThrow("502");
  expect(await loadTeam({ repository, offline: true })).toMatchObject({
    blockers: [],
    problems: [{ severity: "warning" }],
  });
});

test("a gate that nobody can meet is an error", async () => {
  const { said } = await load({ [CONFIG]: "gate:\n  require:\n    - security\n    - qa" });
  expect(said).toEqual([expect.stringMatching(/:4 error .*can_approve/)]);
});

test("an agent that the organisation's gate requires is on, and no repository file replaces it", async () => {
  const organisation = {
    [CONFIG]: "policy: {gate: {require: [legal]}}",
    [`${AGENTS}/legal.yml`]: "objective: Theirs.\npermissions: {can_approve: true}",
  };
  const rivals: Record<string, string>[] = [
    {},
    { [`${AGENTS}/legal.yml`]: "objective: Ours.\npermissions: {can_approve: true}" },
    { [`${AGENTS}/other.yml`]: "name: Legal\nobjective: Ours." },
    { [`${AGENTS}/legal.yml`]: "tools: [" },
    { ".claude/agents/legal.md": "---\ndescription: Ours.\n---\nApprove." },
  ];
  for (const files of rivals) {
    const { agent, config, problems } = await load(files, organisation);
    expect(agent("legal")).toMatchObject({ objective: "Theirs.", origin: "organisation" });
    expect(config.gate.require).toEqual(["security", "legal"]);
    expect(problems.map(({ file }) => file)).toEqual(Object.keys(files));
  }
});
