// Which secrets reach the jobs. GitHub shows their names and never their values, so a wrong key passes here.
import { KEY_NAMES, SECRET_NAMES } from "../../agents/adapters/index.ts";
import { workflowSecrets } from "../../agents/workflow-secrets.ts";
import { unless } from "../../app/github/errors.ts";
import { isMapping } from "../../core/yaml.ts";
import { APP_ENVIRONMENT, APP_SECRETS } from "../installation.ts";
import { strandedAgents } from "../stranded.ts";
import { fault, orElse, type Result, warning } from "./finding.ts";
import type { InstalledSite } from "./site.ts";
import { RUN_INIT, workerStep, workflowOf } from "./workflow.ts";

const namesOf = (secrets: { name: string }[] = []): string[] => secrets.map(({ name }) => name.toUpperCase());

/** The repository's own, and those that its organisation shares with it. */
async function sharedSecrets({ octokit, at, repository }: InstalledSite): Promise<string[]> {
  const { listRepoSecrets, listRepoOrganizationSecrets } = octokit.rest.actions;
  const lists = [listRepoSecrets, ...(repository.owner.type === "Organization" ? [listRepoOrganizationSecrets] : [])];
  const found = await Promise.all(lists.map((list) => octokit.paginate(list, { ...at, per_page: 100 })));
  return namesOf(found.flat());
}

async function environmentSecrets({ octokit, at }: InstalledSite, environment_name: string): Promise<string[]> {
  const query = { ...at, environment_name, per_page: 100 };
  return namesOf(await unless([404], octokit.paginate(octokit.rest.actions.listEnvironmentSecrets, query)));
}

export async function checkModelSecrets(site: InstalledSite): Promise<Result[]> {
  const { rules, url } = site;
  const workflow = workflowOf(site);
  const { environment, env: ofJob } = workflow.jobs.work;
  const stored = [...(await sharedSecrets(site)), ...(environment ? await environmentSecrets(site, environment) : [])];
  const { env } = workerStep(workflow);
  const passed = { ...workflow.env, ...ofJob, ...(isMapping(env) ? env : {}) };
  // A value that names no secret comes from a variable or an earlier step, and is taken to be there.
  const isSet = (name: string): boolean => {
    const sources = [...JSON.stringify(passed[name] ?? "").matchAll(/secrets\.(\w+)/gi)].map(([, each]) => each ?? "");
    const isThere = (each: string): boolean => [...stored, "GITHUB_TOKEN"].includes(each.toUpperCase());
    return sources.length > 0 ? sources.some(isThere) : Boolean(passed[name]);
  };
  const own = workflowSecrets(rules.config, rules.agents).filter((name) => !SECRET_NAMES.includes(name));
  const keys = [...KEY_NAMES, ...own].filter(isSet);
  const stuck = strandedAgents(rules, keys);
  // With no key at all, agents' reasons differ too little to be worth telling apart.
  const groups = Map.groupBy(stuck, ({ why }) => (keys.length > 0 ? why : stuck[0]?.why));
  const page = `${url}/settings/secrets/actions`;
  return orElse(
    [
      ...[...groups].map(([why, agents]) =>
        fault(
          `No target can run ${agents.map(({ name }) => name).join(", ")}.`,
          `Put one of these right. ${why} Secrets go in ${page}`,
        ),
      ),
      ...[...KEY_NAMES.filter((name) => stored.includes(name)), ...own]
        .filter((name) => !isSet(name))
        .map((name) =>
          name in passed
            ? warning(`The secret that the workflow passes as ${name} is not set.`, `Add it at ${page}`)
            : warning(`The workflow does not pass ${name} to the worker.`, RUN_INIT),
        ),
    ],
    `Each agent has a target to run on${keys.length > 0 ? `, with ${keys.join(", ")}` : ""}.`,
  );
}

export async function checkAppSecrets(site: InstalledSite): Promise<Result[]> {
  const [shared, kept] = await Promise.all([sharedSecrets(site), environmentSecrets(site, APP_ENVIRONMENT)]);
  const place = `the environment \`${APP_ENVIRONMENT}\`, at ${site.url}/settings/environments`;
  const [, key = ""] = APP_SECRETS;
  return orElse(
    [
      ...APP_SECRETS.filter((name) => ![...shared, ...kept].includes(name)).map((name) =>
        fault(`${name} is not set.`, `Add it to ${place}`),
      ),
      shared.includes(key) &&
        warning(`A workflow on any branch can read ${key}, and so forge the gate.`, `Move it to ${place}`),
    ],
    `The App's id and key are in the environment \`${APP_ENVIRONMENT}\`.`,
  );
}
