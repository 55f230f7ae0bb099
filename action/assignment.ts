import { readFile } from "node:fs/promises";
import { chooseTarget } from "../agents/adapters/index.ts";
import { type Briefing, buildPrompt, INLINE_DIFF_BYTES } from "../agents/prompt.ts";
import type { Assignment } from "../core/messages.ts";
import { runAgent } from "./agent.ts";
import { copyWithSetup } from "./commands.ts";
import { implement } from "./implement.ts";
import { early, type Job, type Work } from "./job.ts";
import { AssignmentFailed, type Outcome } from "./outcome.ts";
import type { Reporter } from "./progress.ts";
import type { Copy } from "./workspace/index.ts";

/** Gets everything ready for one assignment, as much at once as it can, and runs it. */
export async function perform(job: Job, assignment: Assignment, reporter: Reporter): Promise<Outcome> {
  const { kind, commit, parent, rules } = assignment;
  const { choice, skipped } = chooseTarget(rules.config.targets, job.options.env);
  if (!choice) throw new AssignmentFailed("no_target", ["No agent CLI can run.", ...skipped].join("\n"));
  for (const reason of skipped) job.log.say(`Skipping ${reason}`);
  if (!rules.config.sandbox) {
    job.log.say(
      "Running without a sandbox (`sandbox: false`): agents and repository code can read this job's secrets.",
    );
  }
  const { adapter, target } = choice;
  Object.assign(reporter.target, { cli: adapter.cli, model: target.model });
  reporter.step("setup");

  const installing = adapter.package && job.package(adapter.package);
  const needsRules = adapter.needsRules?.(target);
  const workspace = await job.workspace;
  const [sandbox] = await Promise.all([
    job.sandbox(rules.config),
    workspace.fetch([commit, parent, ...(needsRules ? [rules.commit] : [])]),
  ]);
  const work: Work = { job, assignment, reporter, sandbox, workspace };
  const checkingOut = needsRules ? early(workspace.checkout(rules.commit)) : undefined;
  const diffing = kind === "review" || kind === "security" ? early(showDiff(work)) : undefined;
  const { copy, setupFailure } = await makeCopy(work);
  try {
    job.signal.throwIfAborted();
    const [installed, rulesDir, change] = await Promise.all([installing, checkingOut, diffing]);
    const prompt = buildPrompt(assignment, { tools: adapter.capabilities.tools, setupFailure, ...change });
    const diffFile = change?.diff && "file" in change.diff ? change.diff.file : undefined;
    const readOnly = [installed?.root, rulesDir, diffFile].filter((path) => path !== undefined);
    const run = (): Promise<Outcome> =>
      runAgent(work, { choice, copy, prompt, readOnly, program: installed?.program, rules: rulesDir });
    return await (kind === "implement" ? implement(work, copy, adapter.gitExcludes, run) : run());
  } finally {
    void early(copy.dispose());
  }
}

async function makeCopy(work: Work): Promise<{ copy: Copy; setupFailure?: string }> {
  const { kind, commit, parent } = work.assignment;
  // `setup` is the change's code as much as its tests are, and a security review runs none.
  if (kind === "security") return { copy: await work.workspace.copy({ commit }) };
  const made = await copyWithSetup(work, { commit });
  if ("copy" in made) return made;
  const detail = `The setup command \`${made.failed.command}\` failed.\n${made.failed.output}`;
  if (commit === parent) throw new AssignmentFailed("setup", detail);
  // The change itself may have broken it, and then an agent has to see those files to put it right.
  return { copy: await work.workspace.copy({ commit }), setupFailure: detail };
}

async function showDiff({ workspace, assignment }: Work): Promise<Pick<Briefing, "diff" | "binaryPaths">> {
  const { file, bytes, binaryPaths } = await workspace.diff(assignment.parent, assignment.commit);
  return { binaryPaths, diff: bytes > INLINE_DIFF_BYTES ? { file, bytes } : { text: await readFile(file, "utf8") } };
}
