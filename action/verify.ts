// Runs the config's `verify` for a change, and tells its failures from those that the base branch has too.
import type { Duty, Verification } from "../core/messages.ts";
import { type Check, checksFor, isScoped, nameOf } from "../core/verify.ts";
import { copyWithSetup, type Failed, type Failure, runCheck } from "./commands.ts";
import { early, type Job, type Work } from "./job.ts";

/** By commit and commands, how the last of them ended there. */
const baseResults = new WeakMap<Job, Map<string, Failure | undefined>>();

/** On a clean copy plus exactly the files of `tree`. What it touches since the commit `since` selects the commands. */
export async function verify(
  work: Work<Duty>,
  tree: string,
  since: string,
  signal?: AbortSignal,
): Promise<Verification> {
  const { commit, rules } = work.assignment;
  const { verify: entries } = rules.config;
  const checks = checksFor(entries, isScoped(entries) ? await work.workspace.touched(since, tree) : []);
  if (checks.length === 0) return { tree, passed: [] };
  const made = await copyWithSetup(work, { commit, tree }, signal);
  if ("failed" in made) return { tree, passed: [], failed: made.failed };
  const passed: string[] = [];
  const inherited: Failed[] = [];
  const result = (): Verification => ({ tree, passed, ...(inherited.length > 0 && { inherited }) });
  try {
    for (const [index, check] of checks.entries()) {
      const failure = await runCheck(work, "verify", check, made.copy, signal);
      if (!failure) {
        passed.push(nameOf(check));
        continue;
      }
      const onBase = await failureOnBase(work, checks.slice(0, index + 1), signal);
      if (!onBase || !failure.symptoms.isExplainedBy(onBase.symptoms)) {
        const note = onBase
          ? "\nIt fails on the base branch too, but not in the same way. Fix only what this work broke."
          : "";
        return { ...result(), failed: { ...failure.failed, output: failure.failed.output + note } };
      }
      work.job.log.say("It fails in the same way on the base branch, so that is reported and not repaired.");
      inherited.push(failure.failed);
    }
    return result();
  } finally {
    void early(made.copy.dispose());
  }
}

/** Of the last command. Those before it run too, since it may need what they build. */
async function failureOnBase(work: Work<Duty>, checks: Check[], signal?: AbortSignal): Promise<Failure | undefined> {
  const { job, assignment } = work;
  const { base } = assignment;
  const isStopped = (): boolean => job.signal.aborted || Boolean(signal?.aborted);
  if (!base || isStopped()) return undefined;
  const results = baseResults.get(job) ?? new Map<string, Failure | undefined>();
  baseResults.set(job, results);
  const key = JSON.stringify([base, checks]);
  if (results.has(key)) return results.get(key);

  const made = await copyWithSetup(work, { commit: base }, signal);
  if ("failed" in made) return undefined;
  try {
    let failure: Failure | undefined;
    for (const check of checks) failure = await runCheck(work, "verify on the base branch", check, made.copy, signal);
    if (isStopped()) return undefined;
    results.set(key, failure);
    return failure;
  } finally {
    void early(made.copy.dispose());
  }
}
