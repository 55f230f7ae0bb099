// The repository's own commands. They get neither the tool server nor the key proxy.
import { stripVTControlCharacters } from "node:util";
import { LIMITS } from "../core/limits.ts";
import type { Duty, Verification } from "../core/messages.ts";
import { type Check, nameOf, Symptoms } from "../core/verify.ts";
import type { Work } from "./job.ts";
import { OutputTail, runInSandbox, timeLimitAdvice } from "./run.ts";
import { allowedEnvironment } from "./sandbox/environment.ts";
import type { Copy } from "./workspace/index.ts";

export type Failed = NonNullable<Verification["failed"]>;

export interface Failure {
  failed: Failed;
  exitCode: number | null;
  symptoms: Symptoms;
  lackedNetwork: boolean;
}

/** What Node says when it goes past the proxy. */
const NO_NETWORK = /getaddrinfo E|ENETUNREACH|fetch failed/;

const ENTER_FOLDER =
  '[ -d "./$1" ] || { echo "Nothing ran: there is no folder $1. Check the cwd of this verify entry in .github/questline.yml."; exit 1; }; cd "./$1"; shift';

/** Leaves room for the worker's own words within what the hub keeps. */
const OUTPUT_CHARS = LIMITS.outputChars - 2_000;

/** With `setupAt`, the copy has what setup makes of that commit, under its own files. */
export async function copyWithSetup(
  work: Work<Duty>,
  { setupAt, ...source }: { commit: string; tree?: string; setupAt?: string },
  signal?: AbortSignal,
): Promise<{ copy: Copy } | { failed: Failed }> {
  const { setup } = work.assignment.rules.config;
  let failure: Failure | undefined;
  const run = async (copy: Copy): Promise<boolean> => {
    for (const command of setup) failure ??= await runCommand(work, "setup", { run: command }, copy, signal);
    return !failure;
  };
  // What setup leaves holds absolute paths, so it is reused only where the tree has the same one.
  const commands = setup.length > 0 ? [...setup, `# in ${work.sandbox.paths.tree}`] : [];
  const copy = await work.workspace.copy({ ...source, setup: { commands, run, at: setupAt } });
  return copy ? { copy } : { failed: failure!.failed };
}

/**
 * For tests. Told to use the sandbox's proxy, Node takes three times as long to start, and a suite may start it for
 * every file. So it is told only where the config names hosts, or once a command has shown that it wants one.
 */
export async function runCheck(
  ...[work, step, check, copy, signal]: Parameters<typeof runCommand>
): Promise<Failure | undefined> {
  if (work.sandbox.enabled && work.assignment.rules.config.network.allow.length === 0) {
    const failure = await runCommand(work, step, check, copy, signal, { NODE_USE_ENV_PROXY: "" });
    if (!failure?.lackedNetwork) return failure;
    work.job.log.say("It found no network, so it runs again with Node told to use the sandbox's proxy.");
  }
  return runCommand(work, step, check, copy, signal);
}

/** Undefined when it passes. `step` says what it is run for. */
export async function runCommand(
  work: Work<Duty>,
  step: string,
  check: Check,
  copy: Copy,
  signal?: AbortSignal,
  env?: Record<string, string>,
): Promise<Failure | undefined> {
  const { job, reporter } = work;
  const { SHELL = "sh" } = allowedEnvironment(job.options.env);
  const command = nameOf(check);
  job.log.say(`Running ${step}: ${command}`);
  reporter.step(`${step}: ${command}`);
  const output = new OutputTail(OUTPUT_CHARS);
  const symptoms = new Symptoms();
  let lackedNetwork = false;
  const onLine = (_stream: string, line: string): void => {
    output.add(line);
    lackedNetwork ||= NO_NETWORK.test(line);
    symptoms.add(stripVTControlCharacters(line));
    job.log.quote(line);
    reporter.activity(line);
  };
  // With -e, as in a workflow's `run`, a script of several lines fails when any of them does.
  const script = check.cwd ? [`${ENTER_FOLDER}; ${check.run}`, SHELL, check.cwd] : [check.run];
  const argv = [SHELL, "-e", "-c", ...script];
  const ran = await runInSandbox(work, { argv, env, copy, signal, onLine, minutes: check.timeout });
  const { exitCode } = ran;
  if (exitCode === 0) return undefined;
  const how = exitCode === null ? `It was ended by ${ran.signal ?? "the worker"}.` : `Exit code ${exitCode}.`;
  const ending = ran.timedOut ? timeLimitAdvice(work, check.timeout) : (ran.startError ?? how);
  job.log.say(`That failed. ${ending}`);
  symptoms.ending = ending;
  const failed = { command, output: [output.text, ending, ran.networkAdvice].filter(Boolean).join("\n") };
  return { failed, exitCode, symptoms, lackedNetwork: lackedNetwork && exitCode !== null };
}
