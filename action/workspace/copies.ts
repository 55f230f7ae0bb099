import { copyFileSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { takeBaseline, type Baseline } from "./baseline.ts";
import { markMoment } from "./clock.ts";
import { cloneDirectory, removeDirectory } from "./directories.ts";
import { setupKey } from "./manifests.ts";
import { movePaths, pathsToMove } from "./move.ts";
import { canReuse, lostFrom, noteDirectories, PARTS, refill, strip, type Marked, type Remains } from "./reuse.ts";
import { takeSnapshot, type Snapshot } from "./snapshot.ts";
import type { Entries, Store } from "./store.ts";
import { hasSubmodules } from "./submodules.ts";
import type { Copy, CopyOptions } from "./types.ts";

/** One for the base and one for the change, when their manifests differ. */
const KEPT_SNAPSHOTS = 2;

/** A copy that was given back, and stripped. That of a snapshot is its equal again. */
type Spare = Marked & { entries: Entries; remains: Remains };

/** What copies are made from: a snapshot, or else the store. */
interface Origin {
  snapshot?: Snapshot;
  spare?: Promise<Spare | undefined>;
  isDropped?: boolean;
}

interface Wanted {
  commit: string;
  tree: string;
}

export class Copies {
  readonly #store: Store;
  readonly #dir: string;
  readonly #fillSubmodules: (root: string, entries: Entries) => Promise<void>;
  readonly #baselines = new Map<Copy, Baseline>();
  readonly #plain: Origin = {};
  readonly #snapshots = new Map<string, Origin & { snapshot: Snapshot }>();
  #last: Promise<unknown> = Promise.resolve();
  #count = 0;

  constructor(store: Store, dir: string, fillSubmodules: (root: string, entries: Entries) => Promise<void>) {
    this.#store = store;
    this.#dir = dir;
    this.#fillSubmodules = fillSubmodules;
  }

  async make({ commit, tree = commit, setup }: CopyOptions): Promise<Copy | undefined> {
    const { commands = [], at = tree } = setup ?? {};
    if (commands.length === 0 && !(await this.#hasSubmodules(tree))) return this.#fromStore({ commit, tree });
    // One at a time, so that setup runs once and no snapshot is removed while it is being copied.
    const made = this.#last.then(async () => {
      const key = setupKey(commands, await this.#store.entries(at));
      const snapshot = this.#snapshots.get(key)?.snapshot ?? (await this.#runSetup({ commit, tree: at }, setup?.run));
      return snapshot && this.#fromSnapshot(await this.#remember(key, snapshot), { commit, tree });
    });
    this.#last = made.catch(() => {});
    return made;
  }

  baselineOf(copy: Copy): Baseline {
    const baseline = this.#baselines.get(copy);
    if (!baseline) throw new Error(`The copy at ${copy.tree} was disposed of, or is not from this workspace.`);
    return baseline;
  }

  /** Waits for the work on copies that were given back. */
  async settle(): Promise<void> {
    for (const origin of [this.#plain, ...this.#snapshots.values()]) await origin.spare;
  }

  async #hasSubmodules(tree: string): Promise<boolean> {
    return hasSubmodules(await this.#store.entries(tree));
  }

  #nextDir(): string {
    return join(this.#dir, `copy-${this.#count++}`);
  }

  async #fromStore({ commit, tree }: Wanted): Promise<Copy> {
    const store = this.#store;
    const [old, entries] = await Promise.all([take(this.#plain), store.entries(tree)]);
    const dir = old?.dir ?? this.#nextDir();
    const [root, index] = [join(dir, "tree"), join(dir, "index")];
    if (old) {
      await store.git(["read-tree", "--reset", tree], { index });
      const paths = new Set([...pathsToMove(old.entries, entries), ...lostFrom(old.remains, entries.keys())]);
      await movePaths({ store, root, staging: join(dir, "staging"), index, to: entries, paths: [...paths] });
    } else {
      for (const part of PARTS) mkdirSync(join(dir, part), { recursive: true });
      await store.git(["read-tree", "--reset", "-u", tree], { index, workTree: root, converts: true });
    }
    const baseline = await takeBaseline(root, join(dir, "clock"), { entries, known: entries, ignored: new Set() });
    // The worker's own index knows the files' times, which spares `git status` from reading them all.
    const lent = store.lendTo(root, commit);
    copyFileSync(index, lent);
    const { atime, mtime } = statSync(index);
    utimesSync(lent, atime, mtime);
    const directories = new Map(
      [...baseline.directories].map(([path, inode]) => [path ? `tree/${path}` : "tree", inode]),
    );
    directories.set("home", statSync(join(dir, "home")).ino);
    return this.#handOver(this.#plain, { dir, moment: baseline.moment, directories }, baseline);
  }

  async #runSetup(wanted: Wanted, run?: (copy: Copy) => Promise<boolean>): Promise<Snapshot | undefined> {
    const copy = await this.#fromStore(wanted);
    const dir = join(copy.tree, "..");
    const before = this.baselineOf(copy);
    let snapshot: Snapshot | undefined;
    try {
      await this.#fillSubmodules(copy.tree, before.entries);
      if (!run || (await run(copy))) snapshot = await takeSnapshot(this.#store, this.#dir, dir, before);
      return snapshot;
    } finally {
      this.#baselines.delete(copy);
      if (!snapshot) await removeDirectory(dir);
    }
  }

  async #remember(key: string, snapshot: Snapshot): Promise<Origin & { snapshot: Snapshot }> {
    const origin = this.#snapshots.get(key) ?? { snapshot };
    this.#snapshots.delete(key);
    this.#snapshots.set(key, origin);
    for (const [oldKey, old] of [...this.#snapshots].slice(0, -KEPT_SNAPSHOTS)) {
      this.#snapshots.delete(oldKey);
      old.isDropped = true;
      const spare = await take(old);
      await Promise.all([removeDirectory(old.snapshot.dir), spare && removeDirectory(spare.dir)]);
    }
    return origin;
  }

  async #fromSnapshot(origin: Origin & { snapshot: Snapshot }, { commit, tree }: Wanted): Promise<Copy> {
    const store = this.#store;
    const { snapshot } = origin;
    const [old, entries] = await Promise.all([take(origin), store.entries(tree)]);
    const { dir = this.#nextDir(), directories = new Map<string, number>() } = old ?? {};
    if (!old) {
      await cloneDirectory(snapshot.dir, dir);
      await noteDirectories(dir, PARTS, directories);
    }
    const marked = { dir, directories, moment: await markMoment(join(dir, "mark")) };
    const root = join(dir, "tree");
    const index = store.lendTo(root, commit);
    await store.git(["read-tree", tree], { index });
    const paths = pathsToMove(snapshot.entries, entries);
    await movePaths({ store, root, staging: join(dir, "staging"), index, to: entries, paths });
    const known = new Map(snapshot.known);
    for (const path of paths) {
      const entry = entries.get(path);
      if (entry) known.set(path, entry);
      else known.delete(path);
    }
    const baseline = await takeBaseline(root, join(dir, "clock"), { entries, known, ignored: snapshot.ignored });
    return this.#handOver(origin, marked, baseline);
  }

  #handOver(origin: Origin, marked: Marked, baseline: Baseline): Copy {
    const { dir } = marked;
    const dispose = async (): Promise<void> => {
      if (!this.#baselines.delete(copy)) return;
      if (origin.spare || origin.isDropped || !canReuse(this.#dir)) return removeDirectory(dir);
      await (origin.spare = takeBack(marked, baseline.entries, origin.snapshot));
    };
    const copy = { tree: join(dir, "tree"), home: join(dir, "home"), objects: this.#store.objects, dispose };
    this.#baselines.set(copy, baseline);
    return copy;
  }
}

function take(origin: Origin): Promise<Spare | undefined> {
  const { spare } = origin;
  origin.spare = undefined;
  return spare ?? Promise.resolve(undefined);
}

async function takeBack(marked: Marked, entries: Entries, snapshot?: Snapshot): Promise<Spare | undefined> {
  try {
    const remains = await strip(marked);
    if (snapshot) await refill(marked, remains, snapshot.dir);
    return { ...marked, entries, remains };
  } catch {
    // Such as a directory that was left locked. A new copy is slower, and as good.
    await removeDirectory(marked.dir).catch(() => {});
    return undefined;
  }
}
