// Tells, with no network, whether `init` would change the workflow.
import { directorySource, loadTeam, type Problem, type Team } from "../../agents/loader/index.ts";
import { WORKFLOW_PATH } from "../../core/names.ts";
import { workflowText } from "../installation.ts";
import { UserError } from "../user-error.ts";
import { mergeWorkflow } from "../workflow/merge.ts";
import { digestOf, settingsOf } from "../workflow/settings.ts";
import { readInstalled } from "./installed.ts";

const BEHIND =
  "The workflow is behind the config's `label`, `runs_on`, `toolchains`, `services` or secrets, or behind this version of Questline. Run `questline init`, and commit the result.";

export async function workflowProblems(root: string, team: Team): Promise<Problem[]> {
  const warning = (line: number, message: string): Problem[] => [
    { file: WORKFLOW_PATH, line, severity: "warning", message },
  ];
  try {
    const line = await firstStaleLine(root, team);
    return line === undefined ? [] : warning(line, BEHIND);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return warning(1, `\`questline init\` could not upgrade it: ${error.message.replace(" Nothing was changed.", "")}`);
  }
}

async function firstStaleLine(root: string, team: Team): Promise<number | undefined> {
  const { lock, choices, workflow } = readInstalled(root);
  if (!choices || !workflow) return undefined;
  // The other repository's config is out of reach, so only a change here can be seen.
  if (lock?.inherits) {
    const own = await loadTeam({ repository: directorySource(root), offline: true });
    return digestOf(settingsOf(own)) === lock.inherits ? undefined : 1;
  }
  const { text, notes } = mergeWorkflow(
    workflow.base,
    workflowText({ ...choices, ...settingsOf(team) }),
    workflow.text,
  );
  if (text === workflow.text) return notes.length > 0 ? 1 : undefined;
  const lines = workflow.text.split("\n");
  return text.split("\n").findIndex((line, index) => line !== lines[index]) + 1;
}
