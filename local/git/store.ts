import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { readFile, rm, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { deflateSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { createGitDirectory, git } from "./command.ts";
import { type GitObject, ObjectReader, type ObjectType } from "./object-reader.ts";

export const NO_SHA = "0".repeat(40);
export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

// Packs only cross loopback, where compressing them costs more than it saves.
const CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = true
[pack]
\tcompression = 0
\twindow = 0
[uploadpack]
\tallowAnySHA1InWant = true
\tallowFilter = true
`;

// Both caches hold only what cannot change, and are shared so that many repositories cost no more memory than one.
const objects = new LRUCache<string, GitObject>({ maxSize: 32 << 20, sizeCalculation: (it) => it.data.length + 200 });
const answers = new LRUCache<string, { text: string | undefined }>({
  maxSize: 16 << 20,
  sizeCalculation: (it) => (it.text?.length ?? 0) + 200,
});

/** A repository's objects and refs, and the questions about them that take more than a look. */
export type GitStore = Pick<DiskStore, Exclude<keyof DiskStore, "fork">> & {
  fork(dir: string, defaultBranch: string): Promise<GitStore>;
};

export const lines = (output = ""): string[] => output.split("\n").filter(Boolean);

/** A bare repository. Its refs live in memory and are mirrored to disk for git to serve. */
export class DiskStore {
  readonly dir: string;
  /** Commits whose parents were left out of a shallow source. */
  readonly shallow = new Set<string>();
  readonly #refs = new Map<string, string>();
  readonly #reader: ObjectReader;
  readonly #cacheKey = randomUUID();

  private constructor(dir: string) {
    this.dir = dir;
    this.#reader = new ObjectReader(dir);
  }

  static async create(dir: string, defaultBranch: string): Promise<DiskStore> {
    await createGitDirectory(dir, defaultBranch, CONFIG);
    return new DiskStore(dir);
  }

  get refs(): ReadonlyMap<string, string> {
    return this.#refs;
  }

  /** Callers take turns: see `Repository.lock`. */
  async setRef(name: string, sha: string | undefined): Promise<void> {
    const others = [...this.#refs].filter(([other]) => other !== name);
    const packed = [...others, ...(sha ? [[name, sha]] : [])].map(([ref, target]) => `${target} ${ref}\n`);
    this.#replaceFile("packed-refs", packed.join(""));
    if (sha) this.#refs.set(name, sha);
    else this.#refs.delete(name);
  }

  async read(sha: string): Promise<GitObject | undefined> {
    if (!/^[0-9a-f]{40}$/.test(sha)) return undefined;
    const object = objects.get(this.#cacheKey + sha) ?? (await this.#reader.read(sha));
    if (object) objects.set(this.#cacheKey + sha, object);
    return object;
  }

  async write(type: ObjectType, data: Buffer): Promise<string> {
    const loose = Buffer.concat([Buffer.from(`${type} ${data.length}\0`), data]);
    const sha = createHash("sha1").update(loose).digest("hex");
    if (objects.has(this.#cacheKey + sha)) return sha;
    const path = join("objects", sha.slice(0, 2), sha.slice(2));
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    this.#replaceFile(path, deflateSync(loose, { level: 1 }));
    objects.set(this.#cacheKey + sha, { type, data });
    return sha;
  }

  /** Runs a git command that names objects only by SHA, so that its answer can be kept. */
  async ask(...args: string[]): Promise<string | undefined> {
    const key = this.#cacheKey + args.join(" ");
    const answer = answers.get(key) ?? { text: await git(this.dir, args, { mayDecline: true }) };
    answers.set(key, answer);
    return answer.text;
  }

  async mergeBase(a: string, b: string): Promise<string | undefined> {
    return lines(await this.ask("merge-base", a, b))[0];
  }

  /** Oldest first. */
  async commitsBetween(base: string, head: string): Promise<string[]> {
    return lines(await this.ask("rev-list", "--date-order", "--reverse", head, `^${base}`));
  }

  /** Newest first; with a path, only the commits that touch it. */
  async history(head: string, path?: string): Promise<string[]> {
    return lines(
      await this.ask("--literal-pathspecs", "rev-list", "--date-order", head, "--", ...(path ? [path] : [])),
    );
  }

  /** Undefined when the two commits conflict. */
  async mergeTree(ours: string, theirs: string): Promise<string | undefined> {
    return lines(await this.ask("merge-tree", "--write-tree", "--no-messages", ours, theirs))[0];
  }

  /** In git's own format: the list of files, then their patches. */
  diff(from: string, to: string): Promise<string | undefined> {
    return git(this.dir, ["diff-tree", "-r", "-M", "-z", "--raw", "--patch", from, to]);
  }

  /** Copies `ref` and its history from another repository, and gives its commit. */
  async importHistory(source: string, ref: string): Promise<string> {
    await git(this.dir, ["fetch", "-q", "--no-tags", "--update-shallow", "--", resolve(source), `${ref}:refs/import`]);
    const facts = await git(this.dir, ["rev-parse", "refs/import^{commit}", "--is-shallow-repository"]);
    const [sha = "", isShallow] = facts?.split("\n") ?? [];
    await rm(join(this.dir, "refs/import"));
    if (isShallow === "true") {
      for (const line of (await readFile(join(this.dir, "shallow"), "utf8")).split("\n")) this.shallow.add(line);
    }
    return sha;
  }

  /** A store with refs of its own. As in GitHub's fork networks, any object of one can be had from the other. */
  async fork(dir: string, defaultBranch: string): Promise<GitStore> {
    const fork = await DiskStore.create(dir, defaultBranch);
    await rm(join(dir, "objects"), { recursive: true });
    for (const name of ["objects", ...(this.shallow.size > 0 ? ["shallow"] : [])]) {
      await symlink(join(this.dir, name), join(dir, name));
    }
    for (const sha of this.shallow) fork.shallow.add(sha);
    return fork;
  }

  close(): void {
    this.#reader.close();
  }

  /** Nearly all are tiny, and a trip to the thread pool for each step would cost more than the step. */
  #replaceFile(path: string, content: string | Buffer): void {
    const temporary = join(this.dir, `tmp-${randomUUID()}`);
    writeFileSync(temporary, content);
    renameSync(temporary, join(this.dir, path));
  }
}
