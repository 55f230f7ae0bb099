import { isJudging, keepsEdits } from "../agents/access.ts";
import { type Choice, chooseTarget } from "../agents/adapters/index.ts";
import { serversNeedRules } from "../agents/mcp-servers.ts";
import { type Briefing, buildPrompt } from "../agents/prompt.ts";
import { isSteeringFile } from "../agents/steering-files.ts";
import type { Assignment } from "../core/messages.ts";
import { runAgent } from "./agent.ts";
import { readBriefing } from "./briefing.ts";
import { copyWithSetup } from "./commands.ts";
import { implement } from "./implement.ts";
import { early, type Job, type Work } from "./job.ts";
import { AssignmentFailed, type Outcome } from "./outcome.ts";
import type { Reporter } from "./progress.ts";
import { secretsFor } from "./secrets.ts";
import { writeSkills } from "./skills.ts";
import type { Copy } from "./workspace/index.ts";

/** Gets everything ready for one assignment, as much at once as it can, and runs it. */
export async function perform(job: Job, assignment: Assignment, reporter: Reporter): Promise<Outcome> {
  const { commit, parent, rules, task, request, directories = [] } = assignment;
  job.log.quote(task?.title ?? request.title);
  const choice = choose(job, assignment);
  const secrets = secretsFor(job, assignment);
  if (!rules.config.sandbox) {
    job.log.say(
      "Running without a sandbox (`sandbox: false`): agents and repository code can read this job's secrets.",
    );
  }
  const { adapter, target } = choice;
  Object.assign(reporter.target, { cli: adapter.cli, model: target.model });
  reporter.step("setup");

  const installing = adapter.package && job.package(adapter.package);
  const fetching = early(Promise.all(directories.map((each) => job.repositories.checkout(each))));
  const needsRules = adapter.needsRules?.(target) || serversNeedRules(assignment);
  const workspace = await job.workspace;
  const [sandbox] = await Promise.all([job.sandbox(rules.config), workspace.fetch([commit, parent, rules.commit])]);
  const work: Work = { job, assignment, reporter, sandbox, workspace };
  const checkingOut = needsRules ? early(workspace.checkout(rules.commit)) : undefined;
  const reading = early(readBriefing(work));
  const { copy, ...state } = await makeCopy(work);
  try {
    job.signal.throwIfAborted();
    const [installed, rulesDir, read, checkouts] = await Promise.all([installing, checkingOut, reading, fetching]);
    const named: Record<string, string> = {};
    const show = (name: string, path: string): string => sandbox.placeOf(name, (named[name] = path));
    const { skills } = assignment;
    const skillsFolder = skills.length > 0 ? show("skills", writeSkills(job.folder("skills"), skills)) : undefined;
    const places = Object.fromEntries(
      directories.map(({ repository }, index) => [repository, show(`repositories/${repository}`, checkouts[index]!)]),
    );
    const prompt = buildPrompt(assignment, {
      ...state,
      ...read,
      door: adapter.door,
      secrets: Object.keys(secrets),
      skillsFolder,
      directories: places,
    });
    const diffFile = read.diff && "file" in read.diff ? read.diff.file : undefined;
    const readOnly = [installed?.root, rulesDir, diffFile].filter((path) => path !== undefined);
    const launch = { prompt, program: installed?.program, rules: rulesDir, directories: places };
    const run = (): Promise<Outcome> => runAgent(work, { ...launch, choice, copy, readOnly, named, secrets });
    return await (keepsEdits(assignment) ? implement(work, copy, adapter.gitExcludes, run) : run());
  } finally {
    void early(copy.dispose());
  }
}

function choose(job: Job, { agent, capabilities }: Assignment): Choice {
  const { choice, skipped } = chooseTarget(agent.targets, job.options.env, capabilities);
  if (!choice) {
    const reasons =
      skipped.length > 0 ? skipped : ["`policy` allows none of its `targets`. Give it one that is allowed."];
    throw new AssignmentFailed("no_target", [`No agent CLI can run ${agent.name}.`, ...reasons].join("\n"));
  }
  for (const reason of skipped) job.log.say(`Skipping ${reason}`);
  return choice;
}

async function makeCopy(work: Work): Promise<{ copy: Copy } & Pick<Briefing, "restored" | "setupFailure">> {
  const { workspace, assignment } = work;
  const { kind, commit, parent, rules } = assignment;
  // A CLI may read these files by itself, and no change may instruct its own judge.
  const { tree, paths: restored } = isJudging(assignment)
    ? await workspace.restore({ commit, parent, from: rules.commit, wanted: isSteeringFile })
    : { tree: commit, paths: [] };
  // `setup` is the change's code as much as its tests are, and a security review runs none.
  if (kind === "security") return { copy: await workspace.copy({ commit, tree }), restored };
  const made = await copyWithSetup(work, { commit, tree });
  if ("copy" in made) return { ...made, restored };
  const detail = `The setup command \`${made.failed.command}\` failed.\n${made.failed.output}`;
  if (commit === parent) throw new AssignmentFailed("setup", detail);
  // The change itself may have broken it, and then an agent has to see those files to put it right.
  return { copy: await workspace.copy({ commit, tree }), restored, setupFailure: detail };
}
