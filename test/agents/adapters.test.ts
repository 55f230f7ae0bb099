import { describe, expect, test } from "vitest";
import { toolsOf } from "../../agents/access.ts";
import { claude } from "../../agents/adapters/claude.ts";
import { chooseTarget, DEFAULT_TARGETS, SECRET_NAMES, targetProblems } from "../../agents/adapters/index.ts";
import { assignmentOf } from "./assignments.ts";

const script = { cli: "command", argv: ["node", "{repo}/a b.js", "$HOME"] };
const launch = {
  prompt: "Go",
  mcpUrl: "http://127.0.0.1:1/mcp",
  scratch: "/scratch",
  tools: ["read", "shell"],
  mcpServers: {},
  directories: {},
};

describe("targets", () => {
  test.each([
    ["none", [], []],
    ["an unsupported CLI beside a supported one", [{ cli: "codex" }, { cli: "claude" }], []],
    ["only unsupported CLIs", [{ cli: "codex" }], [[0, "cli"]]],
    ["a command without argv", [{ cli: "claude" }, { cli: "command" }], [[1, "argv"]]],
    ["argv on claude", [{ cli: "claude", argv: ["x"] }], [[0, "argv"]]],
  ])("the problems of %s", (_name, targets, paths) => {
    expect(targetProblems(targets).map(({ path }) => path)).toEqual(paths);
  });

  test("the first usable one is chosen, and an unset secret is no key", () => {
    const { choice, skipped } = chooseTarget([{ cli: "codex" }, { cli: "claude" }, script], { ANTHROPIC_API_KEY: "" });
    expect(choice).toMatchObject({ target: script, credentials: [] });
    expect(skipped).toEqual([
      expect.stringMatching(/^codex: .*not supported/),
      expect.stringMatching(/^claude: .*no key/),
    ]);
  });

  test("with none listed, the CLI that has a key runs, with one login", () => {
    const { choice } = chooseTarget(DEFAULT_TARGETS, { ANTHROPIC_API_KEY: "a", CLAUDE_CODE_OAUTH_TOKEN: "b" });
    expect(choice).toMatchObject({ adapter: claude, credentials: [{ secret: "ANTHROPIC_API_KEY" }] });
    expect(SECRET_NAMES).toEqual(["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL"]);
  });

  test("one that lacks a required capability is passed over, unless it declares it", () => {
    const able = { ...script, capabilities: ["images"] };
    const { choice, skipped } = chooseTarget([script, able], {}, ["images", "directories"]);
    expect(choice.target).toBe(able);
    expect(skipped).toEqual([expect.stringMatching(/^command: it lacks images, .*`capabilities`/)]);
  });

  test("a command's argv stays as written, but for {repo}", () => {
    const { adapter } = chooseTarget([script], {}).choice;
    expect(
      adapter.buildInvocation({ ...launch, assignment: assignmentOf("review"), target: script, rules: "/$&" }),
    ).toEqual({
      argv: ["node", "/$&/a b.js", "$HOME"],
      env: {
        QUESTLINE_ASSIGNMENT: "review",
        QUESTLINE_ROLE: "reviewer",
        QUESTLINE_TASK: "greet",
        QUESTLINE_ROUND: "1",
        QUESTLINE_AGENT: "reviewer",
        QUESTLINE_TOOLS: "read,shell",
        QUESTLINE_MCP_SERVERS: "{}",
        QUESTLINE_DIRECTORIES: "{}",
      },
      stdin: "Go",
    });
  });
});

describe("Claude Code", () => {
  const parse = (event) => claude.parseLine(JSON.stringify(event));

  test.each([
    ["plan", "Read,Glob,Grep,Bash"],
    ["review", "Read,Glob,Grep,Bash"],
    ["security", "Read,Glob,Grep"],
  ])("%s gets only %s", (kind, tools) => {
    const { argv } = claude.buildInvocation({
      ...launch,
      tools: toolsOf(assignmentOf(kind)),
      target: { cli: "claude" },
    });
    expect(argv).toContain(`--tools=${tools}`);
  });

  test("events become the model's name and activity, and other lines stay text", () => {
    const content = [
      { type: "text", text: "Looking." },
      { type: "tool_use", name: "Bash", input: { command: "npm test" } },
      { type: "tool_use", name: "mcp__questline__task_complete", input: { summary: "Done" } },
    ];
    expect(parse({ type: "system", subtype: "init", model: "m" })).toEqual([{ type: "model", model: "m" }]);
    expect(parse({ type: "assistant", message: { content } }).map(({ text }) => text)).toEqual([
      "Looking.",
      "Bash: npm test",
      "task_complete",
    ]);
    expect(parse({ type: "user", message: { content: [{ type: "tool_result", content: "a file" }] } })).toEqual([]);
    expect(parse({ type: "something_new" })).toEqual([]);
    expect(claude.parseLine("{half")).toEqual([{ type: "output", text: "{half" }]);
  });

  test.each([
    ["auth", { api_error_status: 401, result: "Bad key" }],
    ["auth", { api_error_status: 400, result: "Credit balance is too low" }],
    ["rate_limit", { api_error_status: 429, result: "Later" }],
    ["rate_limit", { api_error_status: 529, result: "Overloaded" }],
    ["context", { api_error_status: 400, terminal_reason: "prompt_too_long", result: "Too long" }],
    ["crash", { api_error_status: null, result: "Connection refused" }],
  ])("a failed call that calls itself a success is %s: %j", (failure, fields) => {
    const [{ stop }] = parse({
      type: "result",
      subtype: "success",
      is_error: true,
      terminal_reason: "api_error",
      ...fields,
    });
    expect(claude.classifyExit({ code: 1, output: "", reported: stop })).toEqual({
      failure,
      detail: expect.stringContaining(fields.result),
    });
  });

  test("a clean exit alone is no result", () => {
    expect(parse({ type: "result", subtype: "success", is_error: false, result: "Done" })).toEqual([]);
    expect(claude.classifyExit({ code: 0, output: "Done" }).failure).toBe("no_result");
  });
});
