import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { gitEnvironment } from "./command.ts";

export type ObjectType = "blob" | "tree" | "commit" | "tag";

export interface GitObject {
  type: ObjectType;
  data: Buffer;
}

const IDLE_MS = 10_000;

/** Reads objects through one `git cat-file --batch`, which starts on demand and ends when unused. */
export class ObjectReader {
  readonly #dir: string;
  readonly #waiting: PromiseWithResolvers<GitObject | undefined>[] = [];
  #child: ChildProcessByStdio<Writable, Readable, null> | undefined;
  #idle: NodeJS.Timeout | undefined;
  #chunks: Buffer[] = [];
  #received = 0;
  #needed = 1;

  constructor(dir: string) {
    this.#dir = dir;
  }

  read(sha: string): Promise<GitObject | undefined> {
    const answer = Promise.withResolvers<GitObject | undefined>();
    this.#waiting.push(answer);
    this.#child ??= this.#start();
    this.#child.stdin.write(`${sha}\n`);
    clearTimeout(this.#idle);
    return answer.promise;
  }

  close(reason = new Error("The repository was closed.")): void {
    clearTimeout(this.#idle);
    this.#child?.stdout.destroy();
    this.#child?.stdin.end();
    this.#child = undefined;
    [this.#chunks, this.#received, this.#needed] = [[], 0, 1];
    for (const answer of this.#waiting.splice(0)) answer.reject(reason);
  }

  #start(): ChildProcessByStdio<Writable, Readable, null> {
    const child = spawn("git", ["cat-file", "--batch"], {
      cwd: this.#dir,
      env: gitEnvironment(),
      stdio: ["pipe", "pipe", "ignore"],
      // Out of reach of Ctrl-C, after which work is still being saved. It ends with its input.
      detached: true,
    });
    const fail = (cause: unknown): void => {
      if (this.#child === child) this.close(new Error(`git cat-file stopped in ${this.#dir}`, { cause }));
    };
    child.on("error", fail).on("close", fail);
    child.stdin.on("error", fail);
    child.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
    return child;
  }

  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#received += chunk.length;
    if (this.#received < this.#needed) return;
    let rest = Buffer.concat(this.#chunks);
    this.#needed = 1;
    for (let headerEnd = rest.indexOf(10); headerEnd >= 0; headerEnd = rest.indexOf(10)) {
      const [, type, size] = rest.toString("latin1", 0, headerEnd).split(" ");
      const end = size === undefined ? headerEnd : headerEnd + 1 + Number(size);
      if (rest.length <= end) {
        this.#needed = end + 1;
        break;
      }
      const data = rest.subarray(headerEnd + 1, end);
      this.#waiting.shift()?.resolve(size === undefined ? undefined : { type: type as ObjectType, data });
      rest = rest.subarray(end + 1);
    }
    [this.#chunks, this.#received] = [[rest], rest.length];
    if (this.#waiting.length === 0) this.#idle = setTimeout(() => this.close(), IDLE_MS).unref();
  }
}
