// Checks out the submodules that live on the same GitHub. A change can never move one: its entry stays the parent's.
import { join } from "node:path";
import { splitRecords, textOf } from "./byte-path.ts";
import type { Fetcher } from "./fetch.ts";
import { SUBMODULE, type Entries, type Store } from "./store.ts";

/** With those inside others. */
const MAX_SUBMODULES = 100;
const ADVICE =
  "If the project needs it, add `git submodule update --init` to `setup`, and its host to `registries` or `network.allow`.";

interface Source {
  store: Store;
  fetcher: Fetcher;
  cloneUrl: string;
  log?: (line: string) => void;
}

export function hasSubmodules(entries: Entries): boolean {
  return entries.has(".gitmodules") && [...entries.values()].some(({ mode }) => mode === SUBMODULE);
}

/** `root` is a fresh checkout of `entries`. A submodule that cannot be fetched stays an empty folder. */
export async function fillSubmodules(source: Source, root: string, entries: Entries): Promise<void> {
  const { store, fetcher, log } = source;
  const queue = [{ prefix: "", url: source.cloneUrl, entries }];
  let count = 0;
  for (const outer of queue) {
    for (const [path, given] of await declaredIn(store, outer.entries)) {
      const entry = outer.entries.get(path);
      if (entry?.mode !== SUBMODULE) continue;
      const name = outer.prefix + textOf(path);
      try {
        if (++count > MAX_SUBMODULES) return log?.(`Only the first ${MAX_SUBMODULES} submodules are checked out.`);
        const url = onSameHost(given, outer.url);
        if (!url) throw new Error("it is on another host");
        await fetcher.fetch([entry.id], url);
        const workTree = join(root, name);
        const index = store.lendTo(workTree, entry.id);
        await store.git(["read-tree", "--reset", "-u", entry.id], { index, workTree, converts: true });
        queue.push({ prefix: `${name}/`, url, entries: await store.entries(entry.id) });
      } catch (error) {
        const cause = (error as Error).message.split("\n")[0]?.replace(/\.$/, "");
        log?.(`The submodule ${JSON.stringify(name)} is left empty: ${cause}. ${ADVICE}`);
      }
    }
  }
}

/** Each path of `.gitmodules`, with its URL. */
async function declaredIn(store: Store, entries: Entries): Promise<[string, string][]> {
  const id = entries.get(".gitmodules")?.id;
  const listing =
    id && (await store.git(["config", "--blob", id, "--no-includes", "--list", "-z"]).catch(() => undefined));
  const values = new Map(
    splitRecords(listing || Buffer.alloc(0)).map((record) => record.split("\n", 2) as [string, string]),
  );
  return [...values].flatMap(([key, path]) => {
    const url = /^submodule\..+\.path$/.test(key) && values.get(key.replace(/path$/, "url"));
    return url ? [[path, url]] : [];
  });
}

/** The job's token goes with the fetch, so every way of naming the repository's own host becomes the way that it is cloned. */
function onSameHost(given: string, outer: string): string | undefined {
  const own = new URL(outer);
  const url = /^\.\.?\//.test(given)
    ? URL.parse(given, `${outer}/`)
    : URL.parse(given.replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/"));
  if (url?.hostname.toLowerCase() !== own.hostname) return undefined;
  own.pathname = url.pathname;
  return own.href;
}
