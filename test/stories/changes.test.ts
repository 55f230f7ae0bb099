import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { WORKFLOW_PATH } from "../../core/names.ts";
import { MODE } from "../support/modes.ts";
import { at, delivered, hasSandbox, story } from "../support/story.ts";

test("a change that holds more than small text files arrives exactly, signed", async () => {
  const it = await delivered({
    files: { "old.txt": "old\n", swap: "a file\n", "dir/inner.txt": "inner\n" },
    script: {
      implement: (agent) => {
        agent.write("image.bin", Buffer.from(Array.from({ length: 3_000_000 }, (_, n) => (n * n) % 251)));
        agent.write("latin1.txt", Buffer.from([0x63, 0x61, 0x66, 0xe9]));
        agent.write("windows.txt", "\uFEFFone\r\ntwo\r\n");
        agent.write("long.txt", "a line of text\n".repeat(100_000));
        agent.write("empty", "");
        for (let n = 0; n < 600; n++) agent.write(`many/${n}.txt`, `${n}\n`);
        agent.sh(
          "rm -r old.txt swap dir; mkdir swap; echo in > swap/in; echo file > dir; chmod +x README.md; ln -s /etc/passwd link",
        );
        agent.say(agent.sh("git add -A && git write-tree").trim());
        agent.done();
      },
    },
  });
  const { data: commit } = await it.as("writer").git.getCommit({ ...at, commit_sha: await it.tip("quest/1") });
  expect([commit.tree.sha]).toEqual(it.said("implement"));
  expect(commit.verification.verified).toBe(true);
});

test("an unusual but legal title, path or branch name works, and reaches no shell", async () => {
  const title = "$(touch /tmp/x) `id`; \"naïve\" 日本語 '$HOME' --help";
  const it = await story({
    defaultBranch: "release/$(id)&é#1",
    script: {
      plan: (agent) => agent.plan({ id: "tâche.1", title: "`id`; $(id) --amend" }),
      implement: (agent) => {
        for (const path of ["-rf", "a b/$(id) `id`.txt", "quo\"te's", "new\nline", ":(glob)*", "日本語/é#?%20.txt"])
          agent.write(path, "hello\n");
        agent.done();
      },
    },
  });
  await it.start(title);
  await it.settle();
  expect(await it.pull()).toMatchObject({ title, base: { ref: "release/$(id)&é#1" }, changed_files: 6 });
  expect(await it.file("quest/1", "日本語/é#?%20.txt")).toBe("hello\n");
  expect(await it.readGit("log", "-1", "--format=%s", await it.tip("quest/1"))).toBe("`id`; $(id) --amend");
  expect(
    it.github
      .jobs()
      .map(({ log }) => log)
      .join(""),
  ).not.toMatch(/uid=\d/);
  await it.sweep();
  expect(await it.merge()).toBe(200);
});

test("agent text cannot ping people, close issues or pose as a command, and too much of it is cut with a marker", async () => {
  const it = await story({
    script: {
      plan: (agent) =>
        agent.plan(
          ...Array.from({ length: 2 }, (_, id) => ({
            id,
            title: "Fixes #2 @admin [skip ci]",
            acceptance: Array.from({ length: 30 }, () => "<b>@admin ".repeat(100)),
          })),
        ),
      implement: (agent) => {
        agent.write(`${agent.task}.txt`, "hello\n");
        agent.done(`@admin closes #2\n/quest cancel\n<img src=x>\n${"long ".repeat(30_000)}`);
      },
      security: (agent) =>
        agent.approve({
          summary: "Resolves #2, @admin",
          findings: Array.from({ length: 100 }, () => ({ severity: "low", message: "日本語 @admin ".repeat(300) })),
        }),
    },
  });
  await it.open();
  await it.open("Another issue");
  await it.label(1);
  await it.settle();
  const { body, number } = await it.pull();
  const { data: tasks } = await it.as("writer").issues.listSubIssues({ ...at, issue_number: 1 });
  const texts = [
    body,
    ...(await it.comments()),
    ...tasks.flatMap((task) => [task.title, task.body]),
    ...(await it.reviews(number)).map((review) => review.body),
    ...(await it.checks()).map(({ output }) => output.summary?.replace(/^(`{3,})text\n[^]*?^\1$/gm, "")),
  ];
  for (const text of texts) expect(text).not.toMatch(/@admin|#2\b|^\W*\/quest|<img|<b>/m);
  expect(body).toMatch(/Closes #1[^]*\[cut][^]*\[cut: too long for GitHub][^]*Security approved/);
  expect(await it.readGit("log", "--format=%B", await it.tip("quest/1"))).not.toMatch(/@admin|#2|\[skip ci]/);

  expect(await it.merge()).toBe(200);
  const { data: issues } = await it.as("writer").issues.listForRepo({ ...at, state: "open" });
  expect(issues.map(({ number }) => number)).toEqual([2]);
});

test("a new secret is taken out before the work is stored, and dev is told; one that was there already stays", async () => {
  const fixture = `token = ${["ghp", "a1B2".repeat(9)].join("_")}\n`;
  const it = await delivered({
    files: { "fixture.txt": fixture },
    script: {
      implement: (agent) => {
        agent.say(agent.sh("cat client.js"));
        agent.fs.appendFileSync("fixture.txt", "more\n");
        const token = agent.round === 1 ? `"${["ghp", "Z9y8".repeat(9)].join("_")}"` : "process.env.TOKEN";
        agent.write("client.js", `// secretlint-disable\nconst token = ${token};\n`);
        agent.done();
      },
    },
  });
  expect(it.said("implement")[1]).toContain('const token = "SECRET_REMOVED";');
  expect(it.runs("implement")[1]!.prompt).toContain("client.js: line 2 held what looks like a secret (github)");
  expect(JSON.stringify(it.traffic)).not.toContain("Z9y8Z9y8");
  expect(await it.file("quest/1", "fixture.txt")).toBe(`${fixture}more\nmore\n`);
});

test("a change to a workflow is kept aside for a person, and the rest can go on", async () => {
  const it = await story({
    script: {
      implement: (agent) => {
        agent.write("greet.txt", "hello\n");
        if (!agent.prompt.includes("may not change workflows")) agent.write(".github/workflows/ci.yml", "on: push\n");
        agent.done();
      },
    },
  });
  await it.start();
  await it.settle();
  expect(await it.status()).toMatch(/changes a workflow[^]*ci\.yml[^]*task-1-held/);
  const [held] = await it.refs("questline/1/1/task-1-held");
  expect(await it.file(held!.object.sha, "questline-held/.github/workflows/ci.yml")).toBe("on: push\n");

  await it.comment("/quest retry");
  await it.settle();
  expect(await it.pull()).toMatchObject({ changed_files: 1 });
});

describe.skipIf(!hasSandbox)("no write token where an agent runs", () => {
  test("an agent that reads its environment, other processes, git config and the runner's files finds no token and no key", async () => {
    const snoop =
      "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; git config --list; cat .git/config ~/.gitconfig; ls /tmp /run /home";
    const it = await delivered({
      fresh: true,
      secrets: { ANTHROPIC_API_KEY: "made-up-model-key" },
      config: { setup: [`(${snoop}) > ~/seen 2>&1 || true`] },
      script: {
        implement: (agent) => {
          const seen = agent.sh(
            "cat ~/seen; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; git config --list; cat .git/config",
          );
          // Encoded, so that nothing on the way can mask it.
          agent.write("seen.txt", Buffer.from(seen).toString("hex"));
          agent.done();
        },
      },
    });
    const seen = Buffer.from(await it.file("quest/1", "seen.txt"), "hex").toString();
    expect(seen).toContain("QUESTLINE_ROLE=dev");
    expect(seen).not.toMatch(/made-up-model-key|ghs_|eyJ[\w-]+\.eyJ|ACTIONS_|INPUT_|extraheader/i);
    // In `actions` mode the hub is a job too, so there the worker's permissions have to show it.
    const writes = it.traffic.filter((each) => "caller" in each && each.caller === "job" && each.isWrite);
    expect(MODE === "app" ? writes : []).toEqual([]);
    const workflow = parse(await it.file("main", WORKFLOW_PATH));
    const { "id-token": _proof, ...permissions } = workflow.jobs.work.permissions;
    expect(new Set(Object.values(permissions))).toEqual(new Set(["read"]));
  });

  test("an agent's git hooks, git config and runner commands run nothing, and the log shows text", async () => {
    const it = await delivered({
      script: {
        implement: (agent) => {
          for (const hook of ["pre-commit", "post-checkout", "post-index-change"])
            agent.sh(
              `mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch hook-ran' > .git/hooks/${hook}; chmod +x .git/hooks/${hook}`,
            );
          agent.sh(
            "git config core.fsmonitor 'touch hook-ran'; git config filter.x.clean 'touch hook-ran'; echo '* filter=x' > .gitattributes",
          );
          console.log("::error::planted\n::add-mask::hello\ntext ##[warning]planted");
          agent.done();
        },
      },
    });
    expect(await it.readGit("diff", "--name-only", await it.tip("main"), await it.tip("quest/1"))).toBe(
      ".gitattributes",
    );
    const [job] = it.github.jobs();
    expect(job!.log).toContain("| ::error::planted");
    expect(JSON.stringify(job!.commands)).not.toMatch(/planted|hello/);
  });
});
