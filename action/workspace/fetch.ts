import { runnerNetworkEnvironment } from "../sandbox/environment.ts";
import type { Store } from "./store.ts";
import type { WorkspaceOptions } from "./types.ts";

/** Enough for `git log` to show how a project writes its commits. */
const HISTORY_DEPTH = 20;
/** Refs tell the server what a fetch can leave out. The latest few do that as well as all, and cost less. */
const KEPT_REFS = 16;

export interface Fetcher {
  /** `from` is another repository of the same host, of which only those commits are wanted. */
  fetch(ids: readonly string[], from?: string): Promise<void>;
  /** Notes an object that the worker wrote itself. */
  markPresent(id: string): void;
}

export function createFetcher(store: Store, options: WorkspaceOptions): Fetcher {
  const { cloneUrl, token, depth = HISTORY_DEPTH, env = process.env } = options;
  let fetched = 0;
  const present = new Set<string>();
  let last: Promise<unknown> = Promise.resolve();
  const fetchEnv = (): Record<string, string> => ({
    ...runnerNetworkEnvironment(env),
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token()}`).toString("base64")}`,
    // Git would send the header on to wherever it is redirected.
    GIT_CONFIG_KEY_1: "http.followRedirects",
    GIT_CONFIG_VALUE_1: "false",
    GIT_HTTP_LOW_SPEED_LIMIT: "1",
    GIT_HTTP_LOW_SPEED_TIME: "120",
  });

  async function fetchMissing(ids: string[], from?: string): Promise<void> {
    let missing = ids.filter((id) => !present.has(id));
    if (missing.length > 0 && present.size > 0) {
      // Some may have come as the history of others.
      const found = await store.git(["cat-file", "--batch-check"], { input: Buffer.from(`${missing.join("\n")}\n`) });
      missing = missing.filter((id) => found.includes(`${id} missing`));
    }
    if (missing.length > 0) {
      const refspecs = missing.map((id) => `+${id}:refs/fetched/${fetched++ % KEPT_REFS}`);
      const flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", `--depth=${from ? 1 : depth}`];
      await store.git(["fetch", ...flags, "--", from ?? cloneUrl, ...refspecs], { env: fetchEnv() });
    }
    for (const id of ids) present.add(id);
  }

  return {
    async fetch(ids, from) {
      const bad = ids.find((id) => !/^[\da-f]{40}$/.test(id));
      if (bad !== undefined) throw new Error(`${JSON.stringify(bad)} is not a full commit id of 40 hex digits.`);
      if (ids.every((id) => present.has(id))) return;
      // One at a time, since shallow fetches lock each other out.
      const done = last.then(() => fetchMissing([...new Set(ids)], from));
      last = done.catch(() => {});
      await done;
    },
    markPresent: (id) => void present.add(id),
  };
}
