// Works on git trees alone, so no link that a change holds is ever followed on disk.
import { posix } from "node:path";
import { isUnderAny, textOf, type BytePath } from "./byte-path.ts";
import { changedPaths, isSameEntry, type Entries, type Entry, type Store } from "./store.ts";
import type { Restored, RestoreOptions } from "./types.ts";

const LINK = "120000";

export async function restore(store: Store, { commit, parent, from, wanted }: RestoreOptions): Promise<Restored> {
  const [own, trusted, before] = await Promise.all([store.entries(commit), store.entries(from), store.entries(parent)]);
  const isWanted = await withLinkTargets(store, trusted, (path) => wanted(textOf(path)));
  const isEdited = (path: BytePath, start: Entries): boolean => !isSameEntry(start.get(path), own.get(path));
  let paths = changedPaths(own, trusted).filter(isWanted);
  if (paths.some((path) => !isEdited(path, before))) {
    // Either `from` has moved on, or an earlier task made the edit. With too little history to tell, it is the latter.
    const fork = (await store.git(["merge-base", from, commit], { okExitCode: 1 })).toString().trim();
    const forked = fork ? await store.entries(fork) : trusted;
    paths = paths.filter((path) => isEdited(path, before) || isEdited(path, forked));
  }
  if (paths.length === 0) return { tree: commit, paths: [] };
  const tree = await store.writeTree(commit, new Map(paths.map((path) => [path, trusted.get(path)])), []);
  // Git also drops whatever stood in a restored file's way, such as a link in the place of its folder.
  return {
    tree,
    paths: changedPaths(own, await store.entries(tree))
      .map(textOf)
      .toSorted(),
  };
}

/** What a wanted link leads to is wanted too, since reading the one gives the other. */
async function withLinkTargets(
  store: Store,
  entries: Entries,
  wanted: (path: BytePath) => boolean,
): Promise<(path: BytePath) => boolean> {
  const targets = new Set<BytePath>();
  const isWanted = (path: BytePath): boolean => wanted(path) || isUnderAny(path, targets);
  const unread = new Map<BytePath, Entry>();
  for (const [path, entry] of entries) if (entry.mode === LINK) unread.set(path, entry);
  for (;;) {
    const links = [...unread].filter(([path]) => isWanted(path));
    if (links.length === 0) return isWanted;
    const blobs = await store.readBlobs(links.map(([, { id }]) => id));
    for (const [path, { id }] of links) {
      unread.delete(path);
      targets.add(posix.join(posix.dirname(path), blobs.get(id)!.toString("latin1"), "."));
    }
  }
}
