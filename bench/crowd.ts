// `questline serve` with many open quests: its peak memory, and what it asks of GitHub while nothing happens.
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { registerHooks } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { execa } from "execa";
import PQueue from "p-queue";
import { createHttpHub } from "../action/http-hub.ts";
import { TIMING } from "../app/timing.ts";
import { WEBHOOK_PATH } from "../app/webhooks.ts";
import { workflowText } from "../cli/installation.ts";
import { readManifest } from "../cli/manifest.ts";
import type { Duty, Finish, Hub } from "../core/messages.ts";
import { CONFIG_PATH, WORKFLOW_PATH } from "../core/names.ts";
import type { ApiExchange, Exchange } from "../local/index.ts";
import type { PlayJob } from "../local/runner/runner.ts";
import { MemoryStore } from "../test/simulation/rig/memory-git.ts";
import { CLI, peakOf } from "./measure.ts";

const HUB = "http://127.0.0.1";
const QUESTS_EACH = 10;
const AT_ONCE = 10;
const PROSE = "A sentence of the usual length for an issue. ".repeat(20);

export interface Crowd {
  quests: number;
  peakMiB: number;
  /** Requests that count against the quota, for each repository: under a new token, and in a sweep after that. */
  onNewToken: number;
  later: number;
}

export async function measureCrowd(repositories: number): Promise<Crowd> {
  await using undo = new AsyncDisposableStack();
  const dir = await mkdtemp(join(tmpdir(), "questline-bench-"));
  undo.defer(() => rm(dir, { recursive: true }));
  const { default_permissions: permissions, default_events: events } = readManifest();
  const greens = new Map<string, () => void>();
  let counted = 0;
  const observe = (exchange: Exchange): void => {
    if (exchange.kind === "webhook") return;
    if (isCounted(exchange)) counted++;
    const { external_id = "", conclusion } = (exchange.requestBody ?? {}) as Record<string, string | undefined>;
    if (external_id.includes(" gate ") && conclusion === "success") greens.get(exchange.path.split("/")[3] ?? "")?.();
  };
  const playJob: PlayJob = async ({ job: { run } }) => {
    const idToken = (): Promise<string> => github.faults.oidcToken({ run_id: run.id, aud: HUB });
    const hub = createHttpHub({ url, idToken, mask: () => undefined });
    for (let duty = await hub.claim(String(run.inputs.attempt)); duty;) {
      const outcome = await perform(hub, duty, new MemoryStore(run.repo.git as MemoryStore));
      const { id, kind, commit, parent } = duty;
      const about: Finish["about"] = "agent" in duty ? { kind, agent: duty.agent.name, commit, parent } : undefined;
      duty = await hub.finish({ assignment: id, about, outcome });
    }
    return "success";
  };
  const { startGitHub } = await importStandIn();
  const app = { slug: "questline", permissions, events };
  const github = await startGitHub({ dir, app, runCi: false, observe, playJob });
  undo.defer(() => github.close());
  const names = Array.from({ length: repositories }, (_, index) => `app-${index}`);
  const files = {
    [WORKFLOW_PATH]: workflowText({ mode: "app", hubUrl: HUB }),
    [CONFIG_PATH]: "targets: [{ cli: command, argv: [agent] }]\nverify: []\n",
  };
  for (const name of names)
    await github.createRepository({ fullName: `acme/${name}`, store: new MemoryStore(), files });

  const env = {
    APP_ID: String(github.app.id),
    PRIVATE_KEY: github.app.privateKey,
    WEBHOOK_SECRET: github.app.webhookSecret,
    QUESTLINE_URL: HUB,
    GITHUB_API_URL: github.apiUrl,
  };
  const options = { env, extendEnv: false, cwd: dir, reject: false, timeout: 3_600_000 };
  const served = execa(process.execPath, [CLI, "serve", "--port", "0"], options);
  undo.defer(async () => {
    served.kill();
    await served;
  });
  const [listening] = (await once(createInterface(served.stdout), "line")) as [string];
  const url = `${HUB}:${(JSON.parse(listening) as { port: number }).port}`;
  github.setWebhookUrl(url + WEBHOOK_PATH);

  const { issues } = new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.writer }).rest;
  let quests = 0;
  const fill = async (repo: string): Promise<void> => {
    for (let left = QUESTS_EACH; left > 0; left--, quests++) {
      const green = new Promise<void>((resolve) => greens.set(repo, resolve));
      await issues.create({ owner: "acme", repo, title: "Greet people", body: PROSE, labels: ["quest"] });
      await green;
    }
  };
  const filled = new PQueue({ concurrency: AT_ONCE }).addAll(names.map((name) => () => fill(name)));
  await Promise.race([
    filled,
    served.then(({ stdout }) => Promise.reject(new Error(`The hub ended:\n${stdout.slice(-2000)}`))),
  ]);

  const overASweep = async (): Promise<number> => {
    const before = counted;
    await sleep(1.25 * TIMING.sweep);
    return (counted - before) / repositories;
  };
  // The sweeps come back to whatever has changed lately.
  for (let left = 5; left > 0 && (await overASweep()) > 0;) left--;
  github.faults.expireInstallationTokens();
  const [onNewToken, later] = [await overASweep(), await overASweep()];
  return { quests, peakMiB: peakOf(served.pid), onNewToken, later };
}

/** GitHub's workflow parser imports JSON in a way that only a bundler accepts. */
function importStandIn(): Promise<typeof import("../local/index.ts")> {
  registerHooks({
    load: (url, context, next) =>
      next(url, /workflow-parser.*\.json$/.test(url) ? { ...context, importAttributes: { type: "json" } } : context),
  });
  return import("../local/index.ts");
}

/** Not the App's own calls, nor the list of an installation's repositories. */
function isCounted({ caller, status, path }: ApiExchange): boolean {
  return caller === "installation" && ![304, 401].includes(status) && path !== "/installation/repositories";
}

async function perform(hub: Hub, duty: Duty, git: MemoryStore): Promise<Finish["outcome"]> {
  if (duty.kind === "plan") return { result: { tasks: [{ id: "greet", title: "Greet", description: PROSE }] } };
  if (duty.kind !== "implement") return { result: { verdict: "approve", summary: PROSE } };
  const tree = await git.writeTree(git.files(duty.commit).set("greeting.txt", "Hello\n"));
  const files = [{ path: "greeting.txt", mode: "100644", content: btoa("Hello\n") } as const];
  await hub.checkpoint({ assignment: duty.id, tree, files, leftOut: [] });
  return { result: { summary: PROSE }, verification: { tree, passed: [] } };
}
