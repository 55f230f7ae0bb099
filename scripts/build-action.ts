import { cp, rm, writeFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { build, type BuildOptions, type Plugin } from "esbuild";

const source = (path: string): string => join(import.meta.dirname, "..", path);

/** The Actions toolkit imports all of undici for one method that neither it nor the worker calls. */
const withoutUndici: Plugin = {
  name: "without-undici",
  setup(bundler) {
    bundler.onResolve({ filter: /^undici$/ }, ({ path, importer }) =>
      importer.includes("@actions/http-client") ? { path, namespace: "absent" } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "absent" }, () => ({ contents: "export const ProxyAgent = undefined;" }));
  },
};

/** The artifact client logs its signed addresses and relies on the runner to mask them, which is off while an agent runs. */
const silentArtifacts: Plugin = {
  name: "silent-artifacts",
  setup(bundler) {
    bundler.onResolve({ filter: /^@actions\/core$/ }, ({ path, importer }) =>
      importer.includes("@actions/artifact") ? { path, namespace: "silent" } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "silent" }, () => ({
      contents:
        "const none = () => {}; export { none as debug, none as info, none as warning, none as error, none as setSecret };",
    }));
  },
};

/** Azure's storage client, which uploads artifacts, has this for listings that nobody here asks for. */
const UNUSED = ["apache-arrow"];

/**
 * Importing one of Node's modules runs all of its lazy getters, which for node:http loads a WebSocket client.
 * Asking for it this way does not, and also serves the bundled packages that `require` it.
 */
const lazyBuiltins: Plugin = {
  name: "lazy-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^[a-z]/ }, ({ path }) =>
      isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)});`,
    }));
  },
};

/** Zod's other languages are a third of what a worker or `questline validate` would load. */
export const englishOnly: Plugin = {
  name: "english-only",
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/** Replaces `outDir` with the Action, as a folder that works wherever it is committed. */
export async function buildAction(outDir: string): Promise<void> {
  await rm(outDir, { recursive: true, force: true });
  const common: BuildOptions = { outdir: outDir, bundle: true, minify: true, platform: "node", target: "node24" };
  await Promise.all([
    build({
      ...common,
      entryPoints: { index: source("action/main.ts") },
      format: "esm",
      splitting: true,
      external: UNUSED,
      plugins: [withoutUndici, silentArtifacts, lazyBuiltins, englishOnly],
    }),
    // Each is shown to the sandbox alone. CommonJS starts faster.
    build({
      ...common,
      entryPoints: {
        bridge: source("action/sandbox/bridge.ts"),
        "questline-tool": source("action/tools/questline-tool.ts"),
        "acp-client": source("action/target/acp-client.ts"),
      },
      format: "cjs",
      outExtension: { ".js": ".cjs" },
    }),
  ]);
  await Promise.all([
    cp(source("action/action.yml"), join(outDir, "action.yml")),
    cp(source("agents/roles"), join(outDir, "roles"), { recursive: true }),
    // These two overrule the repository's own `type` and ignore patterns.
    writeFile(join(outDir, "package.json"), '{ "private": true, "type": "module" }\n'),
    writeFile(join(outDir, ".gitignore"), "!*\n"),
  ]);
}
