import { count, tail } from "../core/text.ts";
import type { Work } from "./job.ts";
import type { RunOptions, RunResult } from "./sandbox/index.ts";

export interface Ran extends RunResult {
  /** Which hosts were blocked and how to allow them, or empty. */
  networkAdvice: string;
}

/** Runs an agent or a repository's command in the sandbox, under the config's time limit and the job's signal. */
export async function runInSandbox(work: Work, options: Omit<RunOptions, "timeoutMs" | "network">): Promise<Ran> {
  const { job, sandbox, assignment } = work;
  const result = await sandbox.run({
    ...options,
    network: true,
    timeoutMs: assignment.rules.config.timeout_minutes * 60_000,
    signal: AbortSignal.any([job.signal, ...(options.signal ? [options.signal] : [])]),
    // Here, before any cut can leave half of a secret.
    onLine: (stream, line) => options.onLine(stream, job.redactor.text(line)),
  });
  const hosts = result.blockedHosts.slice(0, 10);
  if (hosts.length === 0) return { ...result, networkAdvice: "" };
  const key = options.moreHosts ? "web_fetch" : "allow";
  const list = JSON.stringify([...assignment.rules.config.network[key], ...hosts]).replaceAll(",", ", ");
  const networkAdvice = `The sandbox blocked ${hosts.join(", ")}. To allow that, set \`network: { ${key}: ${list} }\` in .github/questline.yml.`;
  job.log.say(networkAdvice);
  return { ...result, networkAdvice };
}

export function timeLimitAdvice({ assignment }: Work): string {
  const limit = count(assignment.rules.config.timeout_minutes, "minute");
  return `It was stopped after ${limit}. If it needs longer, raise \`timeout_minutes\` in .github/questline.yml.`;
}

/** The end of an output of any length, in bounded memory. */
export class OutputTail {
  readonly #max: number;
  #text = "";

  constructor(max: number) {
    this.#max = max;
  }

  add(line: string): void {
    this.#text += `${line}\n`;
    if (this.#text.length > 4 * this.#max) this.#text = this.#text.slice(-2 * this.#max);
  }

  get text(): string {
    return tail(this.#text.trimEnd(), this.#max);
  }
}
