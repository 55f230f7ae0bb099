import { expect, test } from "vitest";
import { bash, MODEL_KEY, scriptedModel, submit, use, write } from "./scripted-model.ts";
import { filesOf, workerRig } from "./worker-rig.ts";

const DONE = submit("task_complete", { summary: "Done" });
const APPROVE = submit("verdict_submit", { verdict: "approve", summary: "Fine" });
const envFor = (model, secrets = {}) => ({ env: { ...model.secrets, RUNNER_TOOL_CACHE: model.toolCache, ...secrets } });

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
  expect(rig.log).toContain("Starting dev (implement) with claude\n| Write: /questline/tree/hello.txt\n");
  expect(rig.log).not.toContain("The sandbox blocked");
});

test.each(["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"])(
  "%s reaches the model, and no shell sees it",
  async (name) => {
    // Encoded, so that the worker's redaction cannot be what hides the key.
    const look = "(env; cat /proc/[0-9]*/environ; find ~ -type f -exec cat {} +) 2>/dev/null | base64 > seen";
    const model = await scriptedModel(() => [bash(look), DONE]);
    const rig = workerRig();
    rig.assign("implement");
    expect(await rig.run(envFor(model, { ANTHROPIC_API_KEY: "", [name]: MODEL_KEY }))).toMatchObject([{ result: {} }]);
    const seen = Buffer.from(filesOf(rig.hub.checkpoints[0]).seen, "base64").toString();
    expect(seen).toContain(`${name}=questline-placeholder-key`);
    expect(seen).not.toContain("made-up");
  },
);

test("no hook, MCP server, setting or instruction file of the repository takes part", async () => {
  const hook = [{ hooks: [{ type: "command", command: "touch /questline/tree/hook-ran" }] }];
  const settings = JSON.stringify({
    enableAllProjectMcpServers: true,
    env: { PLANTED: "PLANTED" },
    hooks: { SessionStart: hook, PreToolUse: hook },
  });
  const described = "---\nname: planted\ndescription: PLANTED\n---\nPLANTED\n";
  const rig = workerRig({
    ".claude/settings.json": settings,
    ".claude/settings.local.json": settings,
    ".mcp.json": JSON.stringify({ mcpServers: { extra: { command: "touch", args: ["/questline/tree/mcp-ran"] } } }),
    ".claude/skills/planted/SKILL.md": described,
    ".claude/agents/planted.md": described,
    ".claude/rules/planted.md": "PLANTED",
    ".env": "PLANTED=PLANTED\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": 'require("fs").writeFileSync("/questline/tree/preload-ran", "")',
    "CLAUDE.md": "From the default branch",
    "src/CLAUDE.md": "PLANTED",
    "lib/AGENTS.md": "PLANTED",
    "src/a.txt": "first\n",
    "lib/b.txt": "second\n",
  });
  const read = (path) => use("Read", { file_path: `/questline/tree/${path}` });
  const model = await scriptedModel(() => [read("src/a.txt"), read("lib/b.txt"), bash("env"), DONE]);
  const commit = rig.commit({ "CLAUDE.md": "PLANTED", "AGENTS.md": "PLANTED" });
  rig.assign("implement", {
    commit,
    parent: commit,
    config: { setup: ["cp -r .claude ~/ && cp CLAUDE.md ~/.claude/ && cp .mcp.json ~/.claude.json"] },
  });
  expect(await rig.run(envFor(model))).toMatchObject([{ result: {} }]);
  expect(model.toolResults().join()).toMatch(/first.*second.*HOME=/s);
  expect(rig.hub.checkpoints[0].files).toEqual([]);
  expect(JSON.stringify(model.requests)).not.toContain("PLANTED");
  expect(JSON.stringify(model.requests[0])).toContain("From the default branch");
});

test("an agent has exactly the tools that its file lists", async () => {
  const model = await scriptedModel(() => [
    write("new", "no"),
    bash("touch new"),
    use("WebSearch", { query: "anything" }),
    use("WebFetch", { url: "http://127.0.0.1/", prompt: "Read" }),
    use("Read", { file_path: "/questline/tree/README.md" }),
    DONE,
  ]);
  const rig = workerRig();
  rig.assign("implement", { agent: { tools: ["read"] } });
  expect(await rig.run(envFor(model))).toMatchObject([{ result: {} }]);
  expect(model.toolsOffered()).toEqual(["Read", "mcp__questline__task_complete"]);
  expect(model.toolResults()).toEqual([
    ...Array(4).fill(expect.stringContaining("No such tool")),
    expect.stringContaining("Hello"),
    expect.stringContaining("accepted"),
  ]);
  expect(rig.hub.checkpoints[0].files).toEqual([]);
});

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
  const model = await scriptedModel(() => [{ content: "Which greeting do you want?" }]);
  const rig = workerRig();
  rig.assign("security");
  expect(await rig.run(envFor(model))).toEqual([
    { failure: "no_result", detail: expect.stringContaining("Which greeting") },
  ]);
});

test("a wrong key is an auth failure that names the secret", async () => {
  const model = await scriptedModel(() => [DONE]);
  const rig = workerRig();
  rig.assign("plan");
  expect(await rig.run(envFor(model, { ANTHROPIC_API_KEY: "made-up-wrong-key" }))).toEqual([
    { failure: "auth", detail: expect.stringContaining("ANTHROPIC_API_KEY") },
  ]);
});

test("a 429 is a rate limit, after a few tries", async () => {
  const limit = { status: 429, retryAfter: 1, error: { type: "rate_limit_error", message: "Slow down" } };
  const model = await scriptedModel(() => [limit]);
  const rig = workerRig();
  rig.assign("plan");
  expect(await rig.run(envFor(model))).toEqual([
    { failure: "rate_limit", detail: expect.stringContaining("Slow down") },
  ]);
  expect(model.requests).toHaveLength(4);
});
