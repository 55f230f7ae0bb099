import { type Config, DEFAULT_CONFIG } from "../core/config.ts";
import type { Duty } from "../core/messages.ts";
import { runnerPort } from "../core/runner-config.ts";
import { count, tail } from "../core/text.ts";
import type { Work } from "./job.ts";
import { registriesOf } from "./registries.ts";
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
export async function runInSandbox(
  work: Work<Duty>,
  { minutes, ...options }: Omit<RunOptions, "timeoutMs" | "network"> & { minutes?: number },
): Promise<Ran> {
  const { job, sandbox, assignment } = work;
  const { config } = assignment.rules;
  // A security review runs none of the repository's code, so it needs nothing that the code does.
  const needs = assignment.kind === "security" ? DEFAULT_CONFIG : config;
  const { registries, env } = registriesOf(job, needs);
  const result = await sandbox.run({
    ...options,
    env: { ...env, ...options.env },
    network: true,
    registries,
    ports: Object.values(needs.services).flatMap(({ ports }) => ports.map(runnerPort)),
    timeoutMs: (minutes ?? config.timeout_minutes) * 60_000,
    signal: AbortSignal.any([job.signal, ...(options.signal ? [options.signal] : [])]),
    // Here, before any cut can leave half of a secret.
    onLine: (stream, line) => options.onLine(stream, job.redactor.text(line)),
  });
  const advice = [
    blockedAdvice(work, result.blockedHosts.slice(0, LISTED_HOSTS), options.moreHosts ? "web_fetch" : "allow"),
    ...result.unreachableHosts.slice(0, LISTED_HOSTS).map((each) => unreachableAdvice(config, each)),
    ...(result.registryProblems ?? []),
  ].filter(Boolean);
  for (const line of advice) job.log.say(line);
  return { ...result, networkAdvice: advice.join("\n") };
}

function blockedAdvice({ assignment }: Work<Duty>, hosts: string[], key: "allow" | "web_fetch"): string {
  if (hosts.length === 0) return "";
  const list = JSON.stringify([...assignment.rules.config.network[key], ...hosts]).replaceAll(",", ", ");
  return `The sandbox blocked ${hosts.join(", ")}. To allow that, set \`network: { ${key}: ${list} }\` in .github/questline.yml.`;
}

function unreachableAdvice({ services }: Config, { host, code }: RunResult["unreachableHosts"][number]): string {
  const cause = CAUSES[code] ?? "the connection failed";
  const [name] =
    Object.entries(services).find(([, { ports }]) => ports.some((port) => host === `localhost:${runnerPort(port)}`)) ??
    [];
  if (name) {
    return `The service ${name} is not at ${host} on the runner: ${cause} (${code}). Run \`questline init\` to add it to the workflow, or start it in an earlier step.`;
  }
  return `${host} is allowed, but the runner could not reach it: ${cause} (${code}). Check the address, and that the runner has a direct route to it.`;
}

/** `own` is a `verify` entry's `timeout`. */
export function timeLimitAdvice({ assignment }: Work<Duty>, own?: number): string {
  const minutes = own ?? assignment.rules.config.timeout_minutes;
  const limit = minutes < 1 && own ? count(Math.round(minutes * 60), "second") : count(minutes, "minute");
  const key = own ? "its `timeout`" : "`timeout_minutes`";
  return `It was stopped after ${limit}. If it needs longer, raise ${key} in .github/questline.yml.`;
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
