// Whether the workflow and the config can run a quest, and keep the promises when they do.
import * as z from "zod";
import { CLOCK_FILE, CLOCK_PATH, CONFIG_PATH, WORKFLOW_FILE, WORKFLOW_PATH } from "../../core/names.ts";
import { count, fold } from "../../core/text.ts";
import { isMapping, parseYaml } from "../../core/yaml.ts";
import packageJson from "../../package.json" with { type: "json" };
import { valueOf } from "../init/installed.ts";
import { problemLine } from "../validate.ts";
import { isActionStep } from "../workflow/merge.ts";
import { fault, ok, orElse, type Result, warning } from "./finding.ts";
import type { InstalledSite, Site } from "./site.ts";

export const RUN_INIT = "Run `questline init`, then commit and push the result.";

const Mapping = z.record(z.string(), z.unknown()).catch({});
const Job = z.object({
  if: z.string().catch(""),
  env: Mapping,
  permissions: z.unknown().optional(),
  environment: z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]).catch(""),
  steps: z.array(z.unknown()).catch([]),
});
const Workflow = z.object({
  "run-name": z.string().catch(""),
  on: Mapping,
  env: Mapping,
  permissions: z.unknown().optional(),
  jobs: z.object({ work: Job, hub: Job.optional().catch(undefined) }),
});
type Workflow = z.infer<typeof Workflow>;

export function workflowOf({ workflow }: InstalledSite): Workflow {
  return Workflow.parse(valueOf(workflow));
}

export function workerStep({ jobs }: Workflow): Record<string, unknown> {
  return jobs.work.steps.find(isActionStep) ?? {};
}

export function whyNotInstalled({ workflow, defaultBranch }: Site): Result {
  if (workflow === undefined) return fault(`${defaultBranch} has no ${WORKFLOW_PATH}.`, RUN_INIT);
  const parsed = parseYaml(workflow);
  return "message" in parsed
    ? fault(`${WORKFLOW_PATH}:${parsed.line}: ${parsed.message}`, `Correct it on ${defaultBranch}.`)
    : fault(`${WORKFLOW_PATH} has no job \`work\` with Questline's step.`, `Delete it. ${RUN_INIT}`);
}

export function checkWorkflow(site: InstalledSite): Result[] {
  const { choices, rules, lock, defaultBranch } = site;
  const workflow = workflowOf(site);
  const { work, hub } = workflow.jobs;
  const granted = work.permissions ?? workflow.permissions;
  const writes = isMapping(granted)
    ? Object.keys(granted).filter((scope) => granted[scope] === "write")
    : granted === "read-all"
      ? []
      : ["whatever is not named"];
  const excess = writes.filter((scope) => scope !== "id-token");
  const dispatch = workflow.on.workflow_dispatch;
  const action = `${String(workerStep(workflow).uses).slice(2).replace(/\/$/, "")}/action.yml`;
  const restore = `Put it back as ${lock ? "the workflow's lock file has" : "`questline init` writes"} it.`;
  const isServerless = choices.mode === "actions";
  return orElse(
    [
      !(isMapping(dispatch) && isMapping(dispatch.inputs) && "attempt" in dispatch.inputs) &&
        fault("It has no `workflow_dispatch` with the input `attempt`, so no job can be started.", restore),
      !/\$\{\{\s*inputs\.attempt\s*}}\s*$/.test(workflow["run-name"]) &&
        fault("Its `run-name` does not end with the attempt, so the hub cannot find its runs.", restore),
      excess.length > 0 &&
        fault(
          `The job \`work\` runs agents, and its token may write: ${excess.join(", ")}.`,
          "Give that job `permissions` of its own, with no `write` but `id-token`.",
        ),
      !isServerless &&
        !writes.includes("id-token") &&
        granted !== "write-all" &&
        fault("The job `work` cannot prove who it is to the hub.", "Add `id-token: write` to its `permissions`."),
      /toJSON\(\s*secrets\s*\)/i.test(JSON.stringify([workflow.env, work])) &&
        fault(
          "The job `work` is given every secret of the repository.",
          "Name each one in place of `toJSON(secrets)`.",
        ),
      isServerless && !hub && fault("It has neither a `hub` input nor a job `hub`.", restore),
      isServerless &&
        hub?.if.includes("label") &&
        !fold(hub.if).includes(`'${fold(rules.config.label).replaceAll("'", "''")}'`) &&
        fault(`The label \`${rules.config.label}\` starts no job: the workflow names another.`, RUN_INIT),
      !choices.uses &&
        action.startsWith(".github/") &&
        !site.paths.includes(action) &&
        fault(`${defaultBranch} has no ${action}.`, RUN_INIT),
      lock &&
        lock.version !== packageJson.version &&
        warning(
          `Questline ${lock.version} wrote it, and this command is ${packageJson.version}.`,
          `Use one version for the command, the hub and the Action. ${RUN_INIT}`,
        ),
    ],
    `${WORKFLOW_PATH} is on ${defaultBranch}, and its agents get no write token.`,
  );
}

export function checkConfig({ rules: { problems, blockers, config, agents } }: Site): Result[] {
  const fix = "Correct it on the default branch. `questline validate` checks a clone.";
  return orElse(
    [
      ...problems.map((problem) => (problem.severity === "error" ? fault : warning)(problemLine(problem), fix)),
      blockers.length === 0 &&
        !config.sandbox &&
        warning(
          "Agents can read the model key and the runner's credentials.",
          `Remove \`sandbox: false\` from ${CONFIG_PATH}.`,
        ),
    ],
    `It is valid, with ${count(agents.length, "agent")}.`,
  );
}

export async function checkRepository({ octokit, at, url, repository }: Site): Promise<Result[]> {
  const { data } = await octokit.rest.actions.getWorkflow({ ...at, workflow_id: WORKFLOW_FILE });
  return orElse(
    [
      repository.archived && fault("It is archived.", `Unarchive it at ${url}/settings`),
      !repository.has_issues && fault("Its issues are turned off.", `Turn them on at ${url}/settings`),
      data.state !== "active" &&
        fault(
          `The workflow is ${data.state.replace("_", ": ")}.`,
          `Enable it at ${url}/actions/workflows/${WORKFLOW_FILE}`,
        ),
    ],
    "Issues are on, and the workflow is enabled.",
  );
}

export async function checkClock({ octokit, at, url, paths, defaultBranch }: Site): Promise<Result[]> {
  const loss = "so reminders, ended rate limits and forks' pull requests wait for some other hub job.";
  if (!paths.includes(CLOCK_PATH)) return [warning(`${defaultBranch} has no ${CLOCK_PATH}, ${loss}`, RUN_INIT)];
  const { data } = await octokit.rest.actions.getWorkflow({ ...at, workflow_id: CLOCK_FILE });
  return data.state === "active"
    ? [ok("A schedule wakes the hub.")]
    : [warning(`It is disabled, ${loss}`, `Enable it at ${url}/actions/workflows/${CLOCK_FILE}`)];
}

export async function checkActions({ octokit, at, url }: Site): Promise<Result[]> {
  const { data } = await octokit.rest.actions.getGithubActionsPermissionsRepository(at);
  const fix = `Allow the actions that ${WORKFLOW_PATH} uses, at ${url}/settings/actions`;
  if (!data.enabled) return [fault("GitHub Actions is turned off.", fix)];
  if (data.allowed_actions === "local_only") return [fault("Only the owner's own actions may run.", fix)];
  return [ok(`GitHub Actions is on${data.allowed_actions === "selected" ? ", for selected actions" : ""}.`)];
}
