import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareLaunch } from "../../action/target.ts";
import { assignmentOf } from "../agents/assignments.ts";
import { agent, DONE, SYSTEM_PATH, temporaryDirectory, workerRig } from "../agents/worker-rig.ts";

test("a CLI that cannot be installed is reported, and the next try runs another target", async () => {
  const rig = workerRig();
  writeFileSync(join(rig.dir, "npm"), "#!/bin/sh\necho registry down >&2; exit 1\n", { mode: 0o755 });
  const env = { PATH: `${rig.dir}:${SYSTEM_PATH}`, OPENAI_API_KEY: "made-up-key" };
  const { targets, ...rest } = agent(DONE);
  const config = { ...rest, fallback: ["wait"], targets: [{ cli: "codex", version: "0.0.1" }, ...targets] };
  rig.assign("implement", { config });
  expect(await rig.run({ env })).toEqual([
    { failure: "not_installed", detail: expect.stringContaining("codex@0.0.1") },
  ]);
  const { key, usable } = rig.hub.finishes[0].chosen;
  expect(usable).toEqual([expect.stringMatching(/^command/), key]);

  rig.assign("implement", { config, avoid: [key] });
  rig.assign("implement", { config, avoid: usable });
  expect((await rig.run({ env })).slice(1)).toMatchObject([{ result: {} }, { failure: "limited" }]);
  expect(rig.hub.finishes[2].chosen.usable).toEqual(usable);
});

test("a link in a CLI's state folder does not lead the worker's writes elsewhere", () => {
  const [home, outside] = [temporaryDirectory(), temporaryDirectory()];
  mkdirSync(join(home, "state"));
  symlinkSync(outside, join(home, "state/folder"));
  symlinkSync(join(outside, "file"), join(home, "state/file"));
  const work = {
    job: { options: { scripts: { tool: "/tool" } } },
    assignment: assignmentOf("plan"),
    sandbox: { paths: {} },
  };
  const adapter = { buildInvocation: () => ({ argv: [], files: { file: "one", "folder/file": "two" } }) };
  prepareLaunch(work, { adapter }, { home }, { state: "state", readable: [] });
  expect(existsSync(join(outside, "file"))).toBe(false);
  expect(readFileSync(join(home, "state/folder/file"), "utf8")).toBe("two");
});

test("an agent that lists an add-on provider's key as its secret does not run", async () => {
  const rig = workerRig();
  const providers = { lab: { url: "http://127.0.0.1:1", protocols: ["anthropic"], models: [], secret: "LAB_KEY" } };
  rig.assign("implement", { config: agent(DONE, { providers }), agent: { secrets: ["LAB_KEY"] } });
  expect(await rig.run({ env: { LAB_KEY: "made-up-key" } })).toEqual([
    { failure: "no_secret", detail: expect.stringContaining("the key of the provider lab") },
  ]);
});
