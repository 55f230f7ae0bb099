// The stand-in's git store with no disk and no process. Files are compared and merged whole.
import { createHash, randomUUID } from "node:crypto";
import type { GitObject, ObjectType } from "../../../local/git/object-reader.ts";
import { EMPTY_TREE, type GitStore, NO_SHA } from "../../../local/git/store.ts";
import { editTree, entriesOf, MODE } from "../../../local/git/trees.ts";

/** Text by path. */
export type Files = Map<string, string>;

const unmodelled = (): never => {
  throw new Error("A store in memory cannot do that.");
};

export class MemoryStore implements GitStore {
  readonly dir = randomUUID();
  readonly shallow = new Set<string>();
  readonly refs = new Map<string, string>();
  onMove: (ref: string, before: string | undefined, after: string | undefined) => void = () => undefined;
  readonly #objects = new Map<string, GitObject>();
  readonly #origin: MemoryStore | undefined;
  readonly ask = unmodelled;
  readonly importHistory = unmodelled;
  readonly fork = unmodelled;

  /** A clone reads through to its origin, which never sees what the clone writes. */
  constructor(origin?: MemoryStore) {
    this.#origin = origin;
  }

  async setRef(name: string, sha: string | undefined): Promise<void> {
    const before = this.refs.get(name);
    if (sha) this.refs.set(name, sha);
    else this.refs.delete(name);
    this.onMove(name, before, sha);
  }

  async read(sha: string): Promise<GitObject | undefined> {
    return this.#get(sha);
  }

  async write(type: ObjectType, data: Buffer): Promise<string> {
    const sha = createHash("sha1").update(`${type} ${data.length}\0`).update(data).digest("hex");
    this.#objects.set(sha, { type, data });
    return sha;
  }

  async mergeBase(a: string, b: string): Promise<string | undefined> {
    return this.baseOf(a, b);
  }

  async commitsBetween(base: string, head: string): Promise<string[]> {
    const known = this.ancestry(base);
    return [...this.ancestry(head)].filter((sha) => !known.has(sha));
  }

  async history(head: string, path?: string): Promise<string[]> {
    const touches = (sha: string): boolean =>
      !path || this.#parents(sha).every((parent) => this.file(parent, path) !== this.file(sha, path));
    return [...this.ancestry(head)].filter(touches).reverse();
  }

  async mergeTree(ours: string, theirs: string): Promise<string | undefined> {
    const { files, conflicts } = this.merge(ours, theirs, this.baseOf(ours, theirs) ?? EMPTY_TREE);
    return conflicts.length > 0 ? undefined : await this.writeTree(files);
  }

  async diff(from: string, to: string): Promise<string> {
    const [before, after] = [this.#blobs(from), this.#blobs(to)];
    const paths = [...new Set([...before.keys(), ...after.keys()])].filter((it) => before.get(it) !== after.get(it));
    const side = (sign: string, sha?: string): { range: string; text: string } => {
      const text = this.#text(sha) ?? "";
      return { range: `${sign}${text ? 1 : 0},${text.split("\n").length - 1}`, text: text.replace(/^(?=.)/gm, sign) };
    };
    const list = paths.map((path) => {
      const [old, next] = [before.get(path), after.get(path)];
      return `:100644 100644 ${old ?? NO_SHA} ${next ?? NO_SHA} ${old ? (next ? "M" : "D") : "A"}\0${path}\0`;
    });
    const patches = paths.map((path) => {
      const [old, next] = [side("-", before.get(path)), side("+", after.get(path))];
      return `diff --git a/${path} b/${path}\n@@ ${old.range} ${next.range} @@\n${old.text}${next.text}`;
    });
    return `${list.join("")}\0${patches.join("")}`;
  }

  close(): void {}

  /** The commit and all before it, parents first. */
  ancestry(sha: string, seen = new Set<string>()): Set<string> {
    if (seen.has(sha)) return seen;
    for (const parent of this.#parents(sha)) this.ancestry(parent, seen);
    return seen.add(sha);
  }

  baseOf(a: string, b: string): string | undefined {
    const other = this.ancestry(b);
    return [...this.ancestry(a)].findLast((sha) => other.has(sha));
  }

  treeOf(sha: string): string {
    const object = this.#get(sha);
    return object?.type === "commit" ? object.data.toString("latin1", 5, 45) : sha;
  }

  files(commit: string): Files {
    return new Map([...this.#blobs(commit)].map(([path, sha]) => [path, this.#text(sha) ?? ""]));
  }

  file(commit: string | undefined, path: string): string | undefined {
    let sha = commit && this.treeOf(commit);
    for (const name of path.split("/")) sha &&= this.#entries(sha).find((entry) => entry.path === name)?.sha;
    return this.#text(sha);
  }

  async writeTree(files: Files): Promise<string> {
    const edits = [];
    for (const [path, text] of files)
      edits.push({ path, mode: MODE.file, sha: await this.write("blob", Buffer.from(text)) });
    return await editTree(this, EMPTY_TREE, edits);
  }

  merge(ours: string, theirs: string, base: string): { files: Files; conflicts: string[] } {
    const [files, other, old] = [this.files(ours), this.files(theirs), this.files(base)];
    const conflicts: string[] = [];
    for (const path of new Set([...other.keys(), ...old.keys()])) {
      const [mine, next] = [files.get(path), other.get(path)];
      if (next === old.get(path) || next === mine) continue;
      const isConflict = mine !== old.get(path);
      if (isConflict) conflicts.push(path);
      const text = isConflict ? `<<<<<<<\n${mine ?? ""}=======\n${next ?? ""}>>>>>>>\n` : next;
      if (text === undefined) files.delete(path);
      else files.set(path, text);
    }
    return { files, conflicts };
  }

  #get(sha: string): GitObject | undefined {
    return this.#objects.get(sha) ?? (this.#origin && this.#origin.#get(sha));
  }

  #text(sha: string | undefined): string | undefined {
    return sha && this.#get(sha)?.data.toString();
  }

  #parents(sha: string): string[] {
    return this.#text(sha)?.match(/(?<=^parent )\w{40}$/gm) ?? [];
  }

  #entries(tree: string): ReturnType<typeof entriesOf> {
    return entriesOf(this.#get(tree)?.data ?? Buffer.alloc(0));
  }

  #blobs(commit: string, prefix = "", found = new Map<string, string>()): Map<string, string> {
    for (const { path, mode, sha } of this.#entries(this.treeOf(commit))) {
      if (mode === MODE.tree) this.#blobs(sha, `${prefix}${path}/`, found);
      else found.set(prefix + path, sha);
    }
    return found;
  }
}
