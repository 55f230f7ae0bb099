// docs/setup.md, pasted into a shell block by block, from the packed command to a merged quest. Two things differ from
// GitHub: `gh secret set` only records its arguments, and the organisation's config names a scripted agent, so no model is called.
import { readFileSync } from "node:fs";
import { chmod, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { strToU8, zipSync } from "fflate";
import { beforeAll, expect, onTestFailed, onTestFinished, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { startHub } from "../../app/hub.ts";
import { CONFIG_PATH, GATE } from "../../core/names.ts";
import { at, refusal, standIn } from "../local/stand-in.ts";
import { agentSource } from "../support/script.ts";
import { AGENT } from "../support/story.ts";

const page = readFileSync("docs/setup.md", "utf8");
const manifest = parse(readFileSync("app.yml", "utf8"));
const SYSTEM_PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
const PATIENCE = { timeout: 180_000, interval: 1000 };

function block(heading: string, language = "sh") {
  return new RegExp(`^## ${heading}\\n[^]*?^\`\`\`${language}\\n([^]*?)^\`\`\``, "m").exec(page)![1]!;
}

/** A wheel that leads to Debian's pytest, so that pip needs no index. */
const PYTEST = zipSync({
  "debian.pth": strToU8("/usr/lib/python3/dist-packages\n"),
  "pytest-7.dist-info/METADATA": strToU8("Metadata-Version: 2.1\nName: pytest\nVersion: 7\n"),
  "pytest-7.dist-info/WHEEL": strToU8("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
  "pytest-7.dist-info/RECORD": strToU8(""),
});

/** Neither has a .gitignore. Their tests pass only once the agent has written greet.txt. */
const PROJECTS = {
  Node: {
    "package.json": '{"name": "app", "scripts": {"test": "node --test"}, "dependencies": {"words": "file:words"}}',
    "package-lock.json": JSON.stringify({
      lockfileVersion: 3,
      packages: {
        "": { name: "app", dependencies: { words: "file:words" } },
        "node_modules/words": { resolved: "words", link: true },
        words: {},
      },
    }),
    ".npmrc": "audit=false\nupdate-notifier=false\n",
    "words/package.json": "{}",
    "words/index.js": 'module.exports = "hello\\n";\n',
    "greet.test.js":
      'require("node:assert").equal(require("node:fs").readFileSync("greet.txt", "utf8"), require("words"));\n',
  },
  Python: {
    "requirements.txt": "--no-index\n--find-links wheels\n",
    "wheels/pytest-7-py3-none-any.whl": PYTEST,
    "tests/test_greet.py": 'def test_greet():\n    assert open("greet.txt").read() == "hello\\n"\n',
  },
};

const agent = agentSource({
  implement: (it) => {
    it.write("greet.txt", "hello\n");
    it.say(
      it
        .sh("if [ -d .venv ]; then touch .venv/more && .venv/bin/python -m pytest; else npm test; fi && echo passed")
        .slice(-7),
    );
    it.done();
  },
});

let prefix = "";

beforeAll(async () => {
  prefix = await mkdtemp(join(tmpdir(), "questline-test-"));
  // The variable keeps npm from building again.
  await execa({ env: { QUESTLINE_INSTALLING: "1" } })`npm pack --silent --pack-destination ${prefix}`;
  await execa({ cwd: prefix, env: { npm_config_prefix: prefix } })`bash -ec ${block("Get the command")}`;
  await mkdir(join(prefix, "bin"), { recursive: true });
  await writeFile(join(prefix, "bin/gh"), '#!/bin/sh\necho "gh was given: $*"\n');
  await chmod(join(prefix, "bin/gh"), 0o755);
  return () => rm(prefix, { recursive: true });
}, 600_000);

test.each([
  ["Node", "actions"],
  ["Python", "actions"],
  ["Node", "app"],
] as const)("a new user with a %s repository gets a gated pull request in %s mode", async (project, mode) => {
  const { github, admin, writer, clone, dir } = await standIn({
    app: { slug: "questline", permissions: manifest.default_permissions, events: manifest.default_events },
    repository: { files: { ...PROJECTS[project], "tools/agent.cjs": agent } },
    runnerEnv: { PATH: SYSTEM_PATH },
  });
  const targets = [{ cli: "command", argv: AGENT }];
  await github.createRepository({ fullName: "acme/.github", files: { [CONFIG_PATH]: stringify({ targets }) } });
  // As in a new repository on GitHub.
  const setting = admin.actions.setGithubActionsDefaultWorkflowPermissionsRepository;
  await setting({ ...at, can_approve_pull_request_reviews: false });

  let steps = block("Three steps, with no server");
  if (mode === "app") {
    const { id: appId, privateKey, webhookSecret } = github.app;
    const hub = await startHub({
      appId,
      privateKey,
      webhookSecret,
      apiUrl: github.apiUrl,
      host: "127.0.0.1",
      port: 0,
      logLevel: "warn",
    });
    onTestFinished(() => hub.close());
    github.setWebhookUrl(hub.webhookUrl);
    const first = block("With a server")
      .replace("https://questline.example.com", hub.url)
      .replace("123456", `${appId}`);
    steps = steps.replace(/.*\n/, first);
  }

  const { path: cwd } = await clone(github.tokens.admin);
  await writeFile(join(dir, ".gitconfig"), "[user]\nname = New User\nemail = new@example.com\n");
  const env = { PATH: `${prefix}/bin:${SYSTEM_PATH}`, HOME: dir, GH_TOKEN: github.tokens.admin };
  /** In a terminal, where each question gets its default answer. */
  async function paste(text: string) {
    const shell = execa("script", ["--quiet", "--return", "--command", `set -e\n${text}`, "/dev/null"], {
      cwd,
      env,
      extendEnv: false,
    });
    shell.stdout.on("data", (chunk) => /\[y\/n] /i.test(String(chunk)) && shell.stdin.write("\n"));
    return (await shell).stdout;
  }

  const said = await paste(steps);
  expect(said).toMatch(/Done: Create the labels[^]*Not done: Require[^]*gh was given: secret set ANTHROPIC_API_KEY/);
  const shown = project === "Node" ? parse(block("Three steps, with no server", "yaml")) : {};
  expect(parse(readFileSync(join(cwd, CONFIG_PATH), "utf8"))).toMatchObject(shown);
  expect(await paste("questline validate")).toContain("0 errors, 0 warnings");
  expect(await paste(block("Require the gate"))).toContain(`Done: Require ${GATE}`);

  await writer.issues.create({ ...at, title: "Greet people", labels: ["quest"] });
  const logs = () => github.jobs().map(({ log }) => log.replace(/^\| PROMPT .*\n/gm, ""));
  const pull = { ...at, pull_number: 2 };
  const hasEnded = async () => {
    const { data } = await writer.issues.get({ ...at, issue_number: 1 });
    return JSON.stringify(data.labels).includes("needs-you") || (await writer.pulls.list(at)).data.length > 0;
  };
  await vi.waitUntil(hasEnded, PATIENCE);
  onTestFailed(() => console.log(logs().join("\n").slice(-5000)));
  expect((await writer.pulls.list(at)).data).toHaveLength(1);
  expect(logs().join("\n")).toContain('SAID "passed\\n"');
  // What `setup` and the tests left behind is no part of the change.
  expect((await writer.pulls.listFiles(pull)).data.map(({ filename }) => filename)).toEqual(["greet.txt"]);
  await vi.waitFor(() => writer.pulls.merge(pull), PATIENCE);

  await github.idle();
  const unreviewed = { ...at, path: "a.txt", message: "Skip the gate", content: "" };
  expect(await refusal(writer.repos.createOrUpdateFileContents(unreviewed))).toContain(GATE);
});
