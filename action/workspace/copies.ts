import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { hashFile, isUntouched, knownFilesOf, takeBaseline, type Baseline, type KnownFiles } from "./baseline.ts";
import type { BytePath } from "./byte-path.ts";
import { cloneDirectory, removeDirectory, unlockDirectory } from "./directories.ts";
import { setupKey } from "./manifests.ts";
import { movePaths } from "./move.ts";
import { pace } from "./pace.ts";
import { scanTree } from "./scan.ts";
import { changedPaths, type Entries, type Store } from "./store.ts";
import type { Copy, CopyOptions, Setup } from "./types.ts";

/** One for the base and one for the change, when their manifests differ. */
const KEPT_SNAPSHOTS = 2;

/** A tree and home as setup left them, without a `.git`. Nothing runs in it again. */
interface Snapshot {
  dir: string;
  entries: Entries;
  known: KnownFiles;
  ignored: ReadonlySet<BytePath>;
}

export class Copies {
  readonly #store: Store;
  readonly #dir: string;
  readonly #baselines = new Map<string, Baseline>();
  readonly #snapshots = new Map<string, Snapshot>();
  #last: Promise<unknown> = Promise.resolve();
  #count = 0;

  constructor(store: Store, dir: string) {
    this.#store = store;
    this.#dir = dir;
  }

  make({ commit, tree = commit, setup }: CopyOptions): Promise<Copy | undefined> {
    if (!setup?.commands.length) return this.#checkOut(this.#nextDir(), commit, tree);
    // One at a time, so that setup runs once and no snapshot is removed while it is being copied.
    const made = this.#last.then(async () => {
      const entries = await this.#store.entries(tree);
      const key = setupKey(setup.commands, entries);
      const snapshot = this.#snapshots.get(key) ?? (await this.#runSetup(commit, tree, setup));
      if (!snapshot) return undefined;
      await this.#remember(key, snapshot);
      return this.#clone(snapshot, commit, tree, entries);
    });
    this.#last = made.catch(() => {});
    return made;
  }

  baselineOf(copy: Copy): Baseline {
    const baseline = this.#baselines.get(copy.tree);
    if (!baseline) throw new Error(`The copy at ${copy.tree} was disposed of, or is not from this workspace.`);
    return baseline;
  }

  #nextDir(): string {
    return join(this.#dir, `copy-${this.#count++}`);
  }

  async #checkOut(dir: string, commit: string, tree: string): Promise<Copy> {
    const root = join(dir, "tree");
    mkdirSync(join(dir, "home"), { recursive: true });
    const index = this.#store.lendTo(root, commit);
    const [entries] = await Promise.all([
      this.#store.entries(tree),
      this.#store.git(["read-tree", "--reset", "-u", tree], { index, workTree: root }),
    ]);
    return this.#handOver(dir, { entries, known: knownFilesOf(entries), ignored: new Set() });
  }

  async #runSetup(commit: string, tree: string, setup: Setup): Promise<Snapshot | undefined> {
    const dir = this.#nextDir();
    const copy = await this.#checkOut(dir, commit, tree);
    const before = this.baselineOf(copy);
    let snapshot: Snapshot | undefined;
    try {
      if (!(await setup.run(copy))) return undefined;
      await unlockDirectory(dir);
      const [{ files, ignored }] = await Promise.all([
        scanTree({ store: this.#store, scratch: this.#dir, root: copy.tree, tracked: [before.entries] }),
        removeDirectory(join(copy.tree, ".git")),
      ]);
      const known = new Map<BytePath, string | undefined>();
      for (const [path, found] of files) {
        const untouched = isUntouched(before, copy.tree, path, found);
        known.set(path, untouched ? before.files.get(path)?.id : hashFile(copy.tree, path, found));
        await pace();
      }
      snapshot = { dir, entries: before.entries, known, ignored };
      return snapshot;
    } finally {
      this.#baselines.delete(copy.tree);
      if (!snapshot) await removeDirectory(dir);
    }
  }

  async #remember(key: string, snapshot: Snapshot): Promise<void> {
    this.#snapshots.delete(key);
    this.#snapshots.set(key, snapshot);
    for (const [oldKey, old] of [...this.#snapshots].slice(0, -KEPT_SNAPSHOTS)) {
      this.#snapshots.delete(oldKey);
      await removeDirectory(old.dir);
    }
  }

  async #clone(snapshot: Snapshot, commit: string, tree: string, entries: Entries): Promise<Copy> {
    const store = this.#store;
    const dir = this.#nextDir();
    const root = join(dir, "tree");
    await cloneDirectory(snapshot.dir, dir);
    const index = store.lendTo(root, commit);
    await store.git(["read-tree", tree], { index });
    const paths = changedPaths(snapshot.entries, entries);
    await movePaths({ store, root, staging: join(dir, "staging"), index, to: entries, paths });
    const known = new Map(snapshot.known);
    for (const path of paths) known.set(path, entries.get(path)?.id);
    return this.#handOver(dir, { entries, known, ignored: snapshot.ignored });
  }

  async #handOver(dir: string, contents: Omit<Snapshot, "dir">): Promise<Copy> {
    const tree = join(dir, "tree");
    this.#baselines.set(tree, await takeBaseline(tree, join(dir, "clock"), contents));
    return {
      tree,
      home: join(dir, "home"),
      objects: this.#store.objects,
      dispose: async () => {
        if (this.#baselines.delete(tree)) await removeDirectory(dir);
      },
    };
  }
}
