// The repository's own `setup` and `verify`. They get neither the tool server nor the key proxy.
import { LIMITS } from "../core/limits.ts";
import type { Duty, Verification } from "../core/messages.ts";
import { early, type Work } from "./job.ts";
import { OutputTail, runInSandbox, timeLimitAdvice } from "./run.ts";
import { allowedEnvironment } from "./sandbox/environment.ts";
import type { Copy } from "./workspace/index.ts";

type Results = Omit<Verification, "tree">;
type Failed = NonNullable<Verification["failed"]>;

/** Leaves room for the worker's own words within what the hub keeps. */
const OUTPUT_CHARS = LIMITS.outputChars - 2_000;

export async function copyWithSetup(
  work: Work<Duty>,
  source: { commit: string; tree?: string },
  signal?: AbortSignal,
): Promise<{ copy: Copy } | { failed: Failed }> {
  const { setup } = work.assignment.rules.config;
  let failed: Failed | undefined;
  const run = async (copy: Copy): Promise<boolean> => {
    ({ failed } = await runCommands(work, "setup", copy, signal));
    return !failed;
  };
  // What setup leaves holds absolute paths, so it is reused only where the tree has the same one.
  const commands = setup.length > 0 ? [...setup, `# in ${work.sandbox.paths.tree}`] : [];
  const copy = await work.workspace.copy({ ...source, setup: { commands, run } });
  return copy ? { copy } : { failed: failed! };
}

/** Runs `verify` on a clean copy plus exactly the files of `tree`. */
export async function verify(work: Work<Duty>, tree: string, signal?: AbortSignal): Promise<Verification> {
  const { commit, rules } = work.assignment;
  if (rules.config.verify.length === 0) return { tree, passed: [] };
  const made = await copyWithSetup(work, { commit, tree }, signal);
  if ("failed" in made) return { tree, passed: [], failed: made.failed };
  try {
    return { tree, ...(await runCommands(work, "verify", made.copy, signal)) };
  } finally {
    void early(made.copy.dispose());
  }
}

async function runCommands(
  work: Work<Duty>,
  step: "setup" | "verify",
  copy: Copy,
  signal?: AbortSignal,
): Promise<Results> {
  const { job, reporter, assignment } = work;
  const { SHELL = "sh" } = allowedEnvironment(job.options.env);
  const passed: string[] = [];
  for (const command of assignment.rules.config[step]) {
    job.log.say(`Running ${step}: ${command}`);
    reporter.step(`${step}: ${command}`);
    const output = new OutputTail(OUTPUT_CHARS);
    const onLine = (_stream: string, line: string): void => {
      output.add(line);
      job.log.quote(line);
      reporter.activity(line);
    };
    // With -e, as in a workflow's `run`, a script of several lines fails when any of them does.
    const ran = await runInSandbox(work, { argv: [SHELL, "-e", "-c", command], copy, signal, onLine });
    if (ran.exitCode !== 0) {
      const how =
        ran.exitCode === null ? `It was ended by ${ran.signal ?? "the worker"}.` : `Exit code ${ran.exitCode}.`;
      const ending = ran.timedOut ? timeLimitAdvice(work) : (ran.startError ?? how);
      job.log.say(`That failed. ${ending}`);
      return {
        passed,
        failed: { command, output: [output.text, ending, ran.networkAdvice].filter(Boolean).join("\n") },
      };
    }
    passed.push(command);
  }
  return { passed };
}
