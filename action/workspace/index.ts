import { mkdirSync } from "node:fs";
import { mkdir, mkdtemp, realpath } from "node:fs/promises";
import { join } from "node:path";
import { textOf } from "./byte-path.ts";
import { changedFiles, readEdits, touchedPaths } from "./changes.ts";
import { collect } from "./collect.ts";
import { Copies } from "./copies.ts";
import { writeDiff } from "./diff.ts";
import { removeDirectory } from "./directories.ts";
import { createFetcher } from "./fetch.ts";
import { merge } from "./merge.ts";
import { readTexts, searchTexts } from "./read.ts";
import { restore } from "./restore.ts";
import { Store } from "./store.ts";
import { fillSubmodules } from "./submodules.ts";
import type { Copy, CopyOptions, Workspace, WorkspaceOptions } from "./types.ts";
import { writeCommit, writeTree } from "./write.ts";

export { DEFAULT_LIMITS } from "./collect.ts";
export type * from "./types.ts";

export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  await mkdir(options.dir, { recursive: true });
  // Made for its owner alone, so no other user of the machine can run what an agent leaves here.
  const dir = await mkdtemp(join(await realpath(options.dir), "workspace-"));
  const store = new Store(join(dir, "store"), (options.env ?? process.env).PATH);
  const fetcher = createFetcher(store, options);
  const copies = new Copies(store, dir, (root, entries) =>
    fillSubmodules({ ...options, store, fetcher }, root, entries),
  );
  let checkout: { commit: string; path: Promise<string> } | undefined;

  async function checkOut(commit: string): Promise<string> {
    const workTree = join(dir, "checkout");
    await checkout?.path.catch(() => {});
    mkdirSync(workTree, { recursive: true });
    // Its index is kept, so that another commit costs only what differs.
    await store.git(["read-tree", "--reset", "-u", commit], { index: `${workTree}.index`, workTree, converts: true });
    return workTree;
  }

  function copy(request: CopyOptions & { setup?: undefined }): Promise<Copy>;
  function copy(request: CopyOptions): Promise<Copy | undefined>;
  async function copy(request: CopyOptions): Promise<Copy | undefined> {
    await fetcher.fetch([request.commit, request.tree ?? request.commit, request.setup?.at ?? request.commit]);
    return copies.make(request);
  }

  return {
    fetch: (commits) => fetcher.fetch(commits),
    async checkout(commit) {
      await fetcher.fetch([commit]);
      if (checkout?.commit !== commit) checkout = { commit, path: checkOut(commit) };
      return checkout.path;
    },
    copy,
    async collect(from, request) {
      await fetcher.fetch([request.parent]);
      const collected = await collect(
        { store, scratch: dir, root: from.tree, baseline: copies.baselineOf(from) },
        request,
      );
      fetcher.markPresent(collected.tree);
      return collected;
    },
    async diff(from, to, name = "change") {
      await fetcher.fetch([from, to]);
      return writeDiff(store, from, to, join(dir, `${name}.diff`));
    },
    async search(commit, texts) {
      await fetcher.fetch([commit]);
      return searchTexts(store, commit, texts);
    },
    async list(commit) {
      await fetcher.fetch([commit]);
      return [...(await store.entries(commit)).keys()].toSorted().map(textOf);
    },
    async read(commit, paths, maxBytes) {
      await fetcher.fetch([commit]);
      return readTexts(store, commit, paths, maxBytes);
    },
    async restore(request) {
      await fetcher.fetch([request.commit, request.parent, request.from]);
      const restored = await restore(store, request);
      fetcher.markPresent(restored.tree);
      return restored;
    },
    async edits(from, to, wanted) {
      await fetcher.fetch([from, to]);
      return readEdits(store, from, to, wanted);
    },
    async touched(from, to) {
      await fetcher.fetch([from, to]);
      return touchedPaths(store, from, to);
    },
    async changes(from, to) {
      await fetcher.fetch([from, to]);
      return changedFiles(store, from, to);
    },
    async merge(request) {
      await fetcher.fetch([request.parent, request.commit, request.onto]);
      return merge(store, dir, request);
    },
    async treeOf(commit) {
      await fetcher.fetch([commit]);
      const tree = (await store.git(["rev-parse", `${commit}^{tree}`])).toString().trim();
      fetcher.markPresent(tree);
      return tree;
    },
    writeTree: (base, edits) => writeTree(store, base, edits),
    async writeCommit(message, tree, parents) {
      await fetcher.fetch(parents);
      const commit = await writeCommit(store, message, tree, parents);
      fetcher.markPresent(commit);
      return commit;
    },
    close: () => copies.settle().then(() => removeDirectory(dir)),
  };
}
