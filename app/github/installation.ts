// One installation's client. Probot's own would repeat POSTs and space writes a second apart, so it is not used.
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { LRUCache } from "lru-cache";
import { statusOf } from "./errors.ts";

const MINUTE = 60_000;
const TRIES = 4;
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

type Response = Awaited<ReturnType<Octokit["request"]>>;
const isMutation = (query: unknown): boolean => typeof query === "string" && query.startsWith("mutation");
const silent = (): void => undefined;

export class Installation {
  readonly id: number;
  readonly octokit: Octokit;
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
  #pausedUntil = 0;
  #writes: number[] = [];

  constructor(app: App, id: number) {
    this.id = id;
    this.#app = app;
    // Expected answers such as 304 and 404 are not errors to log; callers report the real ones.
    const log = { debug: silent, info: silent, warn: silent, error: silent };
    this.octokit = new Octokit({ baseUrl: app.apiUrl, userAgent: "questline", log, request: { fetch: app.fetch } });
    this.octokit.hook.wrap("request", (request, options) => {
      const isRead = options.method === "GET" || (options.url.endsWith("/graphql") && !isMutation(options.query));
      return this.#send(isRead, async (token) => {
        Object.assign(options.headers, { authorization: `token ${token}`, "x-github-api-version": API_VERSION });
        options.request = { ...options.request, signal: AbortSignal.any([app.signal, AbortSignal.timeout(MINUTE)]) };
        return await request(options);
      });
    });
  }

  async mayWriteWorkflows(): Promise<boolean> {
    return (await this.#currentGrant()).mayWriteWorkflows;
  }

  /** A token that reads one repository's files, and can do nothing else. */
  readToken(name: string): Promise<string> {
    return this.#readTokens.forceFetch(name);
  }

  /** Whether a cosmetic write leaves room for the needed ones, in GitHub's 80 a minute and 500 an hour. */
  hasRoom(): boolean {
    const writesSince = (ms: number): number => this.#writes.filter((at) => at > Date.now() - ms).length;
    return writesSince(MINUTE) < 60 && writesSince(60 * MINUTE) < 300;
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

  async #send(isRead: boolean, send: (token: string) => Promise<Response>): Promise<Response> {
    const { signal } = this.#app;
    for (let tries = 1; ; tries++) {
      if (this.#pausedUntil > Date.now()) await sleep(this.#pausedUntil - Date.now(), undefined, { signal });
      signal.throwIfAborted();
      const grant = this.#currentGrant();
      const { token } = await grant;
      if (!isRead) this.#writes = [...this.#writes.slice(-499), Date.now()];
      try {
        return await send(token);
      } catch (error) {
        const status = statusOf(error) ?? 500;
        const wait = rateLimitWait(error);
        if (wait !== undefined) this.#pausedUntil = Date.now() + wait;
        if (status === 401) this.#grant = undefined;
        // A write that got a 5xx may have happened. Its intent looks before it acts again.
        const repeatable = wait !== undefined || status === 401 || (isRead && status >= 500);
        if (!repeatable) throw error;
        if (tries === TRIES) throw new Error(`GitHub is not answering: ${String(error)}`, { cause: error });
        if (status >= 500) await sleep(100 * 2 ** tries, undefined, { signal });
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
  const { data } = await rest.apps.createInstallationAccessToken({ installation_id, ...scope });
  const mayWriteWorkflows = data.permissions?.workflows === "write";
  return { token: data.token, expires: Date.parse(data.expires_at), mayWriteWorkflows };
}

/** How long GitHub asks us to wait, in the order that its docs give; undefined if this is no rate limit. */
function rateLimitWait(error: unknown): number | undefined {
  if (!(error instanceof Error) || ![403, 429].includes(statusOf(error) ?? 0)) return undefined;
  const headers = (error as { response?: Response }).response?.headers ?? {};
  if (headers["retry-after"]) return Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0") {
    return Math.max(1000, Number(headers["x-ratelimit-reset"]) * 1000 - Date.now());
  }
  return statusOf(error) === 429 || /rate limit|too quickly/i.test(error.message) ? MINUTE : undefined;
}
