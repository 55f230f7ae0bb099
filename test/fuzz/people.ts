// What people type: comments, issues, configs and agent files.
import assert from "node:assert/strict";
import { findInstructions } from "../../agents/instructions.ts";
import { scrubbed } from "../../app/secrets.ts";
import { code, fenced, inline, quoted } from "../../app/wording/text.ts";
import { parseCommand, parseReply } from "../../core/commands.ts";
import { LIMITS } from "../../core/limits.ts";
import { overlapTest, pathMatcher } from "../../core/paths.ts";
import { readTaskSettings } from "../../core/task-settings.ts";
import { visibleText } from "../../core/visible-text.ts";
import { AGENTS, CONFIG, load } from "../agents/loader/sources.ts";
import type { Parser } from "./parsers.ts";
import { texts } from "./shapes.ts";

const words = (list: string) => list.split(" ");

const MARKDOWN = [
  ...words("` ``` ~~~ < > <!-- --> <a </a> <script <? <! <![CDATA[ [ ] ]( ) ![ [^a] [a]: | - : = * _ \\ \" ' & # @"),
  ...words("http://a www. <img"),
  "- ",
  "> ",
  "    ",
  "\n\n",
  "|-|\n",
  "```questline\n",
];
const COMMANDS = [...MARKDOWN, ...words("/quest /QUEST approve . , ____ On wrote:"), "/quest ", "-- "];
const YAML = [
  ...words("[ ] { } , &a *a <<: | > ? ! !!binary \" ' # --- ( ) * \\ _ - . / {repo} Read Bash( null __proto__"),
  ...words("a: - tools: name: skills: cli: description:").map((word) => `${word} `),
  "\n  ",
];
const GLOBS = words("* ** / . ? [ ] [a-z] { } {a,b} {1..9} , ( ) +( *( @( !( | + ! \\ *a **/ /*");
const KEYS = words('-----BEGIN PRIVATE KEY----- ghp_ AKIA xoxb- sk- npm_ _authToken= https:// aws secret = : - " /');

function teamFile(path: string, most: number, frames: string[]): Parser {
  return {
    most,
    inputs: texts(YAML, frames),
    async read(text) {
      const { problems, agents } = await load({ [path]: text });
      assert(agents.length > 0, "no agent is left");
      for (const { file, line, message } of problems) {
        assert(file && line >= 1 && line <= text.split(/\r\n?|\n/).length + 1, `${file}:${line} is no place`);
        assert(message && message.length <= 500, `a message of ${message.length} characters`);
      }
    },
  };
}

const under = (keys: string, before = "") => words(keys).map((key) => `${before}${key}: §`);
const frontMatter = (keys: string) => [
  "§",
  "---\n§\n---\nHelp.",
  "---\nname: a\n---\n§",
  ...under(keys, "---\n").map((fields) => `${fields}\n---\nHelp.`),
];

export const TYPED: Record<string, Parser> = {
  command: {
    most: LIMITS.postChars,
    inputs: texts(COMMANDS, ["§", "/quest §", "/quest revise\n§"]),
    read(text) {
      assert.match(parseCommand(text)?.name ?? "none", /^\S{1,50}$/);
      assert.equal(parseCommand(text.replace(/^/gm, "> ")), undefined, "a quoted command counts");
      assert((parseReply(text)?.text.length ?? 0) <= text.length);
    },
  },
  issue: {
    most: LIMITS.postChars,
    inputs: texts(MARKDOWN),
    read(text) {
      const block = readTaskSettings(visibleText(text));
      if ("body" in block) assert.doesNotMatch(block.body, /(?<![^\p{ASCII}])\u200B|\0/u);
    },
  },
  posted: {
    most: LIMITS.postChars,
    inputs: texts(COMMANDS),
    read(text) {
      for (const post of [inline, quoted, code, fenced])
        assert.doesNotMatch(post(text), /(^|[\s>`])(\/quest\b|@[a-z\d])|#\d/i);
    },
  },
  secrets: {
    most: LIMITS.messageBytes,
    inputs: texts([...KEYS, "-----BEGIN RSA PRIVATE KEY-----\n", `ghp_${"a1B2".repeat(9)} `]),
    read: async (text) => assert.equal(typeof (await scrubbed(text)), "string"),
  },
  config: teamFile(CONFIG, LIMITS.configBytes, [
    "§",
    ...under("label setup targets protected_paths gate _extends network knowledge repositories policy budget base"),
  ]),
  "native-agent": teamFile(`${AGENTS}/a.yml`, LIMITS.agentBytes, [
    "§",
    ...under("name objective tools paths skills system_prompt targets permissions", "role: dev\n"),
  ]),
  "claude-agent": teamFile(
    ".claude/agents/a.md",
    LIMITS.agentBytes,
    frontMatter("name description tools disallowedTools skills"),
  ),
  "copilot-agent": teamFile(".github/agents/a.agent.md", LIMITS.agentBytes, frontMatter("description tools")),
  "team-command": teamFile(".github/questline/commands/a.md", LIMITS.agentBytes, frontMatter("description agent")),
  instructions: {
    most: 2 ** 20,
    inputs: texts([...GLOBS, ...YAML], frontMatter("applyTo")),
    async read(text) {
      const path = ".github/instructions/a.instructions.md";
      const scope = { patterns: [], changed: [`src/${"a".repeat(60)}.ts`] };
      const { given, leftOut, others } = await findInstructions([path], scope, async () => new Map([[path, text]]));
      assert.equal(given.length + leftOut.length + others.length, text.trim() ? 1 : 0);
    },
  },
  glob: {
    most: 1_000,
    inputs: texts(GLOBS),
    read(glob) {
      for (const path of ["a".repeat(250), "a/".repeat(500), `${"a".repeat(60)}/`.repeat(10)])
        assert.equal(typeof pathMatcher([glob])(`${path}z`), "boolean");
      assert(overlapTest([glob])([glob]), "a glob does not overlap itself");
    },
  },
};
