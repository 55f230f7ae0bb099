// npm runs this when it packs the package or installs it from git, with whatever Node the user has.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

// The install that another script began is followed by that script's own build.
if (!process.env.QUESTLINE_INSTALLING) {
  await import("./install.mjs");
  const cwd = fileURLToPath(new URL("..", import.meta.url));
  const { status } = spawnSync("node_modules/.bin/node", ["scripts/build.ts"], { cwd, stdio: ["ignore", 2, 2] });
  process.exitCode = status ?? 1;
}
