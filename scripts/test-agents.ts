// Runs the tests that drive real agent CLIs. Only their install has a network; the tests have loopback alone.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { installPackage } from "../action/install.ts";
import { ensureBubblewrap } from "../action/sandbox/probe.ts";
import { PINNED_PACKAGES } from "../agents/adapters/index.ts";
import { buildAction } from "./build-action.ts";

const root = join(import.meta.dirname, "..");
const toolCache = join(root, "node_modules/.cache/questline-tools");
const OFFLINE = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "--"];

await ensureBubblewrap(process.env, console.log);
for (const pinned of PINNED_PACKAGES) {
  await installPackage(pinned, { toolCache, env: process.env, log: console.log, through: ["bwrap", ...OFFLINE] });
}

const home = await mkdtemp(join(tmpdir(), "questline-home-"));
const action = join(home, "action");
await buildAction(action);
const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run", "--config", "test/agents/vitest.config.ts"];
const { exitCode = 1 } = await execa("bwrap", [...OFFLINE, process.execPath, ...vitest, ...process.argv.slice(2)], {
  cwd: root,
  // Built from nothing, so that no key, login or CLI of this machine takes part.
  env: {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    RUNNER_TOOL_CACHE: toolCache,
    BUILT_ACTION: action,
    CI: process.env.CI,
  },
  extendEnv: false,
  stdio: "inherit",
  reject: false,
});
await rm(home, { recursive: true, force: true });
process.exitCode = exitCode;
