// Puts the hub together and serves it.
import { once, setMaxListeners } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { type Options, Probot, ProbotOctokit } from "probot";
import { hubBoard } from "./board/index.ts";
import { CallsUnderWay } from "./calls-under-way.ts";
import { checkupRoutes } from "./checkup.ts";
import { oidcIssuer } from "./github/hosts.ts";
import { Installations } from "./installations.ts";
import { Keys } from "./keys.ts";
import { Monitor } from "./monitor.ts";
import { Oidc } from "./oidc.ts";
import { routes } from "./routes.ts";
import { TIMING, type Timing } from "./timing.ts";
import { WEBHOOK_PATH, webhookListener } from "./webhooks.ts";
import { WorkerCalls } from "./worker-calls.ts";

const OFF = { enabled: false };

export interface HubOptions {
  appId: number;
  privateKey: string;
  webhookSecret: string;
  /** The App's OAuth client. Without both, nobody can sign in to the board, and it serves no data. */
  clientId?: string;
  clientSecret?: string;
  apiUrl: string;
  /** For an enterprise that has an issuer of its own. By default it follows from `apiUrl`. */
  oidcIssuer?: string;
  host: string;
  port: number;
  /** The address that workers are given, and the audience of their tokens. By default, where the hub listens. */
  url?: string;
  logLevel?: Options["logLevel"];
  log?: Options["log"];
  timing?: Partial<Timing>;
  /** Carries all of the hub's own requests, in place of the network. */
  fetch?: typeof fetch;
}

export interface RunningHub {
  url: string;
  webhookUrl: string;
  port: number;
  /** One more sweep, after any that is under way. */
  sweep: () => Promise<void>;
  /** Whether a pass or a write is under way or owed. */
  isBusy: () => boolean;
  /**
   * Takes no new connection, and gives what is under way `graceMs` to finish. Stopping at once is safe too: the next hub
   * finishes what the ledgers say was begun.
   */
  close(graceMs?: number): Promise<void>;
}

/** A hub that listens nowhere. */
export interface Hub extends Pick<RunningHub, "sweep" | "isBusy"> {
  /** Answers everything but webhooks. */
  fetch: Hono["fetch"];
  webhooks: RequestListener;
  receive: Probot["webhooks"]["verifyAndReceive"];
  monitor: Monitor;
  stop(): void;
}

export async function startHub(options: HubOptions): Promise<RunningHub> {
  const open = await prepareHub(options);
  const server = createServer().listen(options.port, options.host);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const url = (options.url ?? `http://${options.host}:${port}`).replace(/\/+$/, "");
  const hub = open(url);
  const answer = getRequestListener(hub.fetch, { overrideGlobalObjects: false });
  let answering = 0;
  server.on("request", (request, response) => {
    answering++;
    response.on("close", () => {
      answering--;
      hub.monitor.served(request.url ?? "", response.statusCode);
    });
    if (!server.listening) response.setHeader("connection", "close");
    if (request.url === WEBHOOK_PATH) hub.webhooks(request, response);
    else void answer(request, response);
  });

  return {
    url,
    webhookUrl: url + WEBHOOK_PATH,
    port,
    sweep: hub.sweep,
    isBusy: hub.isBusy,
    close: async (graceMs = 0) => {
      if (!server.listening) return;
      const closed = once(server.close(), "close");
      const deadline = Date.now() + graceMs;
      const isAtWork = (): boolean => answering > 0 || hub.isBusy();
      while (Date.now() < deadline && isAtWork()) await sleep(20);
      hub.stop();
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Resolves to what sets the hub to work, once its address is known. */
export async function prepareHub(options: Omit<HubOptions, "host" | "port" | "url">): Promise<(url: string) => Hub> {
  const { appId, privateKey, apiUrl } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const timing = { ...TIMING, ...options.timing };
  const keys = new Keys(privateKey);
  const monitor = new Monitor();
  const send = monitor.counting(options.fetch);
  const probot = await new Probot({
    appId,
    privateKey,
    baseUrl: apiUrl,
    secret: options.webhookSecret,
    logLevel: options.logLevel,
    log: options.log,
    request: { fetch: send },
    // A function, or Probot's own options win: its throttle makes every installation's token wait for the one before.
    Octokit: ProbotOctokit.defaults((given: object) => ({ ...given, throttle: OFF, retry: OFF })),
  }).ready();
  const app = { id: appId, apiUrl, signal, fetch: send, octokit: await probot.auth() };
  const installations = new Installations(app, { keys, timing, signal, log: probot.log });
  const webhooks = await webhookListener(probot, appId, installations);
  const sweep = (): Promise<void> =>
    installations.sweep().then(
      () => monitor.swept(true),
      (error: unknown) => {
        monitor.swept(false);
        const advice = "Check APP_ID, PRIVATE_KEY and the network.";
        if (!signal.aborted) probot.log.error(`Could not list the App's installations: ${String(error)}. ${advice}`);
      },
    );

  return (url) => {
    const oidc = new Oidc(options.oidcIssuer ?? oidcIssuer(apiUrl), url, options.fetch);
    const board = hubBoard({ ...options, url, log: probot.log }, installations);
    const { fetch } = routes({
      pages: [monitor.routes(() => installations.all), checkupRoutes(app, url, installations), board],
      log: probot.log,
      oidc,
      keys,
      signal,
      calls: new WorkerCalls(installations, keys),
      underWay: new CallsUnderWay(timing.hold, () => installations.isHolding),
    });
    const sweeper = setInterval(() => void sweep(), timing.sweep);
    void sweep();
    return {
      fetch,
      webhooks,
      monitor,
      receive: (event) => probot.webhooks.verifyAndReceive(event),
      sweep,
      isBusy: () => installations.isBusy,
      stop: () => {
        stopping.abort();
        clearInterval(sweeper);
      },
    };
  };
}
