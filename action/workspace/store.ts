import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { bytesOf, joinRecords, splitRecords, type BytePath } from "./byte-path.ts";
import { writeGitDirectory } from "./git-directory.ts";

export const SUBMODULE = "160000";
export const ABSENT = "000000";

export interface Entry {
  mode: string;
  id: string;
}
export type Entries = ReadonlyMap<BytePath, Entry>;

export function isSameEntry(a: Partial<Entry> | undefined, b: Partial<Entry> | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** The paths that are added, changed or removed between two trees. */
export function changedPaths(from: Entries, to: Entries): BytePath[] {
  if (from === to) return [];
  const [removed, written]: [BytePath[], BytePath[]] = [[], []];
  let kept = 0;
  for (const [path, entry] of to) {
    const before = from.get(path);
    if (before) kept++;
    if (before !== entry && !isSameEntry(before, entry)) written.push(path);
  }
  if (kept < from.size) for (const path of from.keys()) if (!to.has(path)) removed.push(path);
  return [...removed.toSorted(), ...written.toSorted()];
}

interface GitOptions {
  input?: Buffer;
  env?: Record<string, string>;
  index?: string;
  /** A directory that the worker alone has written. */
  workTree?: string;
  okExitCode?: number;
  /** Whether .gitattributes applies, as for line ends. No filter is configured, so none runs. */
  converts?: boolean;
}

const STORE_CONFIG = `[core]
  bare = true
  hooksPath = /dev/null
[gc]
  auto = 0
[maintenance]
  auto = false
[checkout]
  workers = 0
`;
const COPY_CONFIG = `[core]
  bare = false
  logAllRefUpdates = true
[user]
  name = Questline agent
  email = agent@questline.invalid
[gc]
  auto = 0
`;
/** These outrank any .gitattributes, so that none makes text count as binary or decides a merge. */
const ATTRIBUTES = "* -text -eol -ident -filter -working-tree-encoding !diff !merge !conflict-marker-size\n";
/**
 * pnpm keeps its store in the tree when the home is another mount, as in the sandbox. Python's two folders come with the
 * commands that `init` writes, and many people ignore them only in their own git config.
 */
export const NEVER_COLLECTED = [".pnpm-store/", ".venv/", "__pycache__/"];
const CACHED_LISTINGS = 6;
const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/** The worker's own bare repository. It is the only git directory that the worker's git ever uses. */
export class Store {
  readonly objects: string;
  readonly #dir: string;
  readonly #path: string | undefined;
  readonly #listings = new Map<string, Promise<Entries>>();
  #latest = { treeish: EMPTY_TREE, entries: new Map() as Entries };

  constructor(dir: string, path: string | undefined) {
    this.#dir = dir;
    this.#path = path;
    this.objects = join(dir, "objects");
    writeGitDirectory(dir, { config: STORE_CONFIG, "info/attributes": ATTRIBUTES });
    writeGitDirectory(join(dir, "converting"), { config: STORE_CONFIG });
  }

  async git(args: string[], { input, env, index, workTree, okExitCode, converts }: GitOptions = {}): Promise<Buffer> {
    const result = await execa("git", args, {
      cwd: workTree ?? this.#dir,
      extendEnv: false,
      env: {
        PATH: this.#path,
        GIT_DIR: converts ? join(this.#dir, "converting") : this.#dir,
        GIT_OBJECT_DIRECTORY: this.objects,
        GIT_WORK_TREE: workTree,
        GIT_INDEX_FILE: index,
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_CONFIG_GLOBAL: "/dev/null",
        GIT_ATTR_NOSYSTEM: "1",
        GIT_TERMINAL_PROMPT: "0",
        ...env,
      },
      ...(input ? { input } : { stdin: "ignore" }),
      encoding: "buffer",
      stripFinalNewline: false,
      maxBuffer: 2 ** 30,
      reject: false,
    });
    if (result.failed && (okExitCode === undefined || result.exitCode !== okExitCode)) {
      throw new Error(
        `git ${args[0]} failed: ${
          Buffer.from(result.stderr ?? "")
            .toString()
            .trim() || result.shortMessage
        }`,
      );
    }
    return Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.length);
  }

  /** Every file, link and submodule of a commit or tree, in no order. */
  entries(treeish: string): Promise<Entries> {
    const listing = this.#listings.get(treeish) ?? this.#list(treeish);
    this.#listings.delete(treeish);
    this.#listings.set(treeish, listing);
    listing.catch(() => this.#listings.delete(treeish));
    for (const old of [...this.#listings.keys()].slice(0, -CACHED_LISTINGS)) this.#listings.delete(old);
    return listing;
  }

  /** A job's trees are nearly equal, so each listing is the last one with the difference applied, and shares its entries. */
  async #list(treeish: string): Promise<Entries> {
    const latest = this.#latest;
    const args = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", latest.treeish, treeish];
    const records = splitRecords(await this.git(args));
    if (records.length === 0) return latest.entries;
    const entries = new Map(latest.entries);
    // Each is ":MODE MODE ID ID STATUS" and a path.
    for (let at = 0; at < records.length; at += 2) {
      const [record, path] = [records[at]!, records[at + 1]!];
      if (record.startsWith(ABSENT, 8)) entries.delete(path);
      else entries.set(path, { mode: record.slice(8, 14), id: record.slice(56, 96) });
    }
    this.#latest = { treeish, entries };
    return entries;
  }

  /** Gives a work tree that has none a `.git` for the agent, without an index. Returns where the index belongs. */
  lendTo(workTree: string, commit: string): string {
    const shallow = join(this.#dir, "shallow");
    writeGitDirectory(join(workTree, ".git"), {
      config: COPY_CONFIG,
      "info/exclude": NEVER_COLLECTED.join("\n"),
      "refs/heads/work": `${commit}\n`,
      "objects/info/alternates": `${this.objects}\n`,
      ...(existsSync(shallow) && { shallow: readFileSync(shallow, "utf8") }),
    });
    return join(workTree, ".git", "index");
  }

  setBranch(name: string, commit: string): void {
    writeFileSync(join(this.#dir, "refs/heads", name), commit);
  }

  async withIndex<T>(use: (index: string) => Promise<T>): Promise<T> {
    const index = join(this.#dir, `index-${randomUUID()}`);
    try {
      return await use(index);
    } finally {
      rmSync(index, { force: true });
    }
  }

  /** Fills an index with a tree, and then the changes. */
  async stage(index: string, tree: string, changes: ReadonlyMap<BytePath, Entry | undefined>): Promise<void> {
    const records = [...changes].map(([path, entry]) => `${entry?.mode ?? 0} ${entry?.id ?? "0".repeat(40)}\t${path}`);
    await this.git(["read-tree", tree], { index });
    if (records.length > 0)
      await this.git(["update-index", "-z", "--index-info"], { index, input: joinRecords(records) });
  }

  /** Stores the blobs, and the parent's tree with the changes applied. An undefined entry is a deletion. */
  writeTree(parent: string, changes: ReadonlyMap<BytePath, Entry | undefined>, blobs: Buffer[]): Promise<string> {
    const stream = blobs.flatMap((blob) => [bytesOf(`blob\ndata ${blob.length}\n`), blob]);
    return this.withIndex(async (index) => {
      await Promise.all([
        blobs.length > 0 && this.git(["fast-import", "--quiet", "--depth=0"], { input: Buffer.concat(stream) }),
        this.stage(index, parent, changes),
      ]);
      return (await this.git(["write-tree"], { index })).toString().trim();
    });
  }

  async readBlobs(ids: string[]): Promise<Map<string, Buffer>> {
    const blobs = new Map<string, Buffer>();
    if (ids.length === 0) return blobs;
    const output = await this.git(["cat-file", "--batch=%(objectsize)"], { input: bytesOf(`${ids.join("\n")}\n`) });
    let offset = 0;
    for (const id of ids) {
      const start = output.indexOf("\n", offset) + 1;
      const end = start + Number(output.toString("latin1", offset, start));
      blobs.set(id, output.subarray(start, end));
      offset = end + 1;
    }
    return blobs;
  }
}
