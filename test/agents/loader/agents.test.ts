import { expect, test } from "vitest";
import { loadTeam, withRole } from "../../../agents/loader/index.ts";
import { AGENTS, CONFIG, load, source } from "./sources.ts";

const claude = (fields: string) => ({ ".claude/agents/deep/x.md": `---\n${fields}\n---\nDo it.` });

test("a native file sets its agent's role, bounds and permissions", async () => {
  const text = "role: QA\nobjective: Tests.\ntools: read, edit\npermissions: {can_approve: true}\nmax-parallel: 2";
  const { agent, said } = await load({ [`${AGENTS}/Unit Tests/template.yaml`]: text });
  expect(said).toEqual([]);
  expect(agent("unit-tests")).toMatchObject({
    role: "qa",
    tools: ["read", "edit"],
    maxParallel: 2,
    permissions: { can_approve: true, can_assign_tasks: false },
  });
});

test("a bad file is reported and the team goes on, but no built-in agent stands in for it", async () => {
  const team = await load({ [`${AGENTS}/dev.yml`]: "paths: [src\n", [`${AGENTS}/x.yml`]: "role: qa\ntools: [raed]" });
  expect(team.blockers).toEqual([]);
  expect(team.said).toContain(`${AGENTS}/x.yml:2 error Unknown tool \`raed\`. Did you mean \`read\`?`);
  expect(team.agent("x")).toBeUndefined();
  expect(team.agent("dev")).toMatchObject({ tools: [], targets: [] });
  expect(team.agent("qa")?.targets).not.toEqual([]);
});

test.each([
  ["name: x", ["read", "glob", "grep", "write", "edit", "shell"]],
  ["tools: *\ndisallowedTools: Write, Edit, Bash(rm:*)", ["read", "glob", "grep"]],
  ["tools: Read, Bash(git add, Write, git:*)", ["read"]],
  ["tools: mcp__db__query", []],
  ["tools: []", []],
  ["description: Use when: asked\n\nuser: hi\ntools:\n- Grep # only\n- WebFetch", ["grep", "web_fetch"]],
  ["description: x\n  tools: Read Grep", ["read", "grep"]],
  ["tools: Read, Edit\npermissionMode: plan", ["read"]],
])("an import with %j is never widened", async (fields, tools) => {
  expect((await load(claude(fields))).agent("x")).toMatchObject({ role: "specialist", prompt: "Do it.", tools });
});

test("an import takes no judge's place, and its hooks are reported", async () => {
  const { agent, said } = await load(claude("name: Security\nhooks: {Stop: x}"));
  expect(agent("security")?.origin).toBe("built-in");
  expect(agent("imported-security")?.permissions.can_approve).toBe(false);
  expect(said[0]).toMatch(/x.md:3 warning .*hooks/);
});

test("only enabled agents and their skills are read, and the repository's agent wins", async () => {
  const organisation = source("acme/.github", {
    [`${AGENTS}/a.yml`]: "objective: A.\nskills: sql",
    [`${AGENTS}/b.yml`]: "objective: Theirs.",
    [`${AGENTS}/off.yml`]: "objective: Off.",
    ".github/questline/skills/sql/SKILL.md": "Index it.",
    ".github/questline/skills/sql/key": "-> /etc/hostname",
    ".github/questline/skills/unused/SKILL.md": "No.",
  });
  const repository = source("acme/app", {
    [CONFIG]: "enabled_agents: [a, b]",
    [`${AGENTS}/b.yml`]: "objective: Ours.",
  });
  const { agents, skills } = await loadTeam({ repository, organisation });
  expect(agents.slice(8).map(({ objective, origin }) => `${objective} ${origin}`)).toEqual([
    "Ours. repository",
    "A. organisation",
  ]);
  expect(skills).toMatchObject([
    { name: "sql", isOrganisations: true, files: [{ path: "SKILL.md", text: "Index it." }] },
  ]);
  expect(organisation.reads.map((paths) => paths.length)).toEqual([2, 1]);
});

test("oversized files and too many files are refused unread", async () => {
  const many = Array.from({ length: 1_001 }, (_, n) => [`.claude/agents/${n}.md`, "x"]);
  const repository = source("acme/app", { ...Object.fromEntries(many), [`${AGENTS}/big.yml`]: "#".repeat(300_000) });
  expect((await loadTeam({ repository })).problems).toMatchObject([{ severity: "error" }, { severity: "error" }]);
  expect(repository.reads).toEqual([]);
});

test.each([
  ["# ours\r\nRole:   'dev' # why\r\npaths: [ a ]\r\n", "# ours\r\nRole:   qa # why\r\npaths: [ a ]\r\n"],
  ["# ours\nobjective: X\n", "# ours\nrole: qa\nobjective: X\n"],
  ["role:\nobjective: X\n", "role: qa\nobjective: X\n"],
  ["# nothing", "# nothing\nrole: qa\n"],
])("a role change keeps the layout of %j", async (text, changed) => {
  const path = `${AGENTS}/x.yml`;
  expect(withRole((await load({ [path]: text })).agent("x")!, "qa", text)).toEqual({ path, text: changed });
});

test.each(["tools: []", "tools: Read, Bash"])("a role change widens nothing for an import with %j", async (fields) => {
  const before = (await load(claude(fields))).agent("x")!;
  const { path, text } = withRole(before, "qa", undefined);
  const after = (await load({ ...claude(fields), [path]: text })).agent("x");
  expect(after).toMatchObject({ role: "qa", tools: before.tools, prompt: before.prompt, editsFiles: false });
});

test("a role keeps an agent when its built-in one is given another", async () => {
  const { path, text } = withRole((await load({})).agent("reviewer")!, "dev", undefined);
  const { agent } = await load({ [path]: text });
  expect([agent("reviewer")?.role, agent("default-reviewer")?.role]).toEqual(["dev", "reviewer"]);
});
