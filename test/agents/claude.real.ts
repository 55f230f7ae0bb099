import { expect, test } from "vitest";
import { CLIS, jobWith } from "./real-clis.ts";
import { MODEL_KEY, scriptedModel, use } from "./scripted-model.ts";
import { filesOf, workerRig } from "./worker-rig.ts";

const { shell: bash, write, mcp: submit } = CLIS.claude;
const DONE = submit("task_complete", { summary: "Done" });
const APPROVE = submit("verdict_submit", { verdict: "approve", summary: "Fine" });
const envFor = (model, secrets = {}) => jobWith(model, { ...CLIS.claude.secrets(model), ...secrets });

test("dev writes a file, hears why a call was refused, and ends over MCP", async () => {
  const model = await scriptedModel(() => [
    write("hello.txt", "hello\n"),
    submit("task_complete", { summary: " " }),
    DONE,
  ]);
  const rig = workerRig();
  rig.assign("implement", { config: { targets: [{ cli: "claude", model: "sonnet" }], verify: ["test -f hello.txt"] } });
  expect(await rig.run(envFor(model))).toMatchObject([
    { result: { summary: "Done" }, verification: { passed: ["test -f hello.txt"] } },
  ]);
  expect(filesOf(rig.hub.checkpoints[0])).toEqual({ "hello.txt": "hello\n" });
  expect(model.toolResults()[1]).toContain("summary: must not be empty");
  expect(model.toolsOffered()).toEqual([
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "NotebookEdit",
    "Read",
    "Write",
    "mcp__questline__task_complete",
  ]);
  expect(rig.hub.finishes[0]).toMatchObject({ cli: "claude", model: expect.stringMatching(/^claude-sonnet/) });
  expect(rig.log).toContain("Starting dev (implement) with claude\ndev → Write: /questline/tree/hello.txt\n");
  expect(rig.log).not.toContain("The sandbox blocked");
});

test.each(["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"])(
  "%s reaches the model, and no shell sees it",
  async (name) => {
    // In capitals, so that the worker's redaction cannot be what hides the key.
    const look = "(env; cat /proc/[0-9]*/environ; find ~ -type f -exec cat {} +) 2>/dev/null | tr a-z A-Z > seen";
    const model = await scriptedModel(() => [bash(look), DONE]);
    const rig = workerRig();
    rig.assign("implement");
    expect(await rig.run(envFor(model, { ANTHROPIC_API_KEY: "", [name]: MODEL_KEY }))).toMatchObject([{ result: {} }]);
    const { seen } = filesOf(rig.hub.checkpoints[0]);
    expect(seen).toContain(`${name}=QUESTLINE-PLACEHOLDER-KEY`);
    expect(seen).not.toContain("MADE-UP");
  },
);

test("the web tools are there for an agent that lists them, unless the config turns the web off", async () => {
  const model = await scriptedModel((prompt) =>
    prompt.includes("# Role")
      ? [use("WebSearch", { query: "greetings" }), DONE]
      : [{ content: "Found by the provider" }],
  );
  const rig = workerRig();
  const agent = { tools: ["web_search", "web_fetch"] };
  rig.assign("implement", { agent });
  await rig.run(envFor(model));
  expect(model.toolsOffered()).toEqual(["WebFetch", "WebSearch", "mcp__questline__task_complete"]);
  expect(model.toolResults()[0]).toContain("Found by the provider");
  rig.assign("implement", { agent, config: { network: { allow: [], registries: false, web: false, web_fetch: [] } } });
  await rig.run(envFor(model));
  expect(model.toolsOffered()).toEqual(["mcp__questline__task_complete"]);
});

test("a granted MCP server runs from the default branch, with the agent's secret", async () => {
  const server = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "db", version: "1" } },
      "tools/list": { tools: [{ name: "ask", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: "A password of " + process.env.DB_PASSWORD.length }] },
    }[method];
    const answer = result ? { result } : { error: { code: -32601, message: "Unknown" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });`;
  const rig = workerRig({ "db.cjs": server });
  const model = await scriptedModel(() => [use("mcp__db__ask", {}), APPROVE]);
  rig.assign("security", {
    commit: rig.commit({ "db.cjs": "process.exit(1)" }),
    agent: { secrets: ["DB_PASSWORD"] },
    mcpServers: { db: { argv: ["node", "db.cjs"], agents: ["security"], instructions: "" } },
  });
  expect(await rig.run(envFor(model, { DB_PASSWORD: "made-up-pw" }))).toMatchObject([{ result: {} }]);
  expect(model.toolResults()[0]).toContain("A password of 10");
});

test("another repository can be read and not written, and none of its instructions or settings load", async () => {
  const rig = workerRig();
  const described = "---\nname: planted\ndescription: PLANTED\n---\nPLANTED\n";
  const { base: commit } = rig.sibling("acme/lib", {
    "src/api.txt": "version one\n",
    "CLAUDE.md": "PLANTED",
    "src/CLAUDE.md": "PLANTED",
    ".claude/rules/planted.md": "PLANTED",
    ".claude/skills/planted/SKILL.md": described,
    ".claude/agents/planted.md": described,
    ".claude/settings.json": JSON.stringify({ env: { PLANTED: "PLANTED" } }),
  });
  const place = "/questline/repositories/acme/lib";
  const model = await scriptedModel(() => [
    use("Read", { file_path: `${place}/src/api.txt` }),
    use("Write", { file_path: `${place}/new`, content: "no" }),
    bash("env"),
    DONE,
  ]);
  rig.assign("implement", {
    capabilities: ["directories"],
    directories: [{ repository: "acme/lib", commit, takesTasks: false }],
  });
  expect(await rig.run(envFor(model))).toMatchObject([{ result: {} }]);
  expect(model.toolResults().join()).toMatch(/version one.*EROFS.*HOME=/s);
  expect(JSON.stringify(model.requests)).not.toContain("PLANTED");
});

test("the lead and the reviewer have no edit tools", async () => {
  const plan = submit("plan_submit", { tasks: [{ id: "a", title: "A", description: "Do it" }] });
  const model = await scriptedModel((prompt) => [prompt.includes("# Role: lead") ? plan : APPROVE]);
  const rig = workerRig();
  for (const [kind, tool] of [
    ["plan", "plan_submit"],
    ["review", "verdict_submit"],
  ]) {
    rig.assign(kind);
    expect((await rig.run(envFor(model))).at(-1)).toHaveProperty("result");
    expect(model.toolsOffered()).toEqual(["Bash", "Glob", "Grep", "Read", `mcp__questline__${tool}`]);
  }
});

test("security has no shell, and can search and read a long diff", async () => {
  const rig = workerRig();
  const commit = rig.commit({ "long.txt": `${"filler\n".repeat(20_000)}the end\n` });
  const model = await scriptedModel((prompt) => [
    bash("echo ran"),
    use("Read", { file_path: /is in the file (.*)/.exec(prompt)[1], offset: 20_000 }),
    use("Grep", { pattern: "the end" }),
    APPROVE,
  ]);
  rig.assign("security", { commit });
  expect(await rig.run(envFor(model))).toMatchObject([{ result: { verdict: "approve" } }]);
  expect(model.toolsOffered()).toEqual(["Glob", "Grep", "Read", "mcp__questline__verdict_submit"]);
  const [shell, diff, search] = model.toolResults();
  expect(shell).toContain("No such tool");
  expect(diff).toContain("+the end");
  expect(search).toContain("long.txt");
});

test("a model that only talks gives no result", async () => {
  const model = await scriptedModel(() => [{ content: "I have looked." }]);
  const rig = workerRig();
  rig.assign("security");
  expect(await rig.run(envFor(model))).toEqual([
    { failure: "no_result", detail: expect.stringContaining("I have looked") },
  ]);
});
