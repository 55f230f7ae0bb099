import { setTimeout as sleep } from "node:timers/promises";
import { isJudging, keepsEdits } from "../agents/access.ts";
import { serversNeedRules } from "../agents/mcp-servers.ts";
import { type Briefing, buildPrompt } from "../agents/prompt.ts";
import { isSteeringFile } from "../agents/steering-files.ts";
import type { Assignment } from "../core/messages.ts";
import { runAgent } from "./agent.ts";
import { readBriefing } from "./briefing.ts";
import { copyWithSetup } from "./commands.ts";
import { filesIn, issueFolder } from "./discussion.ts";
import { reviewInParts } from "./gate/review.ts";
import { implement } from "./implement.ts";
import { type AgentWork, early, type Job } from "./job.ts";
import { AssignmentFailed, type Outcome } from "./outcome.ts";
import type { Reporter } from "./progress.ts";
import { secretsFor } from "./secrets.ts";
import { writeSkills } from "./skills.ts";
import { type Selected, withTarget } from "./target.ts";
import { Halt } from "./watch/halt.ts";
import { Meter } from "./watch/meter.ts";
import { Notes } from "./watch/notes.ts";
import type { Copy } from "./workspace/index.ts";

/** Gets everything ready for one assignment, as much at once as it can, and runs it. */
export function perform(job: Job, assignment: Assignment, reporter: Reporter): Promise<Outcome> {
  job.log.quote(assignment.task?.title ?? assignment.request.title);
  const halt = new Halt(assignment.timeLeftMs);
  const meter = new Meter(halt, assignment.allowance, () => reporter.news());
  reporter.onAllowance = (allowance) => meter.allow(allowance);
  const begun = { job, assignment, reporter, halt, meter, notes: new Notes(job.redactor, assignment.notes) };
  return withTarget(job, assignment, reporter, (selected) => performOn(begun, selected)).finally(() => halt.close());
}

async function performOn(begun: Omit<AgentWork, "sandbox" | "workspace">, selected: Selected): Promise<Outcome> {
  const { job, assignment, reporter, halt } = begun;
  const { choice, installing } = selected;
  const startAt = Date.now() + (assignment.delayMs ?? 0);
  const { commit, parent, rules, directories = [] } = assignment;
  const secrets = secretsFor(job, assignment);
  if (!rules.config.sandbox) {
    job.log.say(
      "Running without a sandbox (`sandbox: false`): agents and repository code can read this job's secrets.",
    );
  }
  const { adapter, target } = choice;
  reporter.step("setup");

  const fetching = early(Promise.all(directories.map((each) => job.repositories.checkout(each))));
  const gathering = assignment.discussion && early(issueFolder(job, assignment.discussion));
  const needsRules = adapter.needsRules?.(target) || serversNeedRules(assignment);
  const workspace = await job.workspace;
  const [sandbox] = await Promise.all([job.sandbox(rules.config), workspace.fetch([commit, parent, rules.commit])]);
  const work: AgentWork = { ...begun, sandbox, workspace };
  const checkingOut = needsRules ? early(workspace.checkout(rules.commit)) : undefined;
  const reading = early(readBriefing(work));
  const { copy, ...state } = await makeCopy(work);
  try {
    job.signal.throwIfAborted();
    const [installed, rulesDir, { review, ...read }, checkouts, issue] = await Promise.all([
      installing,
      checkingOut,
      reading,
      fetching,
      gathering,
    ]);
    reporter.unfetched = issue?.unfetched;
    const named: Record<string, string> = {};
    const show = (name: string, path: string): string => sandbox.placeOf(name, (named[name] = path));
    const { skills } = assignment;
    const skillsFolder = skills.length > 0 ? show("skills", writeSkills(job.folder("skills"), skills)) : undefined;
    const places = Object.fromEntries(
      directories.map(({ repository }, index) => [repository, show(`repositories/${repository}`, checkouts[index]!)]),
    );
    const briefing: Briefing = {
      ...state,
      ...read,
      door: adapter.door,
      secrets: Object.keys(secrets),
      skillsFolder,
      issueFiles: issue && filesIn(issue, show("issue", issue.dir)),
      directories: places,
    };
    const diffFile = read.diff && "file" in read.diff ? read.diff.file : review?.file;
    const readOnly = [installed?.root, rulesDir, diffFile].filter((path) => path !== undefined);
    const launch = {
      program: installed?.program,
      rules: rulesDir,
      directories: places,
      choice,
      copy,
      readOnly,
      named,
      secrets,
    };
    if (startAt > Date.now()) {
      reporter.step("waiting to restart");
      await sleep(startAt - Date.now(), undefined, { signal: AbortSignal.any([job.signal, halt.signal]) }).catch(
        () => {},
      );
    }
    job.signal.throwIfAborted();
    if (halt.reason) return halt.reason;
    if (review) return await reviewInParts(work, review, briefing, launch);
    const run = (): Promise<Outcome> => runAgent(work, { ...launch, prompt: buildPrompt(assignment, briefing) });
    return await (keepsEdits(assignment) ? implement(work, copy, adapter.gitExcludes, run) : run());
  } finally {
    void early(copy.dispose());
  }
}

async function makeCopy(work: AgentWork): Promise<{ copy: Copy } & Pick<Briefing, "restored" | "setupFailure">> {
  const { workspace, assignment, halt } = work;
  const { kind, commit, parent, rules } = assignment;
  // A CLI may read these files by itself, and no change may instruct its own judge.
  const { tree, paths: restored } = isJudging(assignment)
    ? await workspace.restore({ commit, parent, from: rules.commit, wanted: isSteeringFile })
    : { tree: commit, paths: [] };
  // `setup` is the change's code as much as its tests are, and a security review runs none.
  if (kind === "security") return { copy: await workspace.copy({ commit, tree }), restored };
  const made = await copyWithSetup(work, { commit, tree }, halt.signal);
  if ("copy" in made) return { ...made, restored };
  if (halt.reason) throw new AssignmentFailed(halt.reason.failure, halt.reason.detail);
  const detail = `The setup command \`${made.failed.command}\` failed.\n${made.failed.output}`;
  if (commit === parent) throw new AssignmentFailed("setup", detail);
  // The change itself may have broken it, and then an agent has to see those files to put it right.
  const before =
    assignment.task?.conflicts?.length && (await copyWithSetup(work, { commit, tree, setupAt: parent }, halt.signal));
  const copy = before && "copy" in before ? before.copy : await workspace.copy({ commit, tree });
  return { copy, restored, setupFailure: detail };
}
