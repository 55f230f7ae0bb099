// The hub, and what its App may do.
import { isRefusal } from "../../app/github/errors.ts";
import { WEBHOOK_PATH } from "../../app/webhooks.ts";
import { Checkup, CHECKUP_PATH, type Grants } from "../../core/checkup.ts";
import { PROTOCOL } from "../../core/messages.ts";
import { mismatchOf } from "../../core/versions.ts";
import packageJson from "../../package.json" with { type: "json" };
import { readManifest } from "../manifest.ts";
import { isLoopback } from "../remote.ts";
import { fault, orElse, type Result, unknown, warning } from "./finding.ts";
import type { InstalledSite } from "./site.ts";

const PATIENCE_MS = 15_000;
const LEVELS = ["read", "write", "admin"];

export interface HubAnswer {
  results: Result[];
  checkup?: Checkup;
}

/** The hub is sent no token. It knows a reader of the repository by the commits that they can name. */
export async function askHub({
  octokit,
  at,
  repository,
  rules,
  choices,
  lock,
  apiUrl,
}: InstalledSite): Promise<HubAnswer> {
  const url = (choices.hubUrl ?? "").trim().replace(/\/+$/, "");
  const only = (result: Result): HubAnswer => ({ results: [result] });
  if (url.includes("${{"))
    return only(unknown("The `hub` input is an expression.", "`questline doctor --live` tries it."));
  const protocol = URL.parse(url)?.protocol;
  if (protocol !== "https:" && !(protocol === "http:" && isLoopback(url))) {
    return only(fault(`The \`hub\` input, ${url}, is no https address.`, "Run `questline init --hub URL`."));
  }

  const { data: commits } = await octokit.rest.repos.listCommits({ ...at, sha: rules.commit, per_page: 100 });
  const body = JSON.stringify({ repositoryId: repository.id, commits: commits.map(({ sha }) => sha) });
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(url + CHECKUP_PATH, { method: "POST", body, signal, redirect: "manual" }).catch(
    (error: Error) => (error.cause instanceof Error && error.cause.message) || error.message,
  );
  const start =
    "Start `questline serve` there and read its log, or correct the address with `questline init --hub URL`.";
  if (typeof response === "string") return only(fault(`Nothing answers at ${url} (${response}).`, start));
  const checkup = Checkup.safeParse(await response.json().catch(() => undefined)).data;
  if (!checkup) return only(fault(`${url} answers ${response.status}, and not as a working hub does.`, start));

  const isThisVersion = !choices.uses && (lock?.version ?? packageJson.version) === packageJson.version;
  const mismatch = isThisVersion && mismatchOf({ action: PROTOCOL, hub: checkup.protocol });
  const { isWebhookHere = true, lastDelivery = null } = checkup.installation ?? {};
  const results = orElse(
    [
      checkup.url !== url &&
        fault(
          `The hub calls itself ${checkup.url}, so it refuses a job that calls it ${url}.`,
          "Make QUESTLINE_URL and the workflow's `hub` input the same.",
        ),
      mismatch ? fault("The hub and the Action cannot work together.", mismatch) : undefined,
      isLoopback(url) &&
        !isLoopback(apiUrl) &&
        fault(`GitHub cannot reach ${url}.`, "Give the hub a public address, and run `questline init --hub URL`."),
      !isWebhookHere &&
        fault("The App's webhooks go elsewhere.", `Set its webhook URL to ${checkup.url}${WEBHOOK_PATH}`),
      lastDelivery !== null &&
        (lastDelivery < 200 || lastDelivery > 299) &&
        warning(
          `The last webhook got ${lastDelivery ? `the answer ${lastDelivery}` : "no answer"}. Until they arrive, each step waits for a sweep.`,
          lastDelivery === 400
            ? "Set WEBHOOK_SECRET to the App's webhook secret."
            : "See Advanced in the App's settings, and check that GitHub can reach the hub.",
        ),
    ],
    `${url} answers, as App ${checkup.appId}.`,
  );
  return { results, checkup };
}

export function checkHubsApp({ fullName }: InstalledSite, { checkup }: HubAnswer): Result[] {
  if (!checkup) return [unknown("Only the hub can read its App's settings, and it did not answer.")];
  if (checkup.installation) return checkGrants(checkup.installation, true);
  const fix = `Install the App on ${fullName}, under Install App in its settings. The hub notices within a minute.`;
  return [fault(`The hub does not serve ${fullName}.`, fix)];
}

/** With no hub to ask, only an organisation's owners are shown an App's installation. */
export async function checkJobsApp({ octokit, at }: InstalledSite, appId: number | undefined): Promise<Result[]> {
  const live = "`questline doctor --live` tries what a quest needs.";
  if (appId === undefined) return [unknown("The App's id is not known.", "Run `questline init --app-id ID`.")];
  try {
    const all = await octokit.paginate(octokit.rest.orgs.listAppInstallations, { org: at.owner, per_page: 100 });
    const installation = all.find(({ app_id, suspended_at }) => app_id === appId && !suspended_at);
    if (installation) return checkGrants(installation, false);
    return [fault(`App ${appId} is not installed on ${at.owner}.`, "Install it, under Install App in its settings.")];
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return [unknown("GitHub shows an App's permissions only to an organisation's owners.", live)];
  }
}

function checkGrants({ permissions, events }: Grants, needsEvents: boolean): Result[] {
  const { default_permissions: needed, default_events: wanted } = readManifest();
  const lacking = Object.entries(needed)
    .filter(([scope, level]) => LEVELS.indexOf(permissions[scope] ?? "") < LEVELS.indexOf(level))
    .map(([scope, level]) => `${scope}: ${level}`);
  const unheard = needsEvents ? wanted.filter((event) => !events.includes(event)) : [];
  const fix = "Add that under Permissions & events in the App's settings, then accept the change on its installation.";
  return orElse(
    [
      lacking.length > 0 && fault(`The App lacks ${lacking.join(", ")}.`, fix),
      unheard.length > 0 && fault(`The App is not subscribed to ${unheard.join(", ")}.`, fix),
    ],
    `It has each permission${needsEvents ? " and event" : ""} in app.yml.`,
  );
}
