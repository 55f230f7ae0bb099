// Puts the hub together and serves it.
import { once, setMaxListeners } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type Options, Probot, ProbotOctokit } from "probot";
import { oidcIssuer } from "./github/hosts.ts";
import { Installations } from "./installations.ts";
import { Keys } from "./keys.ts";
import { Oidc } from "./oidc.ts";
import { routes } from "./routes.ts";
import { TIMING, type Timing } from "./timing.ts";
import { WEBHOOK_PATH, webhookListener } from "./webhooks.ts";
import { WorkerCalls } from "./worker-calls.ts";

export interface HubOptions {
  appId: number;
  privateKey: string;
  webhookSecret: string;
  /** The App's OAuth client. Without both, nobody can sign in to the board, and it serves no data. */
  clientId?: string;
  clientSecret?: string;
  apiUrl: string;
  host: string;
  port: number;
  /** The address that workers are given, and the audience of their tokens. By default, where the hub listens. */
  url?: string;
  logLevel?: Options["logLevel"];
  log?: Options["log"];
  timing?: Partial<Timing>;
}

export interface RunningHub {
  url: string;
  webhookUrl: string;
  port: number;
  /** One more sweep, after any that is under way. */
  sweep(): Promise<void>;
  /** Whether a pass or a write is under way or owed. */
  isBusy(): boolean;
  /** Stops at once. That is always safe: the next hub finishes what the ledgers say was begun. */
  close(): Promise<void>;
}

export async function startHub(options: HubOptions): Promise<RunningHub> {
  const { appId, privateKey, apiUrl, host } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const timing = { ...TIMING, ...options.timing };
  const keys = new Keys(privateKey);
  const probot = await new Probot({
    appId,
    privateKey,
    baseUrl: apiUrl,
    secret: options.webhookSecret,
    logLevel: options.logLevel,
    log: options.log,
    Octokit: ProbotOctokit.defaults({ throttle: { enabled: false }, retry: { enabled: false } }),
  }).ready();
  const app = { id: appId, apiUrl, signal, octokit: await probot.auth() };
  const installations = new Installations(app, { keys, timing, signal, log: probot.log });
  const webhooks = await webhookListener(probot, appId, installations);

  const server = createServer().listen(options.port, host);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const url = (options.url ?? `http://${host}:${port}`).replace(/\/+$/, "");
  const oidc = new Oidc(oidcIssuer(apiUrl), url);
  const { fetch } = routes({ log: probot.log, oidc, keys, signal, calls: new WorkerCalls(installations, keys) });
  const answer = getRequestListener(fetch, { overrideGlobalObjects: false });
  server.on("request", (request, response) => {
    if (request.url === WEBHOOK_PATH) webhooks(request, response);
    else void answer(request, response);
  });

  const sweep = (): Promise<void> =>
    installations.sweep().catch((error: unknown) => {
      const advice = "Check APP_ID, PRIVATE_KEY and the network.";
      if (!signal.aborted) probot.log.error(`Could not list the App's installations: ${String(error)}. ${advice}`);
    });
  const sweeper = setInterval(() => void sweep(), timing.sweep);
  void sweep();

  return {
    url,
    webhookUrl: url + WEBHOOK_PATH,
    port,
    sweep,
    isBusy: () => installations.isBusy,
    close: async () => {
      if (signal.aborted) return;
      stopping.abort();
      clearInterval(sweeper);
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
