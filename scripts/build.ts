// Builds dist/: the Action, the `questline` command and the demo's sample repository.
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import packageJson from "../package.json" with { type: "json" };
import { buildAction } from "./build-action.ts";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");

await rm(dist, { recursive: true, force: true });
await Promise.all([
  buildAction(join(dist, "action")),
  cp(join(root, "cli/demo/sample"), join(dist, "sample"), { recursive: true }),
  build({
    entryPoints: [join(root, "cli/questline.ts")],
    outdir: join(dist, "cli"),
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node22",
    // What is left is GitHub's workflow parser, which loads only when bundled.
    external: Object.keys(packageJson.dependencies),
  }),
]);
