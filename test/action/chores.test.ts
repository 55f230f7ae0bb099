import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { Finish } from "../../core/messages.ts";
import { agent, APPROVE, DONE, filesOf, sandbox, workerRig } from "../agents/worker-rig.ts";

test("a conflict goes to an agent, whose work fails verification until the markers are gone", async () => {
  const rig = workerRig({ "a.rst": "old\n", logo: "\0" });
  const onto = rig.commit({ "a.rst": "quest\n", logo: "\0q" });
  rig.git("checkout", "--quiet", "-b", "task", rig.base);
  const commit = rig.commit({ "a.rst": "Heading\n=======\n", logo: "\0t" });
  rig.chore("merge", { commit, onto, config: { setup: ["false"] } });
  const [{ merge }] = await rig.run();
  expect(Finish.parse(rig.hub.finishes[0]).outcome).toEqual({ merge });

  rig.git("checkout", "--quiet", "-b", "merged", onto);
  const start = { commit: rig.commit(filesOf(merge)), parent: onto, task: { conflicts: merge.conflicts } };
  const feedback = { from: "merge", text: "Both intents", findings: [] };
  const scripts = [
    "grep -q 'Resolve a merge conflict'",
    "mv logo~* logo; sed -i '/^[<>]/d' a.rst",
    "mv logo~* logo; sed -i '/^[<>]/d; 3d' a.rst",
  ];
  for (const script of scripts) {
    rig.assign("implement", { ...start, feedback, config: agent(`${script} && ${DONE}`, { verify: ["true"] }) });
  }
  const results = (await rig.run())
    .slice(1)
    .map(({ verification }) => verification.failed?.output.split("\n").slice(1));
  expect(results).toEqual([
    ["a.rst:1: <<<<<<< quest-head", "a.rst:6: >>>>>>> this-task", expect.stringMatching(/^logo~this-task: /)],
    ["a.rst:2: =======", "a.rst:4: ======="],
    undefined,
  ]);
});

test("a combined result is verified with one run of setup, and needs no agent", async () => {
  const rig = workerRig({ ".gitignore": "deps\n", state: "good\n" });
  const broken = rig.commit({ state: "bad\n" });
  const config = { sandbox, setup: ["touch deps"], verify: ["test -f deps", "cat state; grep -q good state"] };
  rig.chore("verify", { config });
  rig.chore("verify", { commit: broken, config });
  const treeOf = (commit) => rig.git("rev-parse", `${commit}^{tree}`);
  const failed = { command: config.verify[1], output: "bad\nExit code 1." };
  expect(await rig.run()).toEqual([
    { result: null, verification: { tree: treeOf(rig.base), passed: config.verify } },
    { result: null, verification: { tree: treeOf(broken), passed: ["test -f deps"], failed } },
  ]);
  expect(rig.log.match(/Running setup/g)).toHaveLength(1);
});

test("a deleted test is reported and shown to the reviewer, and a renamed one is not", async () => {
  const rig = workerRig({ "a.test.js": 'test("a", () => expect(1));\n', "b.test.js": 'it("b", () => {});\n' });
  rig.assign("implement", { config: agent(`rm a.test.js; mv b.test.js c.test.js; ${DONE}`) });
  const [
    {
      verification: { weakened },
    },
  ] = await rig.run();
  expect(weakened).toEqual([{ path: "a.test.js", how: "test file deleted" }]);
  const submitted = { summary: "Done", verified: [], weakened };
  rig.assign("review", { submitted, config: agent(`grep -q '^a.test.js: test file deleted' && ${APPROVE}`) });
  expect((await rig.run())[1]).toHaveProperty("result");
});

test("a warm job does not grow with each finished duty", async () => {
  const rig = workerRig({ "agent.sh": APPROVE });
  const skills = [{ name: "s", source: "s", isOrganisations: false, files: [{ path: "SKILL.md", text: "S" }] }];
  const config = { sandbox, targets: [{ cli: "command", argv: ["sh", "{repo}/agent.sh"] }] };
  for (let round = 0; round < 4; round++) {
    const commit = rig.commit({ "agent.sh": `${APPROVE} # ${round}` });
    rig.assign("review", { commit, skills, config });
    rig.hub.queue.at(-1).rules.commit = commit;
  }
  expect(await rig.run()).toMatchObject(Array.from({ length: 4 }, () => ({ result: {} })));
  const kept = () =>
    readdirSync(`${rig.dir}/temp`, { recursive: true }).filter((path) => /\.(md|diff|sh)$|-tool$/.test(path));
  await expect
    .poll(() =>
      kept()
        .map((path) => basename(String(path)))
        .toSorted(),
    )
    .toEqual(["SKILL.md", "agent.sh", "agent.sh", "change.diff", "questline-tool"]);
});
