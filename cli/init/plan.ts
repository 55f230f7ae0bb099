// Works out every file that `init` would change, before any is written.
import { join } from "node:path";
import { directorySource, type LoadedTeam, loadTeam, type LoadOptions } from "../../agents/loader/index.ts";
import { ACTION_PATH, CLOCK_PATH, CONFIG_PATH, WORKFLOW_PATH } from "../../core/names.ts";
import { parseYaml } from "../../core/yaml.ts";
import { actionFiles, filesIn, LOCK_PATH, workflowText } from "../installation.ts";
import { strandedProblems } from "../stranded.ts";
import { UserError } from "../user-error.ts";
import { problemLine } from "../validate.ts";
import { CLOCK_WORKFLOW } from "../workflow/actions-mode.ts";
import { mergeWorkflow } from "../workflow/merge.ts";
import { digestOf, settingsOf } from "../workflow/settings.ts";
import { configText } from "./config-text.ts";
import { detect } from "./detect.ts";
import { type Changes, exists, readText } from "./files.ts";
import { Folder } from "./folder.ts";
import { type Installed, lockText } from "./installed.ts";
import { lintersIn } from "./node.ts";
import type { Settled } from "./options.ts";

const LIST = new Intl.ListFormat("en-GB");

export interface Plan {
  changes: Changes;
  /** What becomes of each file, for people. */
  outcomes: [path: string, outcome: string][];
  notes: string[];
  team: LoadedTeam;
  /** Those that the config and agents name, beyond the model keys. */
  secrets: string[];
}

type Draft = Omit<Plan, "team" | "secrets">;

/** The other repositories that a config may draw on. Undefined when GitHub cannot be asked. */
export type Elsewhere = (Pick<LoadOptions, "organisation" | "open"> & { name: string }) | undefined;

export function hasConfig(root: string): boolean {
  return directorySource(root).entries.some(({ path }) => /^\.github\/questline\.ya?ml$/i.test(path));
}

export async function plan(root: string, settled: Settled, installed: Installed, elsewhere: Elsewhere): Promise<Plan> {
  const made: Draft = { changes: new Map(), outcomes: [], notes: [] };
  if (installed.lock?.inherits && !elsewhere) {
    throw new UserError(
      "The workflow has settings from another repository's config, which cannot be read now. Set GH_TOKEN, or run `gh auth login`. Nothing was changed.",
    );
  }
  const config = hasConfig(root) ? undefined : newConfig(root, made);
  const team = await teamOf(root, config, elsewhere);
  made.notes.push(...[...team.problems, ...strandedProblems(team)].map(problemLine));
  const settings = settingsOf(team);
  const workflow = workflowText({ ...settled, ...settings });
  const own = elsewhere ? settingsOf(await teamOf(root, config)) : settings;
  const inherits = workflow === workflowText({ ...settled, ...own }) ? undefined : digestOf(own);

  await planAction(root, settled, made);
  planWorkflow(workflow, installed, made);
  planClock(root, settled, made);
  // Last, so that a run that was cut short is made good by the next.
  const lock = lockText({ app_id: settled.appId, inherits, workflow });
  if (lock !== readText(root, LOCK_PATH)?.replaceAll("\r\n", "\n")) {
    made.changes.set(LOCK_PATH, lock);
    made.outcomes.push([LOCK_PATH, installed.lock ? "updated" : "written, to tell your edits by when you upgrade"]);
  }
  return { ...made, team, secrets: settings.secrets };
}

function newConfig(root: string, { changes, outcomes, notes }: Draft): string {
  const projects = detect(root);
  const text = configText(projects);
  const managers = LIST.format(projects.map(({ manager }) => manager));
  changes.set(CONFIG_PATH, text);
  outcomes.push([CONFIG_PATH, managers ? `written, for ${managers}` : "written"]);
  notes.push(...projects.flatMap((project) => project.notes ?? []));
  if (projects.every(({ verify }) => verify.length === 0)) {
    notes.push(`Found no tests. Put a command under \`verify\` in ${CONFIG_PATH}, or nothing checks the agents' work.`);
  }
  return text;
}

/** `config` is about to be written. */
async function teamOf(root: string, config?: string, elsewhere?: Elsewhere): Promise<LoadedTeam> {
  const disk = directorySource(root, elsewhere?.name);
  const bytes = Buffer.from(config ?? "");
  const withConfig: LoadOptions["repository"] = {
    name: disk.name,
    entries: [...disk.entries, { path: CONFIG_PATH, mode: "100644", size: bytes.length }],
    read: async (paths) => (await disk.read(paths.filter((path) => path !== CONFIG_PATH))).set(CONFIG_PATH, bytes),
  };
  const team = await loadTeam({ ...elsewhere, repository: config ? withConfig : disk, offline: true });
  // A broken agent file is left out of the team, and its secrets would go from the workflow.
  const errors = team.problems.filter(({ severity }) => severity === "error");
  if (errors.length === 0) return team;
  throw new UserError([...errors.map(problemLine), "Fix that, and run this again. Nothing was changed."].join("\n"));
}

async function planAction(root: string, { uses }: Settled, { changes, outcomes, notes }: Draft): Promise<void> {
  const present = exists(root, ACTION_PATH) ? await filesIn(join(root, ACTION_PATH), `${ACTION_PATH}/`) : {};
  const isThere = Object.keys(present).length > 0;
  if (isThere && !/^name: Questline/m.test(present[`${ACTION_PATH}/action.yml`]?.toString() ?? "")) {
    throw new UserError(`${ACTION_PATH} holds something other than Questline's Action. Move it, or delete it.`);
  }
  const wanted = uses ? {} : await actionFiles();
  const stale = Object.keys(present).filter((path) => !(path in wanted));
  const fresh = Object.entries(wanted).filter(([path, bytes]) => !(exists(root, path) && present[path]?.equals(bytes)));
  if (stale.length + fresh.length === 0) return;
  // `action.yml` goes first, since it is what the folder is known by if this is cut short.
  for (const [path, bytes] of fresh.toSorted(([a], [b]) => Number(b.endsWith(".yml")) - Number(a.endsWith(".yml")))) {
    changes.set(path, bytes);
  }
  for (const path of uses ? [ACTION_PATH] : stale) changes.set(path, null);
  outcomes.push([`${ACTION_PATH}/`, uses ? `removed, for ${uses}` : isThere ? "upgraded" : "copied"]);
  const linters = isThere ? "" : LIST.format(lintersIn(new Folder(root)));
  if (linters) notes.push(`Have ${linters} ignore ${ACTION_PATH}/. It is built code, which would fail your checks.`);
}

function planWorkflow(next: string, { workflow }: Installed, { changes, outcomes, notes }: Draft): void {
  const isEdited = workflow && workflow.text !== workflow.base;
  const merged = isEdited ? mergeWorkflow(workflow.base, next, workflow.text) : { text: next, notes: [] };
  notes.push(...merged.notes.map((note) => `In the workflow, ${note}`));
  if (merged.text === workflow?.text) return;
  // As when an entry that goes has an anchor that the user refers to.
  if ("message" in parseYaml(merged.text)) {
    const advice = "Move it aside, run this again, and copy your edits back. Nothing was changed.";
    throw new UserError(`${WORKFLOW_PATH} cannot be upgraded with your edits in it. ${advice}`);
  }
  changes.set(WORKFLOW_PATH, merged.text);
  outcomes.push([WORKFLOW_PATH, isEdited ? "updated, with your edits kept" : workflow ? "updated" : "written"]);
}

/** Nothing in it follows from the config, so once written it is the user's. */
function planClock(root: string, { mode }: Settled, { changes, outcomes }: Draft): void {
  const isWanted = mode === "actions";
  if (isWanted === exists(root, CLOCK_PATH)) return;
  changes.set(CLOCK_PATH, isWanted ? CLOCK_WORKFLOW : null);
  outcomes.push([CLOCK_PATH, isWanted ? "written" : "removed, since a server keeps its own time"]);
}
