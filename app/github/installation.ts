// One installation's client. Probot's own would repeat POSTs and space writes a second apart, so it is not used.
import { addAbortListener, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { statusOf } from "./errors.ts";
import type { FieldError } from "./graphql.ts";
import type { Urgency } from "./pacer.ts";
import { isAboutRate, type Outgoing, RateLimits } from "./rate-limits.ts";

const MINUTE = 60_000;
const TRIES = 4;
/** GitHub allows 100, and a second hub may be running. */
const AT_ONCE = 50;
const API_VERSION = "2022-11-28";

export interface App {
  id: number;
  apiUrl: string;
  fetch?: typeof fetch;
  mint(installation: number, scope?: Scope): Promise<Grant>;
  /** Aborted when the hub stops. */
  signal: AbortSignal;
}

export interface Scope {
  repositories: string[];
  permissions?: { contents: "read" };
}

export interface Grant {
  token: string;
  expires: number;
  mayWriteWorkflows: boolean;
}

/** How a client's requests are sent. */
export interface Terms {
  /** Whose share of the rate limits they come from. */
  repository: number;
  urgency?: Urgency;
  /** Awaited just before each write, however long that has waited. It throws to call the write off. */
  confirm?: () => Promise<void>;
}

type Response = Awaited<ReturnType<Octokit["request"]>>;
const isMutation = (query: unknown): boolean => typeof query === "string" && query.startsWith("mutation");
const silent = (): void => undefined;

export class Installation {
  readonly id: number;
  readonly octokit: Octokit;
  readonly limits: RateLimits;
  /** When the App was installed, once a sweep has read it. Older labels and comments were not meant for it. */
  installedAt = 0;
  /** Answers that do not change and cost a request to get, such as that a blob is stored. */
  readonly known = new LRUCache<string, boolean>({ max: 20_000, ttl: 6 * 60 * MINUTE });
  readonly #app: App;
  readonly #etags = new LRUCache<string, string>({ max: 5_000 });
  #grant: Promise<Grant> | undefined;
  readonly #readTokens = new LRUCache<string, string>({
    max: 100,
    // A token lasts an hour, and a job needs a moment to use it.
    ttl: 45 * MINUTE,
    fetchMethod: async (name) =>
      (await this.#app.mint(this.id, { repositories: [name], permissions: { contents: "read" } })).token,
  });
  readonly #sending = new PQueue({ concurrency: AT_ONCE });

  constructor(app: App, id: number) {
    this.id = id;
    this.#app = app;
    setMaxListeners(0, app.signal);
    this.limits = new RateLimits(app.signal);
    this.octokit = this.client({ repository: 0 });
  }

  client({ repository, urgency = "needed", confirm }: Terms): Octokit {
    const { apiUrl, fetch, signal } = this.#app;
    // Expected answers such as 304 and 404 are not errors to log; callers report the real ones.
    const log = { debug: silent, info: silent, warn: silent, error: silent };
    const octokit = new Octokit({ baseUrl: apiUrl, userAgent: "questline", log, request: { fetch } });
    octokit.hook.wrap("request", (request, options) => {
      const quota = options.url.endsWith("/graphql") ? "graphql" : "core";
      const isWrite = quota === "graphql" ? isMutation(options.query) : options.method !== "GET";
      const isConditional = "if-none-match" in options.headers;
      return this.#send({ repository, urgency, quota, isWrite, isConditional }, confirm, async (token) => {
        Object.assign(options.headers, { authorization: `token ${token}`, "x-github-api-version": API_VERSION });
        const response = await withTimeLimit(signal, async (limited) => {
          options.request = { ...options.request, signal: limited };
          return await request(options);
        });
        if (quota === "graphql") throwIfLimited(response);
        return response;
      });
    });
    return octokit;
  }

  async mayWriteWorkflows(): Promise<boolean> {
    return (await this.#currentGrant()).mayWriteWorkflows;
  }

  /** A token that reads one repository's files, and can do nothing else. */
  readToken(name: string): Promise<string> {
    return this.#readTokens.forceFetch(name);
  }

  /** Calls `use` only if the answer has changed since it last succeeded. An unchanged answer costs no quota. */
  async ifChanged<Answer extends { headers: { etag?: string } }>(
    key: string,
    get: (headers: Record<string, string>) => Promise<Answer>,
    use: (answer: Answer) => Promise<void> | void,
  ): Promise<void> {
    const etag = this.#etags.get(key);
    let answer: Answer;
    try {
      answer = await get(etag ? { "if-none-match": etag } : {});
    } catch (error) {
      if (statusOf(error) === 304) return;
      throw error;
    }
    await use(answer);
    this.#etags.set(key, answer.headers.etag);
  }

  /** The next `ifChanged` uses its answer, changed or not. */
  doubt(key: string): void {
    this.#etags.delete(key);
  }

  async #send(
    request: Outgoing,
    confirm: Terms["confirm"],
    send: (token: string) => Promise<Response>,
  ): Promise<Response> {
    const { limits } = this;
    const { signal } = this.#app;
    for (let tries = 1; ;) {
      await limits.turn(request);
      await limits.outwait(request);
      signal.throwIfAborted();
      const { token } = await this.#currentGrant();
      if (request.isWrite) await confirm?.();
      try {
        const response = await this.#sending.add(async () => (limits.isPaused(request) ? undefined : send(token)));
        if (!response) continue;
        limits.answered(request, response.headers);
        return response;
      } catch (error) {
        const status = statusOf(error) ?? 500;
        if (status === 401) this.#grant = undefined;
        // A write that got a 5xx may have happened. Its intent looks before it acts again.
        const repeatable = limits.refused(request, error) || status === 401 || (!request.isWrite && status >= 500);
        if (!repeatable) throw error;
        if (tries === TRIES) throw new Error(`GitHub is not answering: ${String(error)}`, { cause: error });
        if (status >= 500) await sleep(100 * 2 ** tries, undefined, { signal });
        tries++;
      }
    }
  }

  async #currentGrant(): Promise<Grant> {
    const pending = (this.#grant ??= this.#app.mint(this.id));
    try {
      const grant = await pending;
      if (grant.expires - Date.now() > 5 * MINUTE) return grant;
    } catch (error) {
      if (this.#grant === pending) this.#grant = undefined;
      throw new Error(`GitHub gave no token for installation ${this.id}: ${String(error)}`, { cause: error });
    }
    if (this.#grant === pending) this.#grant = undefined;
    return await (this.#grant ??= this.#app.mint(this.id));
  }
}

/** `app` is authenticated as the App itself. */
export async function mintGrant(
  { rest }: Pick<Octokit, "rest">,
  installation_id: number,
  scope?: Scope,
): Promise<Grant> {
  const request = { signal: AbortSignal.timeout(MINUTE) };
  const { data } = await rest.apps.createInstallationAccessToken({ installation_id, ...scope, request });
  const mayWriteWorkflows = data.permissions?.workflows === "write";
  return { token: data.token, expires: Date.parse(data.expires_at), mayWriteWorkflows };
}

/** `AbortSignal.timeout` and `any` would keep each request's signal, and all that listens to it, for the whole minute. */
async function withTimeLimit(
  stopping: AbortSignal,
  send: (signal: AbortSignal) => Promise<Response>,
): Promise<Response> {
  stopping.throwIfAborted();
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new Error("No answer came within a minute.")), MINUTE);
  const listener = addAbortListener(stopping, () => limit.abort(stopping.reason));
  try {
    return await send(limit.signal);
  } finally {
    clearTimeout(timer);
    listener[Symbol.dispose]();
  }
}

/** GraphQL answers 200 at a rate limit. With data beside the error, part of the request has been done. */
function throwIfLimited(response: Response): void {
  const { data, errors } = response.data as { data?: unknown; errors?: FieldError[] };
  const limit = data ? undefined : errors?.find(({ message }) => isAboutRate(message));
  if (limit) throw Object.assign(new Error(limit.message), { status: 429, response });
}
