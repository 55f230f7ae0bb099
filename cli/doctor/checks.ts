// Every check of an installation, in the order in which its faults are best fixed.
import { unless } from "../../app/github/errors.ts";
import { environmentOffer, hasOnlyJobToken, labelsOffer, pullsOffer } from "../init/offers.ts";
import { askHub, checkHubsApp, checkJobsApp } from "./app.ts";
import { fault, type Finding, ok, type Result, run, warning } from "./finding.ts";
import { checkBranches, checkGate, checkLedger } from "./rules.ts";
import { checkAppSecrets, checkModelSecrets } from "./secrets.ts";
import { isInstalled, type Site } from "./site.ts";
import { checkActions, checkClock, checkConfig, checkRepository, checkWorkflow, whyNotInstalled } from "./workflow.ts";

type Look = () => Result[] | Promise<Result[]>;

export async function examine(site: Site): Promise<Finding[]> {
  if (!isInstalled(site))
    return await runAll({ workflow: () => [whyNotInstalled(site)], config: () => checkConfig(site) });
  const { octokit, choices, defaultBranch, rules } = site;
  const hub = choices.mode === "app" ? await askHub(site) : undefined;
  const isJobToken = hasOnlyJobToken(choices);
  // Each GitHub Enterprise Server gives Actions an id of its own.
  const appId = isJobToken
    ? (await unless([403, 404], octokit.rest.apps.getBySlug({ app_slug: "github-actions" })))?.data?.id
    : (hub?.checkup?.appId ?? site.lock?.app_id);
  const bases = [...new Set([defaultBranch, rules.config.base || defaultBranch])];

  /** What `init` would offer to change is not yet as it should be. */
  const offered =
    (find: typeof labelsOffer, report: typeof fault, problem: string, fine: string): Look =>
    async () => {
      const offer = await find({ ...site, ...choices, appId, config: rules.config });
      if (offer === undefined) return [ok(fine)];
      return [report(problem, typeof offer === "string" ? offer : `${offer.what}: \`questline init --yes\` does it.`)];
    };
  return await runAll({
    workflow: () => checkWorkflow(site),
    config: () => checkConfig(site),
    repository: () => checkRepository(site),
    actions: () => checkActions(site),
    ...(!hub && { clock: () => checkClock(site) }),
    ...(hub && { hub: () => hub.results, app: () => checkHubsApp(site, hub) }),
    ...(!hub &&
      choices.withApp && {
        app: () => checkJobsApp(site, appId),
        "app secrets": () => checkAppSecrets(site),
        environment: offered(
          environmentOffer,
          warning,
          `The App's key is not kept to ${defaultBranch}.`,
          `Only ${defaultBranch} can use the App's environment.`,
        ),
      }),
    ...(isJobToken && {
      "pull requests": offered(
        pullsOffer,
        fault,
        "GitHub Actions may not open pull requests.",
        "GitHub Actions may open pull requests.",
      ),
    }),
    // A config that cannot be read says nothing of the targets.
    ...(rules.blockers.length === 0 && { "model secrets": () => checkModelSecrets(site) }),
    labels: offered(labelsOffer, warning, "A label is missing.", `\`${rules.config.label}\` starts a quest.`),
    gate: async () => (await Promise.all(bases.map((branch) => checkGate(site, branch, appId)))).flat(),
    ledger: () => checkLedger(site, appId),
    branches: () => checkBranches(site, appId),
  });
}

async function runAll(checks: Record<string, Look | undefined>): Promise<Finding[]> {
  const found = Object.entries(checks).flatMap(([name, look]) => (look ? [run(name, look)] : []));
  return (await Promise.all(found)).flat();
}
