import { describe, expect, test } from "vitest";
import { toolsOf } from "../../agents/access.ts";
import { claude } from "../../agents/adapters/claude.ts";
import { WIRES } from "../../agents/adapters/protocols.ts";
import { ADAPTERS, packageFor, targetProblems } from "../../agents/adapters/index.ts";
import { assignmentOf } from "./assignments.ts";

const adapter = (name) => ADAPTERS.find(({ cli }) => cli === name);
const script = { cli: "command", argv: ["node", "{repo}/a b.js", "$HOME"] };
const launch = {
  prompt: "Go",
  mcpUrl: "http://127.0.0.1:1/mcp",
  state: "/state",
  logins: [],
  tools: ["read", "shell"],
  mcpServers: {},
  directories: {},
};

describe("targets", () => {
  test.each([
    ["none", [], []],
    ["an unsupported CLI beside a supported one", [{ cli: "made-up" }, { cli: "claude" }], []],
    ["only unsupported CLIs", [{ cli: "made-up" }], [[0, "cli"]]],
    ["a command without argv", [{ cli: "claude" }, { cli: "command" }], [[1, "argv"]]],
    ["argv on claude", [{ cli: "claude", argv: ["x"] }], [[0, "argv"]]],
    ["a package with no version", [{ cli: "acp", argv: ["x"], package: "x" }], [[0, "package"]]],
    ["a package's program as a path", [{ cli: "acp", argv: ["../x"], package: "x", version: "1.0.0" }], [[0, "argv"]]],
  ])("the problems of %s", (_name, targets, paths) => {
    expect(targetProblems(targets).map(({ path }) => path)).toEqual(paths);
  });

  test("a target's version replaces the pinned one", () => {
    expect(packageFor(claude, { cli: "claude", version: "9.9.9" })).toEqual({ ...claude.package, version: "9.9.9" });
    expect(packageFor(adapter("command"), script)).toBeUndefined();
  });

  test("a command's argv stays as written, but for {repo}", () => {
    expect(
      adapter("command").buildInvocation({
        ...launch,
        assignment: assignmentOf("review"),
        target: script,
        rules: "/$&",
      }),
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
    expect(
      parse({ type: "assistant", message: { content } })
        .filter(({ type }) => type === "activity")
        .map(({ text }) => text),
    ).toEqual(["Looking.", "Bash: npm test", "task_complete"]);
    expect(parse({ type: "user", message: { content: [{ type: "tool_result", content: "a file" }] } })).toEqual([]);
    expect(parse({ type: "something_new" })).toEqual([]);
    expect(claude.parseLine("{half")).toEqual([{ type: "output", text: "{half" }]);
  });

  test.each([
    ["auth", { api_error_status: 401, result: "Bad key" }],
    ["rate_limit", { api_error_status: 400, result: "Credit balance is too low" }],
    ["rate_limit", { api_error_status: 429, result: "Later" }],
    ["rate_limit", { api_error_status: 529, result: "Overloaded" }],
    ["context", { api_error_status: 400, terminal_reason: "prompt_too_long", result: "Too long" }],
    ["crash", { api_error_status: null, result: "Connection refused" }],
  ])("a failed call that calls itself a success is %s: %j", (failure, fields) => {
    const [, { stop }] = parse({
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
    expect(parse({ type: "result", subtype: "success", is_error: false, result: "Done" })).toMatchObject([
      { type: "usage" },
    ]);
    expect(claude.classifyExit({ code: 0, output: "Done" }).failure).toBe("no_result");
  });
});

test.each(ADAPTERS)("$cli takes any line without failing", (each) => {
  for (const line of ["", "{", "null", "{}", '{"type":7}', '{"type":"assistant.message"}', "429 Too Many Requests"]) {
    expect(each.parseLine(line).filter(({ type }) => type === "stop")).toEqual([]);
  }
});

test("a refusal by the key proxy is not taken for a bad key", () => {
  const error = { name: "APIError", data: { message: "Questline's key proxy refused this request", statusCode: 403 } };
  const [{ stop }] = adapter("opencode").parseLine(JSON.stringify({ type: "error", sessionID: "s", error }));
  expect(stop.failure).toBe("crash");
});

describe("protocols", () => {
  test.each([
    [
      "openai_responses",
      { tools: [{ type: "function" }], input: [{ content: [{ image_url: "data:image/png," }] }] },
      [],
    ],
    ["openai_responses", { input: [{ tools: [{ type: "web_search" }] }] }, ["web_search"]],
    ["openai_responses", { tools: [{ type: "mcp" }] }, ["web_fetch"]],
    ["openai_chat", { messages: [{ content: [{ image_url: { url: "https://example.com/a" } }] }] }, ["web_fetch"]],
    ["openai_chat", { web_search_options: {} }, ["web_search"]],
    ["gemini", { tools: [{ functionDeclarations: [] }] }, []],
    ["gemini", { tools: { google_search: {}, urlContext: {} } }, ["web_search", "web_fetch"]],
    ["gemini", { contents: [{ parts: [{ file_data: {} }] }] }, ["web_fetch"]],
  ])("%s: %j has the provider use %j", (protocol, body, tools) => {
    expect(WIRES[protocol].webUse(body)).toEqual(tools);
  });

  test.each([
    ["openai_chat", "http://lab:11434", "http://lab:11434/v1"],
    ["openai_chat", "https://lab/api/v4", "https://lab/api/v4"],
    ["anthropic", "http://lab:11434/v1/", "http://lab:11434"],
    ["gemini", "https://lab/gemini/v1beta", "https://lab/gemini"],
  ])("%s at %s is reached under %s", (protocol, url, base) => {
    expect(WIRES[protocol].base(url)).toBe(base);
  });

  test.each([
    "/files",
    "/responses/resp_1",
    "/v1/messages/batches",
    "/v1beta/files",
    "/v1beta/models/m:batchGenerateContent",
  ])("no key is lent for %s", (path) =>
    expect(Object.values(WIRES).filter(({ allowPaths }) => allowPaths.test(path))).toEqual([]),
  );
});
