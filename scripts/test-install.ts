// Runs the slow checks of what users install: the package, the generated workflows and our own.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";

/** actionlint runs shellcheck where it finds one, as on GitHub's runners. */
const TOOLS = { actionlint: "1.7.12", shellcheck: "0.11.0", zizmor: "1.23.1", act: "0.2.87" };

const root = join(import.meta.dirname, "..");
const prefix = join(root, "node_modules/.cache/workflow-tools");
const run = execa({ cwd: root, stdio: "inherit", reject: false });

if (Object.keys(TOOLS).some((name) => !existsSync(join(prefix, "bin", name)))) {
  const packages = Object.entries(TOOLS).map(([name, version]) => `${name}=${version}`);
  const { failed } = await run`micromamba create -y -q -p ${prefix} --override-channels -c conda-forge ${packages}`;
  if (failed) {
    console.error(`These checks need micromamba on the PATH, to install ${packages.join(", ")} from conda-forge.`);
    process.exit(1);
  }
}

// Only the installs have a network.
const offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "--"];
const CHECKS = { workflows: offline, act: offline, package: [], setup: [] };

const env = { PATH: `${join(prefix, "bin")}${delimiter}${process.env.PATH}` };
const asked = process.argv.slice(2);
for (const [name, through] of Object.entries(CHECKS)) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  const vitest = ["vitest", "run", "--config", "test/install/vitest.config.ts", `test/install/${name}.slow.ts`];
  if ((await run({ env })`${[...through, ...vitest]}`).failed) process.exitCode = 1;
}
