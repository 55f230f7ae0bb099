import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandboxAvailable, SandboxUnavailable } from "../../../action/sandbox/index.ts";
import { plant, scratch, startSandbox } from "./harness.ts";

/** A runner whose PATH holds nothing but stand-ins. Its bubblewrap works once it is installed and allowed. */
function fakeRunner({ installed = false, staleLists = false, kind = "github-hosted", sysctl = true }) {
  const dir = scratch();
  const bwrap = `#!/bin/sh\ntest -e ${dir}/allowed || { echo "bwrap: setting up uid map: Permission denied" >&2; exit 1; }\n`;
  plant(dir, {
    [installed ? "bin/bwrap" : "package"]: bwrap,
    ...(!staleLists && { fresh: "" }),
    "bin/sudo": `#!/bin/sh\nshift; echo "$1 $2" >> ${dir}/calls; exec "$@"\n`,
    "bin/apt-get": `#!/bin/sh\ncd ${dir}; if [ $1 = update ]; then : > fresh; else test -e fresh && /bin/cp package bin/bwrap; fi\n`,
    "bin/sysctl": sysctl ? `#!/bin/sh\n: > ${dir}/allowed\n` : "#!/bin/sh\nexit 1\n",
  });
  return {
    env: { PATH: join(dir, "bin"), RUNNER_ENVIRONMENT: kind },
    calls: () => (existsSync(join(dir, "calls")) ? readFileSync(join(dir, "calls"), "utf8").trim().split("\n") : []),
  };
}

describe.runIf(process.platform === "linux")("preparing a runner", () => {
  test("a hosted runner gets bubblewrap and user namespaces", async () => {
    const { env, calls } = fakeRunner({});
    expect(await sandboxAvailable(env)).toBe(false);
    await startSandbox({ env });
    expect(calls()).toEqual(["apt-get install", "sysctl -w"]);
    expect(await sandboxAvailable(env)).toBe(true);
  });

  test("package lists are refreshed only when the install fails", async () => {
    const { env, calls } = fakeRunner({ staleLists: true });
    await startSandbox({ env });
    expect(calls()).toEqual(["apt-get install", "apt-get update", "apt-get install", "sysctl -w"]);
  });

  test("a self-hosted runner is left alone, and its owner is told what to do", async () => {
    const { env, calls } = fakeRunner({ kind: "self-hosted" });
    const opening = startSandbox({ env });
    await expect(opening).rejects.toThrow(SandboxUnavailable);
    await expect(opening).rejects.toThrow(/apt-get install bubblewrap.*`sandbox: false`.*read the model key/);
    expect(calls()).toEqual([]);
  });

  test("a runner that still blocks bubblewrap is refused with the cause", async () => {
    const { env } = fakeRunner({ installed: true, sysctl: false });
    await expect(startSandbox({ env })).rejects.toThrow(/uid map: Permission denied.*Allow user namespaces/);
  });
});
