import { unescape } from "node:querystring";
import { Reply } from "./call.ts";
import type { ApiRequest } from "./exchange.ts";

export interface RequestFailure {
  method?: string;
  /** Tested against the decoded path. */
  path: RegExp;
  /** Whether the request fails before taking effect (the default) or after. */
  when?: "before" | "after";
  status: number;
  message?: string;
  headers?: Record<string, string>;
  /** Once unless given. */
  times?: number;
}

export type RequestHook = (request: ApiRequest) => unknown;

/** Faults for the calls of Apps and jobs. People's calls are spared, so that a test can still act. */
export class RequestFaults {
  readonly #failures: (RequestFailure & { times: number })[] = [];
  readonly #hooks = new Set<RequestHook>();

  fail(failure: RequestFailure): () => void {
    const entry = { ...failure, times: failure.times ?? 1 };
    this.#failures.push(entry);
    return () => void (entry.times = 0);
  }

  before(hook: RequestHook): () => void {
    this.#hooks.add(hook);
    return () => void this.#hooks.delete(hook);
  }

  async around(request: ApiRequest, handle: () => Promise<Reply>): Promise<Reply> {
    for (const hook of this.#hooks) await hook(request);
    const path = unescape(request.path);
    const failure = this.#failures.find(
      (it) =>
        it.times > 0 && (it.method?.toUpperCase() ?? request.method) === request.method && path.search(it.path) >= 0,
    );
    if (!failure) return handle();
    failure.times--;
    if (failure.when === "after") await handle();
    const body = { message: failure.message ?? "Injected failure", documentation_url: "https://docs.github.com/rest" };
    return new Reply(failure.status, body, failure.headers);
  }
}
