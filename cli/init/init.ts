// `questline init`: installs Questline in a repository, or upgrades it there.
import { realpathSync, statSync } from "node:fs";
import { execa } from "execa";
import { CONFIG_PATH, OWN_WORKFLOWS } from "../../core/names.ts";
import { APP_ENVIRONMENT, APP_SECRETS, LOCK_PATH } from "../installation.ts";
import { findRepository } from "../remote.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";
import { validate } from "../validate.ts";
import { ORGANISATION_CONFIG } from "./config-text.ts";
import { apply, exists } from "./files.ts";
import { type Installed, readInstalled } from "./installed.ts";
import { makeOffers, reachGitHub } from "./on-github.ts";
import { type InitOptions, settle, type Settled } from "./options.ts";
import { hasConfig, type Plan, plan } from "./plan.ts";

const say = (...lines: string[]): void => console.log(printable(lines.join("\n")));

export async function init(directory: string, options: InitOptions): Promise<void> {
  try {
    const root = await rootAt(directory);
    await (options.org ? initOrganisation(root, options) : initRepository(root, options));
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    const advice = "Check its path and permissions, and run this again.";
    throw new UserError(`A file cannot be read or written (${printable(error.message)}). ${advice}`);
  }
}

async function rootAt(directory: string): Promise<string> {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`${printable(directory)} is not a directory. Give the root of a repository.`);
  }
  const root = realpathSync(directory);
  const { failed, stdout: top } = await execa("git", ["-C", root, "rev-parse", "--show-toplevel"], { reject: false });
  if (failed || realpathSync(top) === root) return root;
  throw new UserError(printable(`GitHub reads workflows only at a repository's root. Run this in ${top}.`));
}

async function initRepository(root: string, options: InitOptions): Promise<void> {
  const installed = readInstalled(root);
  const settled = settle(options, installed);
  const github = await reachGitHub(root);
  if (settled.mode === "actions" && typeof github !== "string" && github.apiUrl.endsWith("/api/v3")) {
    throw new UserError(
      "GitHub Enterprise Server lacks the artifacts and runners that `actions` mode needs. Run a hub with `questline serve`, and give its address with --hub. Nothing was changed.",
    );
  }
  const planned = await plan(root, settled, installed, typeof github === "string" ? undefined : github.elsewhere);
  const { changes, outcomes, notes, team } = planned;
  if (!options.dryRun) apply(root, changes);
  notes.push(...(await ignoredNotes(root)));

  const width = Math.max(0, ...outcomes.map(([path]) => path.length));
  say(
    `Questline in \`${settled.mode}\` mode${options.dryRun ? ", as a dry run that changes nothing" : ""}`,
    ...outcomes.map(([path, outcome]) => `  ${path.padEnd(width)}  ${outcome}`),
    ...(outcomes.length === 0 ? ["  The files are up to date."] : []),
    ...notes.map((note) => `  ${note}`),
  );
  if (typeof github === "string") {
    say("", "Nothing was set up on GitHub: no labels, rulesets or settings.", `  ${github}`);
    if (options.requireGate) process.exitCode = 1;
  } else {
    say("", `On ${github.url}`);
    await makeOffers({ ...github, ...settled, config: team.config }, options);
  }
  const steps = options.dryRun ? [] : nextSteps(settled, installed, planned);
  if (steps.length > 0) say("", "Next", ...steps.map((step, index) => `  ${index + 1}. ${step}`));
}

/** A pattern such as `*.lock` would keep a file out of the commit, and the next upgrade would miss it. */
async function ignoredNotes(root: string): Promise<string[]> {
  const paths = [CONFIG_PATH, ...OWN_WORKFLOWS, LOCK_PATH].filter((path) => exists(root, path));
  const { stdout } = await execa("git", ["-C", root, "check-ignore", "--", ...paths], { reject: false, lines: true });
  return stdout.map((path) => `git ignores ${path}, which belongs in the commit: \`git add --force ${path}\`.`);
}

function nextSteps({ withApp }: Settled, { workflow, choices }: Installed, { changes, team, secrets }: Plan): string[] {
  const unnamed = secrets.filter((name) => !workflow?.text.includes(`secrets.${name}`));
  return [
    !workflow &&
      "Add a model key as a secret: `gh secret set ANTHROPIC_API_KEY`, or OPENAI_API_KEY, or GEMINI_API_KEY.",
    changes.size > 0 &&
      unnamed.length > 0 &&
      `Add the secrets that your config and agents name: ${unnamed.join(", ")}.`,
    withApp &&
      !choices?.withApp &&
      `Add ${APP_SECRETS.join(" and ")} as secrets of the environment \`${APP_ENVIRONMENT}\`.`,
    changes.size > 0 && "Commit .github/, and get it onto the default branch.",
    !workflow && `Check it with \`questline doctor\`, and label an issue \`${team.config.label}\`.`,
  ].filter((step) => typeof step === "string");
}

async function initOrganisation(root: string, { dryRun }: InitOptions): Promise<void> {
  // With no remote yet, the user's word for what this folder is has to do.
  const place = await findRepository(root, undefined, {}).catch(() => undefined);
  if (place && place.at.repo.toLowerCase() !== ".github") {
    const { owner, repo } = place.at;
    throw new UserError(
      `This is ${owner}/${repo}. Run --org in a clone of ${owner}/.github, which you may have to create.`,
    );
  }
  if (hasConfig(root) || exists(root, CONFIG_PATH)) {
    say("The organisation's config is there already, and stays as it is.");
    return await validate(root, {});
  }
  if (dryRun) return say(`This would write ${CONFIG_PATH}.`);
  apply(root, new Map([[CONFIG_PATH, ORGANISATION_CONFIG]]));
  say(
    `Wrote ${CONFIG_PATH}, for every repository of the organisation.`,
    "",
    "Next",
    "  1. Uncomment what you want, check it with `questline validate`, and get it onto the default branch.",
    "  2. Install the App on this repository too. A hub with no App reads it only if it is public.",
    "  3. Run `questline init` in each repository, and again when the runner, toolchains, services or secrets here change.",
  );
}
