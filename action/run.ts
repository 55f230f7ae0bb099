import type { Duty } from "../core/messages.ts";
import { count, tail } from "../core/text.ts";
import type { Work } from "./job.ts";
import type { RunOptions, RunResult } from "./sandbox/index.ts";

const LISTED_HOSTS = 10;
const CAUSES: Record<string, string> = {
  ENOTFOUND: "there is no such name",
  EAI_AGAIN: "no name server answered",
  ECONNREFUSED: "nothing listens on that port",
  ETIMEDOUT: "it did not answer",
};

export interface Ran extends RunResult {
  /** Which hosts were blocked or out of reach and what to do, or empty. */
  networkAdvice: string;
}

/** Runs an agent or a repository's command in the sandbox, under the config's time limit and the job's signal. */
export async function runInSandbox(work: Work<Duty>, options: Omit<RunOptions, "timeoutMs" | "network">): Promise<Ran> {
  const { job, sandbox, assignment } = work;
  const result = await sandbox.run({
    ...options,
    network: true,
    timeoutMs: assignment.rules.config.timeout_minutes * 60_000,
    signal: AbortSignal.any([job.signal, ...(options.signal ? [options.signal] : [])]),
    // Here, before any cut can leave half of a secret.
    onLine: (stream, line) => options.onLine(stream, job.redactor.text(line)),
  });
  const advice = [
    blockedAdvice(work, result.blockedHosts.slice(0, LISTED_HOSTS), options.moreHosts ? "web_fetch" : "allow"),
    ...result.unreachableHosts.slice(0, LISTED_HOSTS).map(unreachableAdvice),
  ].filter(Boolean);
  for (const line of advice) job.log.say(line);
  return { ...result, networkAdvice: advice.join("\n") };
}

function blockedAdvice({ assignment }: Work<Duty>, hosts: string[], key: "allow" | "web_fetch"): string {
  if (hosts.length === 0) return "";
  const list = JSON.stringify([...assignment.rules.config.network[key], ...hosts]).replaceAll(",", ", ");
  return `The sandbox blocked ${hosts.join(", ")}. To allow that, set \`network: { ${key}: ${list} }\` in .github/questline.yml.`;
}

function unreachableAdvice({ host, code }: RunResult["unreachableHosts"][number]): string {
  const cause = CAUSES[code] ?? "the connection failed";
  return `${host} is allowed, but the runner could not reach it: ${cause} (${code}). Check the address, and that the runner has a direct route to it.`;
}

export function timeLimitAdvice({ assignment }: Work<Duty>): string {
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
