// The board and its commands, on copies of the ledger of a real quest of five tasks. All of them are open.
import { mkdtemp, rm } from "node:fs/promises";
import { registerHooks } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Octokit } from "@octokit/rest";
import { execa } from "execa";
import type { BoardView } from "../app/board/model.ts";
import { Ledger } from "../core/ledger.ts";
import { LEDGER_BRANCH, ledgerPath } from "../core/names.ts";
import { storeLedgers } from "../test/board/ledgers.ts";
import { authorise, comeBack } from "../test/board/sign-in.ts";
import { CLI, median } from "./measure.ts";
import { AT, isGreen, until, withLocal } from "./quest.ts";
import { chain, withSample } from "./sample.ts";

interface Cost {
  ms: number;
  requests: number;
}

export interface Stage {
  /** The pages' JavaScript, compressed. */
  scriptBytes(): Promise<number>;
  /** The median of so many answers. The first of all finds nothing cached. */
  board(runs: number): Promise<Cost>;
  /** Likewise for the built command, on the first repository. */
  command(name: "board" | "usage", runs: number): Promise<Cost>;
}

export function sampleLedger(): Promise<Ledger> {
  return withSample({ graph: chain(5) }, (repository) =>
    withLocal(repository, 0, async (local) => {
      await local.start();
      await until(() => isGreen(local.rest));
      await local.stats();
      const file = { ...AT, ref: LEDGER_BRANCH, path: ledgerPath(1), mediaType: { format: "raw" } };
      return Ledger.parse(JSON.parse((await local.rest.repos.getContent(file)).data as unknown as string));
    }),
  );
}

export async function withBoard(
  ledger: Ledger,
  { quests, repositories }: { quests: number; repositories: number },
  use: (stage: Stage) => Promise<void>,
): Promise<void> {
  const { startRehearsal } = await loadRehearsal();
  let requests = 0;
  const home = await mkdtemp(join(tmpdir(), "questline-bench-"));
  const rehearsal = await startRehearsal({
    hub: { logLevel: "error" },
    observe: (exchange) => {
      if ("caller" in exchange && exchange.caller === "user") requests++;
    },
  });
  const cost = async (runs: number, work: () => Promise<void>): Promise<Cost> => {
    const [before, times] = [requests, [] as number[]];
    while (times.length < runs) {
      const began = performance.now();
      await work();
      times.push(performance.now() - began);
    }
    return { ms: median(times), requests: (requests - before) / runs };
  };
  try {
    const { github, hub } = rehearsal;
    const { rest } = new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.admin });
    const copies = Array.from({ length: quests / repositories }, (_, n) => ({ ...ledger, number: n + 1 }));
    for (let n = 0; n < repositories; n++) {
      const repo = n > 0 ? `${AT.repo}-${n}` : AT.repo;
      if (n > 0) await github.createRepository({ fullName: `${AT.owner}/${repo}`, files: { "README.md": repo } });
      await storeLedgers(rest, { ...AT, repo }, copies);
    }
    const { session: cookie = "" } = await comeBack(await authorise(hub.url, "writer"));
    const env = { HOME: home, GITHUB_API_URL: github.apiUrl, GH_TOKEN: github.tokens.writer };
    await use({
      scriptBytes: async () => gzipSync(await (await fetch(`${hub.url}/assets/board.js`)).arrayBuffer()).length,
      board: (runs) =>
        cost(runs, async () => {
          const view = (await (await fetch(`${hub.url}/api/board`, { headers: { cookie } })).json()) as BoardView;
          if (view.quests.length !== quests) throw new Error(`The board has ${view.quests.length} quests.`);
        }),
      command: (name, runs) =>
        cost(runs, async () => {
          const args = [CLI, name, "--repo", `${AT.owner}/${AT.repo}`];
          await execa(process.execPath, args, { cwd: home, env, extendEnv: false });
        }),
    });
  } finally {
    await rehearsal.close();
    await rm(home, { recursive: true, force: true });
  }
}

/** The stand-in's workflow parser imports JSON in a way that only a bundler accepts. */
async function loadRehearsal(): Promise<typeof import("../cli/rehearsal.ts")> {
  const hooks = registerHooks({
    load: (url, context, next) =>
      next(url, url.endsWith(".min.json") ? { ...context, importAttributes: { type: "json" } } : context),
  });
  return await import("../cli/rehearsal.ts").finally(() => hooks.deregister());
}
