import { once } from "node:events";
import { mkdir, realpath } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { PatternRouter } from "hono/router/pattern-router";
import { type CheckControls, checkControls, type CiResult } from "./check-controls.ts";
import { createFaults, type Faults } from "./faults.ts";
import { graphqlRoutes } from "./graphql/routes.ts";
import { Api } from "./http/api.ts";
import { keyFor } from "./http/authenticate.ts";
import type { Delivery, Exchange } from "./http/exchange.ts";
import { mountGitTransport } from "./http/git-transport.ts";
import { LogLinks } from "./http/log-links.ts";
import { SignIn } from "./http/sign-in.ts";
import { mountUploads } from "./http/uploads.ts";
import { type Send, Webhooks } from "./http/webhooks.ts";
import { watchQueues } from "./model/merge-queue.ts";
import type { DependencyChange, Job, Repository, Role } from "./model/records.ts";
import { createRepository, type RepositoryOptions } from "./model/repositories.ts";
import { type AppSettings, World } from "./model/world.ts";
import { mountAppSettings } from "./rest/app-settings.ts";
import { restRoutes } from "./rest/routes.ts";
import { jobView, type JobView } from "./runner/job-view.ts";
import { Oidc } from "./runner/oidc.ts";
import type { RunAction } from "./runner/processes.ts";
import { type PlayJob, Runner } from "./runner/runner.ts";
import { type Triggers, watchTriggers } from "./runner/triggers.ts";

export type { RunAction };
export type { ApiExchange, ApiRequest } from "./http/exchange.ts";
export type { AppSettings, CiResult, Delivery, DependencyChange, Exchange, Faults, JobView, RepositoryOptions, Role };

const IDLE_POLL_MS = 5;
const FREE_PLAN_JOBS = 20;

export interface GitHubOptions {
  /** Scratch space for repositories and jobs. The caller removes it. */
  dir: string;
  app: AppSettings;
  /** Added to each API call made with an App JWT, an installation token or a job token. */
  latencyMs?: number;
  /** Sees every REST and GraphQL call and every webhook. */
  observe?: (exchange: Exchange) => void;
  /** Added to every job's environment, over the runner's own variables. */
  runnerEnv?: Record<string, string>;
  /** How many jobs run at once. 20 unless given, as on GitHub's free plan. */
  maxJobs?: number;
  /** Whether events start repositories' workflows, or which. True unless given. */
  runCi?: boolean | ((workflowPath: string) => boolean);
  /** The clock behind every timestamp and expiry, in milliseconds since the epoch. */
  now?: () => number;
  playJob?: PlayJob;
}

export interface LocalRepository {
  id: number;
  fullName: string;
  cloneUrl: string;
  defaultBranch: string;
  /** For reading only: the stand-in does not see refs that are changed here. */
  gitDir: string;
}

export interface Stats {
  /** Jobs started. */
  jobs: number;
  /** REST and GraphQL calls made by Apps and jobs. */
  requests: number;
  writes: number;
}

export interface GitHub extends CheckControls, Partial<Triggers> {
  apiUrl: string;
  oidcIssuer: string;
  app: { id: number; slug: string; privateKey: string; webhookSecret: string; installationId: number };
  /** The App's OAuth client, and where GitHub sends those who sign in to it. */
  signIn: Pick<SignIn, "clientId" | "clientSecret" | "callbackUrl">;
  tokens: { admin: string; writer: string; triager: string; reader: string };
  faults: Faults;
  /** Answers a request in this process, with no socket. */
  fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>;
  /** `send` replaces the network, for a receiver in this process. */
  setWebhookUrl(url: string, send?: Send): void;
  /** Gives a token. For a known login this also changes the role. A bot's login ends in `[bot]`. */
  addUser(login: string, role: Role, type?: "User" | "Bot"): string;
  /** Gives a known user another role in one repository. */
  setRole(fullName: string, login: string, role: Role): void;
  createRepository(options: RepositoryOptions): Promise<LocalRepository>;
  /** Turns dependency review on with this answer, or with none off again. A function gets the two commits' SHAs. */
  setDependencyChanges(fullName: string, changes?: DependencyChange[] | Repository["dependencyChanges"]): void;
  /** Offers each later start of a JavaScript action to `run` first. */
  runActionsWith(run: RunAction): void;
  stats(): Stats;
  /** The newest 1,000 webhooks, oldest first, whether or not they arrived. */
  deliveries(): Delivery[];
  jobs(): JobView[];
  /** Gives a function that removes the listener. */
  onJobLog(listener: (job: JobView, line: string) => void): () => void;
  /** Resolves when no delivery is in flight and no job is queued or running. What a fault holds back does not count. */
  idle(): Promise<void>;
  close(): Promise<void>;
}

/** Starts a stand-in for GitHub, with Actions, on a free port of 127.0.0.1. */
export async function startGitHub(options: GitHubOptions): Promise<GitHub> {
  await mkdir(options.dir, { recursive: true });
  // Only clients end idle connections, so that none is ever closed under a request on its way.
  const server = createServer({ keepAliveTimeout: 0 });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { github, app } = await assembleGitHub(url, { ...options, dir: await realpath(options.dir) });
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  server.on("request", (request, response) => void listener(request, response));
  return {
    ...github,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      await github.close();
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The stand-in with no socket. `world` is its whole state, for a caller that checks it after every step. */
export async function assembleGitHub(
  url: string,
  options: GitHubOptions,
): Promise<{ github: GitHub; app: Hono; world: World }> {
  const { dir } = options;
  const [appKey] = await Promise.all([keyFor("app"), keyFor("oidc")]);
  const app = new Hono({ router: new PatternRouter() });
  const world = new World({ url, dir, app: options.app, now: options.now ?? (() => Date.now()) });
  const api = new Api(world, options);
  const webhooks = new Webhooks(world, options.observe);
  const oidc = new Oidc(world);
  const runner = new Runner(world, oidc, options.runnerEnv ?? {}, options.maxJobs ?? FREE_PLAN_JOBS);
  runner.play = options.playJob;
  const logs = new LogLinks(world);
  const { runCi = true } = options;
  const triggers = runCi && watchTriggers(world, runner, runCi === true ? () => true : runCi);
  watchQueues(world);
  const stats = (): Stats => ({ jobs: runner.jobs.filter((job) => job.startedAt !== undefined).length, ...api.counts });

  app.get("/_local/stats", (context) => context.json(stats()));
  // The button "Approve workflows to run", for which GitHub has no route.
  app.post("/_local/approve-runs", (context) => context.json({ approved: triggers ? triggers.approveRuns() : 0 }));
  oidc.mount(app);
  logs.mount(app);
  mountUploads(app, world);
  const signIn = new SignIn(world);
  signIn.mount(app);
  runner.artifacts.mount(app);
  mountGitTransport(app, world);
  const appSettings = mountAppSettings(app, world, webhooks, signIn.clientSecret);
  api.mount(app, { ...graphqlRoutes, ...appSettings, ...restRoutes(runner, logs) });

  const github: GitHub = {
    ...checkControls(world),
    ...triggers,
    apiUrl: url,
    oidcIssuer: oidc.issuer,
    signIn,
    app: {
      id: world.app.id,
      slug: world.app.slug,
      privateKey: appKey.privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
      webhookSecret: webhooks.secret,
      installationId: world.installationId,
    },
    tokens: {
      admin: world.addUser("admin", "admin", "User"),
      writer: world.addUser("writer", "write", "User"),
      triager: world.addUser("triager", "triage", "User"),
      reader: world.addUser("reader", "read", "User"),
    },
    faults: createFaults({ world, api, webhooks, runner, oidc }),
    async fetch(input, init) {
      const request = new Request(input, init);
      const response = await app.fetch(request);
      const location = request.redirect === "follow" && response.headers.get("location");
      return location ? app.fetch(new Request(location)) : response;
    },
    setWebhookUrl: (target, send = fetch) => void (webhooks.target = { url: target, send }),
    addUser: (login, role, type = "User") => world.addUser(login, role, type),
    setRole: (fullName, login, role) => world.setRole(fullName, login, role),
    async createRepository(repository) {
      const { id, fullName, defaultBranch, git } = await createRepository(world, repository);
      return { id, fullName, defaultBranch, cloneUrl: `${url}/${fullName}.git`, gitDir: git.dir };
    },
    setDependencyChanges(fullName, changes) {
      world.knownRepository(fullName).dependencyChanges = Array.isArray(changes) ? () => changes : changes;
    },
    runActionsWith: (run) => void (runner.runAction = run),
    stats,
    deliveries: () => webhooks.deliveries(),
    jobs: () => runner.jobs.map(jobView),
    onJobLog(onLine) {
      const forward = (job: Job, line: string): void => onLine(jobView(job), line);
      runner.on("log", forward);
      return () => void runner.off("log", forward);
    },
    async idle() {
      const { chores } = world;
      while (runner.isBusy || webhooks.inFlight.pending + chores.pending + chores.size > 0) await sleep(IDLE_POLL_MS);
    },
    async close() {
      webhooks.close();
      world.chores.pause();
      await world.chores.onPendingZero();
      await runner.close();
      for (const repo of world.repositories.values()) await repo.lock.add(async () => repo.git.close());
    },
  };
  return { github, app, world };
}
