import { describe, expect, test } from "vitest";
import { targetProblems } from "../../agents/adapters/index.ts";
import { readConfig } from "../../core/config-file.ts";
import { DEFAULT_CONFIG } from "../../core/config.ts";

function read(text: string) {
  const { value: config, problems } = readConfig(".github/questline.yml", text, targetProblems);
  return { config, problems };
}
const CLEAN = `label: quest
setup: [npm ci]
verify: [npm test]
max_parallel: 4
targets:
  - cli: claude
  - cli: codex
  - cli: command
    argv: [node, "{repo}/tools/my-agent.js"]
`;

test("a config with every kind of key is read", () => {
  expect(read(CLEAN)).toMatchObject({
    problems: [],
    config: { setup: ["npm ci"], sandbox: true, targets: [{ cli: "claude" }, { cli: "codex" }, { cli: "command" }] },
  });
});

test.each(["", "# nothing yet\n", "---\n", "setup:\nverify:\ngate:\n  scope:\n"])("%j means the defaults", (text) => {
  expect(read(text)).toEqual({ config: { ...DEFAULT_CONFIG, knowledge: "" }, problems: [] });
});

test.each([
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR", CLEAN.replaceAll("\n", "\r")],
  ["no-break spaces", CLEAN.replaceAll(": ", ":\u00A0").replaceAll("  ", "\u00A0\u00A0")],
  ["a BOM", `\uFEFF${CLEAN}`],
  ["trailing spaces", CLEAN.replaceAll("\n", "  \n")],
  ["capitals", CLEAN.replace("label", "Label").replace("cli: claude", "CLI: Claude")],
  ["a dash for an underscore", CLEAN.replace("max_parallel", "max-parallel")],
  ["one command for a list", CLEAN.replace("[npm test]", "npm test")],
  ["a bare CLI name", CLEAN.replace("cli: claude", "claude")],
  ["a closing `---`", `${CLEAN}---\n`],
  ["a quoted number", CLEAN.replace(": 4", ': "4"')],
])("a config saved with %s reads like a clean one", (_, text) => {
  expect(read(text)).toEqual(read(CLEAN));
});

describe("a broken config gets its line and cause", () => {
  test.each([
    ["label: quest\nverfy: [npm test]\n", 2, "Did you mean `verify`?"],
    ["label: quest\n\nmax_parallel: lots\n", 3, "`max_parallel` must be a whole number from 1 to 100"],
    ["sandbox: maybe\n", 1, "`sandbox` must be `true` or `false`"],
    ["gate:\n\tscope: quests\n", 2, "tabs"],
    ["gate:\n  scope: some\n", 2, "must be one of: all, quests"],
    ["gate:\nscope: quests\n", 2, "check its indentation"],
    ["verify: [a]\nVerify: [b]\n", 2, "appears twice"],
    ["verify:\n  - echo a\n  - echo: b\n", 3, "put it in quotes"],
    ["verify: [npm test\nsetup: []\n", 2, "not valid YAML"],
    ["```yaml\nlabel: quest\n```\n", 1, "Markdown fence"],
    ["label:quest\n", 1, "a space after each colon"],
    ["network:\n  allow: [https://example.com]\n", 2, "not a URL"],
    ["targets:\n  - cli: claude\n  - cli: command\n", 3, "argv"],
    ["targets:\n  - cli: cladue\n", 2, "no supported CLI"],
    ["verify: [*.test.js]\n", 1, "quote text that starts with *"],
    ["l\0a\0b\0", 1, "Save it as UTF-8"],
    ["label: quest\ngate.scope: quests\n", 2, "Nest it"],
    ["label: quest\n\nverify: *checks\n", 3, "no anchor"],
    ["targets:\n  - cli: command\n    argv: [node, {repo}/x]\n", 3, "Put it in quotes"],
    ["targets:\n  - cli: command\n    argv:\n      - {repo}/x\n", 4, "Put it in quotes"],
  ])("%$", (text, line, cause) => {
    expect(read(text).problems[0]).toEqual({
      file: ".github/questline.yml",
      line,
      severity: "error",
      message: expect.stringContaining(cause),
    });
  });

  test("an alias bomb or endless nesting is refused", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`);
    expect(read(["k0: &k0 [x]", ...levels].join("\n")).problems).toHaveLength(1);
    expect(read(`verify: ${"[".repeat(20_000)}${"]".repeat(20_000)}`).problems).toHaveLength(1);
  });

  test("so is a bomb of merge keys", () => {
    const levels = Array.from({ length: 45 }, (_, n) => `k${n + 1}: &k${n + 1} {<<: [*k${n}, *k${n}]}`);
    expect(read(["k0: &k0 {a: b}", ...levels].join("\n")).problems[0]?.message).toContain("too much text");
  });
});

test("a branch's number and a server's name stay as they were typed", () => {
  const { config } = read("base: 1.10\nmcp_servers:\n  my-docs: {argv: [x], agents: dev}\n");
  expect(config).toMatchObject({ base: "1.10", mcp_servers: { "my-docs": { agents: ["dev"] } } });
});
