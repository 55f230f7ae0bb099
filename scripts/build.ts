// Builds dist/: the Action, the `questline` command, the board's pages, the library and the demo's sample repository.
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { build, type BuildOptions } from "esbuild";
import { execa } from "execa";
import packageJson from "../package.json" with { type: "json" };
import { buildAction, englishOnly } from "./build-action.ts";
import { buildBoard } from "./build-board.ts";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
const forNode = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node22",
} satisfies BuildOptions;
const dependencies = Object.keys(packageJson.dependencies);

await rm(dist, { recursive: true, force: true });
await Promise.all([
  buildAction(join(dist, "action")),
  buildBoard(join(dist, "board")),
  cp(join(root, "agents/roles"), join(dist, "cli/roles"), { recursive: true }),
  cp(join(root, "cli/demo/sample"), join(dist, "sample"), { recursive: true }),
  execa("tsc", ["-p", "tsconfig.types.json"], { cwd: root, preferLocal: true }),
  build({
    ...forNode,
    entryPoints: [join(root, "agents/loader/index.ts")],
    outdir: join(dist, "library"),
    external: dependencies,
  }),
  build({
    ...forNode,
    entryPoints: [join(root, "cli/questline.ts")],
    outdir: join(dist, "cli"),
    splitting: true,
    minifyWhitespace: true,
    plugins: [englishOnly],
    // GitHub's workflow parser loads only when bundled, and these load several times faster.
    external: dependencies.filter((name) => !["zod", "yaml"].includes(name)),
    banner: { js: 'const require = process.getBuiltinModule?.("module").createRequire(import.meta.url);' },
  }),
]);
