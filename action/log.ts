import { randomUUID } from "node:crypto";
import { cut, oneLine } from "../core/text.ts";
import type { Redactor } from "./redactor.ts";

const MiB = 2 ** 20;
export const LOG_LIMITS = { lineChars: 8_000, groupBytes: 8 * MiB, jobBytes: 64 * MiB };

/** The job's log. The runner obeys `::` at the start of a line and `##[` anywhere, so others' text never gets by raw. */
export class Log {
  readonly #write: (text: string) => void;
  readonly #redactor: Redactor;
  #commandsStopped = false;
  #jobBytes = 0;
  #limit = LOG_LIMITS.groupBytes;

  constructor(write: (text: string) => void, redactor: Redactor) {
    this.#write = write;
    this.#redactor = redactor;
  }

  /** One line that starts with the worker's own words. */
  say(line: string): void {
    this.#print(cut(oneLine(this.#redactor.text(line)), LOG_LIMITS.lineChars));
  }

  /** Others' text, set off so that it cannot pass for the worker's. */
  quote(text: string): void {
    this.#others(text, (lines) => `| ${lines.join("\n| ")}`);
  }

  /** A call that an agent makes, after its name. */
  toolCall(agent: string, call: string): void {
    this.#others(call, (lines) => `${agent} → ${lines.join("\n| ")}`);
  }

  async group<Result>(title: string, work: () => Promise<Result>): Promise<Result> {
    const token = randomUUID();
    this.#print(`::group::${oneLine(title)}`);
    this.#print(`::stop-commands::${token}`);
    this.#commandsStopped = true;
    this.#limit = Math.min(this.#jobBytes + LOG_LIMITS.groupBytes, LOG_LIMITS.jobBytes);
    try {
      return await work();
    } finally {
      this.#commandsStopped = false;
      this.#print(`::${token}::\n::endgroup::`);
    }
  }

  #others(text: string, setOff: (lines: string[]) => string): void {
    if (this.#jobBytes >= this.#limit) return;
    const quoted = setOff(cut(this.#redactor.text(text), LOG_LIMITS.lineChars).split(/\r\n|[\n\r]/));
    this.#print(quoted);
    this.#jobBytes += Buffer.byteLength(quoted) + 1;
    if (this.#jobBytes >= this.#limit)
      this.say("There is too much output. The rest of this assignment's is not logged.");
  }

  #print(text: string): void {
    this.#write(`${this.#commandsStopped ? text : text.replaceAll("##[", "## [")}\n`);
  }
}
