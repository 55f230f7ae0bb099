// Stops every quest and job, whether or not a hub is there to hear of it.
import { unless } from "../../app/github/errors.ts";
import { needsYouLabel, questLabel, WORKFLOW_FILE } from "../../core/names.ts";
import { fold } from "../../core/text.ts";
import type { Site } from "../doctor/site.ts";
import { labels as ownLabels } from "../installation.ts";
import { liveRuns, pause } from "../runs.ts";
import { UserError } from "../user-error.ts";
import type { Step } from "./step.ts";

/** GitHub ends a cancelled job within five minutes, and in `actions` mode the hub's job follows it. */
const PATIENCE_MS = 10 * 60_000;
const FAREWELL =
  "Questline is being uninstalled, so this quest has stopped. Its unmerged work will be saved as patches.";

function listLabels({ octokit, at }: Site): Promise<{ name: string; description: string | null }[]> {
  return octokit.paginate(octokit.rest.issues.listLabelsForRepo, { ...at, per_page: 100 });
}

export async function stopSteps(site: Site): Promise<Step[]> {
  const { octokit, at, rules } = site;
  const { issues, actions } = octokit.rest;
  const steps: Step[] = [];
  for (const { name } of (await listLabels(site)).filter((each) => questLabel(each.name, rules.config.label))) {
    const query = { ...at, labels: name, state: "open", per_page: 100 } as const;
    for (const { number, pull_request } of (await unless([410], octokit.paginate(issues.listForRepo, query))) ?? []) {
      if (pull_request) continue;
      const issue = { ...at, issue_number: number };
      steps.push({
        what: `Stop the quest on #${number}, by removing its label \`${name}\``,
        async run() {
          const removed = await unless([404], issues.removeLabel({ ...issue, name }));
          if (removed) await issues.createComment({ ...issue, body: FAREWELL });
        },
      });
    }
  }
  const workflow = { ...at, workflow_id: WORKFLOW_FILE };
  const isActive = (await unless([404], actions.getWorkflow(workflow)))?.data.state === "active";
  if (isActive) steps.push({ what: "Disable the workflow", run: () => actions.disableWorkflow(workflow) });
  if (isActive || (await liveRuns(site)).length > 0) {
    steps.push({ what: "Cancel its runs, and wait while they save their work", run: () => endRuns(site) });
  }
  return steps;
}

async function endRuns(site: Site): Promise<void> {
  const { octokit, at } = site;
  const deadline = Date.now() + PATIENCE_MS;
  // A second request would cut short a job that is saving.
  const asked = new Set<number>();
  for (let runs = await liveRuns(site); runs.length > 0; runs = await liveRuns(site)) {
    if (Date.now() > deadline) throw new UserError(`${runs[0]?.html_url} has not ended after ten minutes.`);
    for (const { id } of runs.filter((run) => !asked.has(run.id))) {
      asked.add(id);
      await unless([409], octokit.rest.actions.cancelWorkflowRun({ ...at, run_id: id }));
    }
    await pause(site);
  }
}

/** A label that people made themselves stays, with the history that it marks. */
export async function labelSteps(site: Site): Promise<Step[]> {
  const { octokit, at, rules } = site;
  const made = ownLabels(rules.config).map(({ description }) => description);
  return (await listLabels(site))
    .filter(
      ({ name, description }) =>
        made.includes(description ?? "") || fold(name) === fold(needsYouLabel(rules.config.label)),
    )
    .map(({ name }) => ({
      what: `Delete the label \`${name}\``,
      run: () => unless([404], octokit.rest.issues.deleteLabel({ ...at, name })),
    }));
}
