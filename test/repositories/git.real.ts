import { expect, test } from "vitest";
import { plant, scratch } from "../action/sandbox/harness.ts";
import { committed, logOf, pathWith, quest, shell } from "./rig.ts";

test("a submodule, LFS pointers, line ends and ignored build output come through a quest as git would have them", async () => {
  const [library, dir] = [scratch(), scratch()];
  plant(library, { "library.txt": "from the library\n" });
  const lib = { fullName: "acme/lib", from: await committed(library) };
  plant(dir, {
    ".gitattributes": "* text=auto\n*.bat text eol=crlf\n*.png filter=lfs diff=lfs merge=lfs -text\n",
    ".gitignore": "dist/\n",
    "run.bat": "first\r\n",
    "logo.png": "pixels",
  });
  const run = shell(dir);
  await run`git init --quiet --initial-branch main`;
  await run`git lfs install --local --skip-repo`;
  await run`git -c protocol.file.allow=always submodule --quiet add ${library} vendor/lib`;
  await run`git config --file .gitmodules submodule.vendor/lib.url ../lib.git`;

  const it = await quest({
    from: await committed(dir),
    others: [lib],
    config: { verify: ["test ! -e dist", "grep -q library vendor/lib/library.txt", "test $(wc -c < run.bat) = 15"] },
    script: {
      implement: (agent) => {
        if (agent.round === 1) {
          agent.say(agent.sh("git status --short; cat vendor/lib/library.txt run.bat; head -1 logo.png"));
          agent.sh("printf 'second\\r\\n' >> run.bat; mv logo.png brand.png; mkdir dist; touch dist/built.js");
          agent.write("photo.png", "more pixels");
        }
        agent.done();
      },
    },
  });
  expect(it.said("implement")).toEqual(["from the library\nfirst\r\nversion https://git-lfs.github.com/spec/v1\n"]);
  expect(await it.readGit("diff", "--name-status", "main", "quest/1")).toBe("R100\tlogo.png\tbrand.png\nM\trun.bat");
  expect(await it.file("quest/1", "run.bat")).toBe("first\nsecond\n");
  expect(logOf(it)).toMatch(/Left out photo\.png: .*Git LFS/);
});

test("when a source is in conflict too, an agent resolves that alone, and npm regenerates the lockfile", async () => {
  const dir = scratch();
  plant(dir, { ".gitignore": "node_modules\n", "package.json": '{ "name": "app", "workspaces": ["packages/*"] }\n' });
  await shell(dir)`npm install --package-lock-only --no-audit`;
  const it = await quest(
    {
      from: await committed(dir),
      runnerEnv: { PATH: pathWith() },
      config: { setup: ["npm ci --no-audit"], verify: ["npm ls"], network: { registries: false } },
      script: {
        plan: (agent) => agent.plan({ id: "a" }, { id: "b" }),
        implement: (agent) => {
          const isResolving = agent.prompt.includes("regenerates the lockfiles");
          agent.write("list.txt", isResolving ? "both\n" : `${agent.task}\n`);
          agent.write(`packages/${agent.task}/package.json`, JSON.stringify({ name: agent.task, version: "1.0.0" }));
          if (!isResolving) agent.sh("npm install --no-audit");
          agent.done();
        },
      },
    },
    2,
  );
  const { packages } = JSON.parse(await it.file("quest/1", "package-lock.json"));
  expect(Object.keys(packages)).toEqual(["", "node_modules/a", "node_modules/b", "packages/a", "packages/b"]);
  expect([await it.file("quest/1", "list.txt"), it.runs("implement").length]).toEqual(["both\n", 3]);
});
