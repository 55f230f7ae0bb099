import { resolve } from "node:path";
import { createInterface } from "node:readline/promises";
import { execa } from "execa";
import { reasonOf, statusOf, unless } from "../../app/github/errors.ts";
import { CONFIG_PATH, OWN_WORKFLOWS } from "../../core/names.ts";
import { readSite, type Site } from "../doctor/site.ts";
import { hasOnlyJobToken } from "../init/offers.ts";
import { APP_ENVIRONMENT } from "../installation.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";
import { labelSteps, stopSteps } from "./quests.ts";
import { rulesetSteps } from "./rulesets.ts";
import type { Step } from "./step.ts";
import { Mirror, Moved, workSteps } from "./work.ts";

export interface UninstallOptions {
  dryRun?: boolean;
  yes?: boolean;
  saveTo: string;
}

const FILES = [...OWN_WORKFLOWS, CONFIG_PATH, ".github/questline.yaml", ".github/questline"];

const say = (text: string): void => console.log(printable(text));

export async function uninstall(dir: string, { dryRun, yes, saveTo }: UninstallOptions): Promise<void> {
  const site = await readSite({ dir }).catch((error: unknown) => {
    // This command has no --repo.
    throw error instanceof UserError ? new UserError(error.message.replace(/, or pass --repo.*/, ".")) : error;
  });
  if (!dryRun && !site.repository.permissions?.admin) {
    throw new UserError(`Only an admin of ${site.fullName} can remove its rulesets. Nothing was changed.`);
  }
  const mirror = new Mirror(site);
  // Each stage looks only when the one before it is done, since a job that is stopped saves more work.
  const stages = [
    () => rulesetSteps(site),
    () => stopSteps(site),
    () => workSteps(site, mirror, resolve(saveTo)),
    () => labelSteps(site),
    () => environmentSteps(site),
    () => fileSteps(dir),
  ];
  const each = async (take: (step: Step) => unknown): Promise<number> => {
    let taken = 0;
    const through = async (stage: () => Promise<Step[]>, tries = 3): Promise<void> => {
      try {
        for (const step of await stage()) {
          say(`  ${step.what}.`);
          await take(step);
          taken++;
        }
      } catch (error) {
        if (!(error instanceof Moved) || tries === 1) throw error;
        say("  Something moved meanwhile, so it is saved again.");
        await through(stage, tries - 1);
      }
    };
    for (const stage of stages) await through(stage);
    if (taken === 0) say("  Nothing is left to remove.");
    return taken;
  };

  try {
    if (dryRun || (!yes && process.stdin.isTTY)) {
      say(`To uninstall Questline from ${site.fullName}:`);
      const planned = await each(() => undefined);
      if (dryRun || planned === 0 || !(await agrees())) return say("Nothing was changed.");
    }
    say(`Uninstalling Questline from ${site.fullName}:`);
    await each((step) => step.run());
  } catch (error) {
    if (!(error instanceof Error && (error instanceof UserError || statusOf(error) || "syscall" in error))) throw error;
    const advice = "No work is deleted before it is saved. Put that right, and run this again to go on.";
    throw new UserError(printable(`${reasonOf(error)}\n${advice}`));
  } finally {
    await mirror.close();
  }
  say(["\nLeft for you:", ...leftOver(site).map((line) => `  ${line}`)].join("\n"));
}

async function agrees(): Promise<boolean> {
  using terminal = createInterface({ input: process.stdin, output: process.stdout });
  return /^y(es)?$/i.test((await terminal.question("Go ahead? [y/N] ").catch(() => "")).trim());
}

/** It holds the App's key. */
async function environmentSteps({ octokit, at, choices }: Site): Promise<Step[]> {
  const { repos } = octokit.rest;
  const environment = { ...at, environment_name: APP_ENVIRONMENT };
  if (!choices?.withApp || !(await unless([404], repos.getEnvironment(environment)))) return [];
  return [{ what: `Delete the environment \`${APP_ENVIRONMENT}\``, run: () => repos.deleteAnEnvironment(environment) }];
}

/** `git rm` takes only what history has, and refuses a file with edits that are in no commit. */
async function fileSteps(cwd: string): Promise<Step[]> {
  const git = execa({ cwd, reject: false });
  const present: string[] = [];
  for (const path of FILES) if ((await git`git ls-files -- ${`:/${path}`}`).stdout) present.push(path);
  const run = async (): Promise<void> => {
    const { failed, stderr } = await git`git rm -r --quiet -- ${present.map((path) => `:/${path}`)}`;
    if (failed) throw new UserError(`${stderr}\nCommit or discard those edits.`);
  };
  return present.length > 0 ? [{ what: `Remove ${present.join(", ")} from this clone`, run }] : [];
}

function leftOver({ url, choices, workflow, defaultBranch }: Site): string[] {
  const isJobToken = choices && hasOnlyJobToken(choices);
  return [
    workflow === undefined ? [] : `Commit the removal of Questline's files, and push it to ${defaultBranch}.`,
    isJobToken
      ? `If nothing else needs it, stop letting Actions create pull requests: ${url}/settings/actions`
      : `Take the App off this repository, if it is on it: ${url}/settings/installations`,
    `Delete the model keys that nothing else uses: ${url}/settings/secrets/actions`,
  ].flat();
}
