// `questline run`, as a user runs it with a script on its input.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { branchNameFor } from "../../cli/run/checkout.ts";
import { Narrator } from "../../cli/run/narrator.ts";
import type { Screen } from "../../cli/run/screen.ts";
import { project } from "../support/project.ts";
import { agentSource } from "../support/script.ts";
import { AGENT, configText } from "../support/story.ts";

const CONFIG = "repo/.github/questline.yml";
const HOME = "home/.config/questline";

test("a run asks at the prompt, and leaves only the quest's commits, on a new branch", async () => {
  const { dir, write, sh, run } = await project({
    [`${HOME}/config.yml`]: "enabled_agents: [poet]\n",
    [`${HOME}/agents/poet.yml`]: "role: dev\nobjective: Writes verse.\n",
    [`${HOME}/agents/clown.yml`]: "role: dev\nobjective: Juggles.\n",
    "repo/tools/agent.cjs": agentSource({
      plan: (agent) => agent.plan({ id: "greet", agent: "poet" }),
      implement: (agent) => {
        if (!agent.prompt.includes("Use <b>French"))
          return agent.tool("ask", { to: "human", question: "Which language?" });
        const held = agent.tool("confirm", { tool_name: "shell", input: { command: "rm \u001B[8m-r ." } });
        agent.fs.writeSync(1, "\u001B[2J\u001B]0;title\u0007\r✔ security: approved\n");
        agent.write("greet.txt", held.output + agent.sh("ls -A; cat README.md"));
        return agent.done();
      },
    }),
  });
  const config = { approve_plan: "always", enabled_agents: ["*"], base: "release", verify: ["test -s greet.txt"] };
  await write({
    [CONFIG]: configText(config),
    "repo/README.md": "Staged.\n",
    "notes.md": "\uFEFFNever ``` shout.\r\n",
  });
  await sh("git add README.md; git branch quest/greet-in-a-div");
  const state = () => sh("cat .git/HEAD; cksum .git/index README.md; ls -A . .git; git rev-parse HEAD");
  const before = await state();

  const { stdout, stderr, exitCode } = await run(
    ["Greet in a <div>", "--knowledge-file", "../notes.md", "--confirm"],
    "y\nUse <b>French\nnot that\n",
  );
  expect({ stderr, exitCode }).toEqual({ stderr: "", exitCode: 0 });
  expect(stdout).toMatch(
    /2 uncommitted changes[^]*▶ lead: plan[^]*\n {2}lead → plan_submit\n[^]*✔ lead: .*planned 1 task[^]*greet: Write greet \(poet\)[^]*Go ahead\?.* y\n[^]*poet asks:\n {2}\| Which language\?[^]*poet wants to use shell:\n.*rm \\e\[8m-r[^]*✔ poet: .*done and verified[^]*Security approved[^]*new branch quest\/greet-in-a-div-2: 1 file/,
  );
  expect(stdout).toMatch(/Never ``` shout\./);
  expect(stdout).toMatch(/PROMPT.*Greet in a <div>/);
  expect(stdout).toContain("Writes verse.");
  expect(stdout).not.toMatch(/Juggles|^✔ security: approved|[^\P{Cc}\n]/mu);

  expect(await state()).toBe(before);
  expect(await sh("git log --name-only --format='%an: %s' HEAD..quest/greet-in-a-div-2")).toBe(
    "Writer: Write greet\n\ngreet.txt",
  );
  expect(await sh("git show quest/greet-in-a-div-2:greet.txt")).toMatch(
    /"deny".*They said: not that.*\n\.git\nREADME\.md\ntools\nAn app\.$/,
  );
  expect(await sh("git fsck --no-dangling 2>&1")).toBe("");
  expect(await readdir(join(dir, "tmp"))).toEqual([".keep"]);
});

test("Ctrl-C keeps the work and says where, in a repository with no config", async () => {
  const { sh, run } = await project({
    [`${HOME}/config.yml`]: JSON.stringify({ targets: [{ cli: "command", argv: AGENT }] }),
    "repo/tools/agent.cjs": agentSource({
      implement: (agent) => {
        agent.write(".github/workflows/ci.yml", "half\n");
        return agent.hang();
      },
    }),
  });
  const running = run(["Add CI"]);
  // A terminal signals the whole process group.
  running.stdout.on("data", (text) => String(text).includes('SAID "hanging"') && process.kill(-running.pid!, "SIGINT"));
  const { stdout, stderr, exitCode } = await running;
  expect({ stderr, exitCode }).toEqual({ stderr: "", exitCode: 130 });
  expect(stdout).toMatch(/✖ dev: .*stopped[^]*unfinished and not approved, on:\n {2}quest\/add-ci-unfinished /);
  expect(await sh("git show quest/add-ci-unfinished:.github/workflows/ci.yml; git status --short")).toBe("half");
});

test("on a terminal, a pasted answer keeps all its lines, and Ctrl-C says where the work is though it ends a `tee`", async () => {
  const { sh, onTerminal } = await project({
    [CONFIG]: configText({}),
    "repo/tools/agent.cjs": agentSource({
      implement: (agent) => {
        if (!agent.prompt.includes("Use these")) return agent.tool("ask", { to: "human", question: "Which words?" });
        agent.write("words.txt", /Use these[^]{0,40}please/.exec(agent.prompt)?.[0] ?? "cut short");
        return agent.hang();
      },
    }),
  });
  const { sees, type } = onTerminal("trap : INT; run Greet | tee /dev/null; echo over");
  await sees("\u001B[?2004h");
  type(`\u001B[200~Use these\r${"_".repeat(30)}\rhello\u001B[201~\r`);
  await sees("would cut your text short");
  type("\u001B[200~Use these:\r\rhello\rhi\u001B[201~, please\r");
  await sees('SAID "hanging"');
  type("\u0003");
  await sees("quest/greet-unfinished");
  expect(await sh("git show quest/greet-unfinished:words.txt")).toBe("Use these:\n\nhello\nhi, please");
});

test("two tasks of one agent at once are told apart", () => {
  const lines: string[] = [];
  const narrator = new Narrator({ print: (line: string) => lines.push(line.trim()), status() {} } as unknown as Screen);
  narrator.read(1, "##[group]#1 dev: implement a, round 1");
  narrator.read(1, "| alone");
  narrator.read(2, "##[group]#1 dev: implement b, round 1");
  narrator.read(1, "dev → Write: a.txt");
  narrator.read(2, "| thinking");
  expect(lines.filter((line) => !line.startsWith("▶"))).toEqual([
    "dev | alone",
    "dev (a) → Write: a.txt",
    "dev (b) | thinking",
  ]);
});

test("with no sandbox it asks first, and no answer is a no", async () => {
  const { run } = await project({
    "bin/bwrap": "#!/bin/sh\nexit 1\n",
    [CONFIG]: configText({ sandbox: false }),
  });
  const { stdout, stderr, exitCode } = await run(["Anything"]);
  expect(stdout).toMatch(/no sandbox on this system[^]*Run without a sandbox\? \[y\/N] $/);
  expect(exitCode).toBe(1);
  expect(stderr).toContain("Nothing was run");
});

test.each([
  [["Greet"], "", {}, /No model key is set[^]*claude setup-token/],
  [["Greet", "--knowledge-file", "gone.md"], "", {}, /--knowledge-file: it cannot be read/],
  [["Greet"], "verfy: [x]", {}, /questline\.yml:1: error: .*`verify`/],
  [
    ["Greet"],
    "providers: {other: {url: 'http://127.0.0.1:1', protocols: [anthropic], secret: ANTHROPIC_API_KEY}}",
    { ANTHROPIC_API_KEY: "made-up-model-key" },
    /would be sent your ANTHROPIC_API_KEY.*--secret/,
  ],
])("%j with the config %j says what is wrong before anything starts", async (args, config, env, message) => {
  const { stdout, stderr, exitCode } = await (await project({ [CONFIG]: config })).run(args, "", env);
  expect({ stdout, exitCode }).toEqual({ stdout: "", exitCode: 1 });
  expect(stderr).toMatch(message);
});

test.each([
  ["Fix ../a.lock @{now}", "quest/fix-a-lock-now"],
  ["12", "quest/task-12"],
  ["?!", "quest/task"],
  ["x".repeat(50), `quest/${"x".repeat(41)}`],
])("the task %j gets the branch %s", (title, branch) => expect(branchNameFor(title)).toBe(branch));
