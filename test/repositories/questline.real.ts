import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { CONFIG_PATH } from "../../core/names.ts";
import { scratch } from "../action/sandbox/harness.ts";
import { committed, logOf, quest, ROOT, shell } from "./rig.ts";

test("Questline's own repository installs with its own setup, and its tests catch a wrong change", async () => {
  const [dir, archive] = [scratch(), join(scratch(), "head.tar")];
  await shell(ROOT)`git archive --output ${archive} HEAD`;
  await shell(dir)`tar -xf ${archive}`;
  const own = parse(readFileSync(join(dir, CONFIG_PATH), "utf8"));
  const it = await quest({
    from: await committed(dir),
    config: { ...own, verify: ["npx vitest run test/core/verify.test.ts test/core/plan.test.ts"] },
    script: {
      implement: (agent) => {
        const [from, to] = agent.round === 1 ? ["1 \\/ 60,", "1 \\/ 6,"] : ["1 \\/ 6,", "1 \\/ 60.0,"];
        agent.sh(`sed -i 's/${from}/${to}/' core/verify.ts`);
        agent.done();
      },
    },
  });
  const [, repair, ...more] = it.runs("implement");
  expect([repair!.prompt, more]).toEqual([expect.stringMatching(/FAIL.*test\/core\/verify\.test\.ts/), []]);
  expect(logOf(it).match(/^Running setup: .*/gm)).toEqual(["Running setup: npm ci"]);
  expect((await it.pull()).body).toMatch(/The worker ran `npx vitest run.*passed/);
  expect(await it.readGit("diff", "--name-only", "main", "quest/1")).toBe("core/verify.ts");
});
