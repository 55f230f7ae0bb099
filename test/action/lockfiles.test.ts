// A lockfile whose tool cannot read git's markers. The real npm and pnpm are in test/repositories.
import { expect, test } from "vitest";
import type { Checkpoint } from "../../core/messages.ts";
import { filesOf, sandbox, workerRig } from "../agents/worker-rig.ts";

const install = (script: string) =>
  `mkdir -p ~/.local/bin; echo '${script}' > ~/.local/bin/uv; chmod +x ~/.local/bin/uv`;

test("it starts from the side whose upgrade no manifest shows, and stays in conflict if the tool fails", async () => {
  const rig = workerRig({ "api/pyproject.toml": "old\n", "api/uv.lock": "old 1\n" });
  const upgraded = rig.commit({ "api/uv.lock": "old 2\n" });
  rig.git("checkout", "--quiet", "-b", "other", rig.base);
  const added = rig.commit({ "api/pyproject.toml": "old\nnew\n", "api/uv.lock": "old 1\nnew 1\n" });
  const locks = install("echo $(tail -1 pyproject.toml) 1 >> uv.lock; touch stray");
  rig.chore("merge", { commit: added, onto: upgraded, config: { sandbox, setup: [locks] } });
  rig.chore("merge", { commit: upgraded, onto: added, config: { sandbox, setup: [locks] } });
  rig.chore("merge", { commit: added, onto: upgraded, config: { sandbox, setup: [install("exit 1")] } });
  const merges = (await rig.run()).map((outcome) => (outcome as { merge: Checkpoint & { conflicts: string[] } }).merge);
  expect(merges.map((merge) => [merge.conflicts, filesOf(merge)])).toEqual([
    [[], { "api/pyproject.toml": "old\nnew\n", "api/uv.lock": "old 2\nnew 1\n" }],
    [[], { "api/uv.lock": "old 2\nnew 1\n" }],
    [["api/uv.lock"], { "api/pyproject.toml": "old\nnew\n" }],
  ]);
});
