// Builds the simulation into one file, and runs it in a process of its own: it replaces that process's clock.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { execa } from "execa";
import type { Result } from "./rig/main.ts";

const root = join(import.meta.dirname, "../..");

/** Safeguards to take out as the source is bundled, since the product has no switch for any, and what then breaks. */
export const MUTATIONS = {
  "compare-and-swap": {
    file: "app/ledger-store.ts",
    from: "this.#write(ledgerPath(ledger.number), text, before?.blob)",
    to: "this.#shaOf(ledgerPath(ledger.number)).then((sha) => this.#write(ledgerPath(ledger.number), text, sha))",
    breaks: /^Promise [67]/,
  },
  "attempt check": {
    file: "core/reports.ts",
    from: 'if (job.holder) throw new Refusal("stale", "Another job has claimed this attempt.");',
    to: "",
    breaks: /^Promise 7: .* both hold one attempt/,
  },
  "commit binding": {
    file: "core/gate.ts",
    from: "return a.head === b.head && a.mergeBase === b.mergeBase;",
    to: "return a.mergeBase === b.mergeBase;",
    breaks: /^Promise [13]/,
  },
};
export type Mutation = keyof typeof MUTATIONS;

function mutating(name: Mutation): Plugin {
  const { file, from, to } = MUTATIONS[name];
  return {
    name,
    setup: (bundler) =>
      bundler.onLoad({ filter: new RegExp(`${file}$`) }, async ({ path }) => {
        const source = await readFile(path, "utf8");
        if (!source.includes(from)) throw new Error(`${file} has changed. Bring the mutation "${name}" in step.`);
        return { contents: source.replace(from, () => to), loader: "ts" };
      }),
  };
}

/** `stories` keeps each story, and `first` stops at the first violation. */
type Mode = "plain" | "stories" | "first";

export interface Simulation extends AsyncDisposable {
  /** Plays seeds or scenarios, one after another in a new process. */
  run(names: (string | number)[], mode?: Mode): AsyncGenerator<Result>;
  all(names: (string | number)[], mode?: Mode): Promise<Result[]>;
}

export async function simulation(mutation?: Mutation): Promise<Simulation> {
  const dir = await mkdtemp(join(tmpdir(), "questline-simulation-"));
  const outfile = join(dir, "main.mjs");
  await build({
    entryPoints: [join(import.meta.dirname, "rig/main.ts")],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node22",
    plugins: mutation ? [mutating(mutation)] : [],
    define: { MANIFEST: JSON.stringify(await readFile(join(root, "app.yml"), "utf8")) },
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
  });
  async function* run(names: (string | number)[], mode: Mode = "plain"): AsyncGenerator<Result> {
    const args = ["--no-deprecation", "--max-semi-space-size=32", outfile, mode, ...names.map(String)];
    for await (const line of execa(process.execPath, args, { stderr: "inherit", buffer: false })) {
      yield JSON.parse(line) as Result;
    }
  }
  return {
    run,
    async all(names, mode) {
      const results: Result[] = [];
      for await (const result of run(names, mode)) results.push(result);
      return results;
    },
    [Symbol.asyncDispose]: () => rm(dir, { recursive: true }),
  };
}
