// How a job reaches its own repository: with its `GITHUB_TOKEN`, or as an App.
import { createAppAuth } from "@octokit/auth-app";
import { Octokit } from "@octokit/rest";
import type { Logger } from "probot";
import { statusOf } from "../github/errors.ts";
import { webUrl } from "../github/hosts.ts";
import { type App, Installation, mintGrant } from "../github/installation.ts";
import { ACTIONS_APP, type Remote } from "../github/remote.ts";
import { Keys } from "../keys.ts";
import type { Services } from "../repository.ts";
import { TIMING } from "../timing.ts";

/** What the runner says of the job. */
export interface Setting {
  apiUrl: string;
  /** `owner/name`. */
  repository: string;
  repositoryId: number;
  run: number;
  token: string;
  app?: { id: number; privateKey: string };
  mask: (secret: string) => void;
  log: Logger;
  signal: AbortSignal;
}

export interface Reach {
  remote: Remote;
  services: Services;
}

/** Hub jobs take turns, so there is no other hub to wait for, and no job's silence means anything. */
const JOB_TIMING = { ...TIMING, grace: 0, gather: 100, silence: Infinity, hold: 0 };

export async function reach(setting: Setting): Promise<Reach> {
  const { apiUrl, repository, repositoryId: id, run, token, app, log, signal } = setting;
  const [owner = "", repo = ""] = repository.split("/");
  const at = { owner, repo };
  const own = { token, expires: Infinity, mayWriteWorkflows: false };
  const mint = app ? await minterFor(setting, app, at) : () => Promise.resolve(own);
  const appId = app?.id ?? ACTIONS_APP;
  const installation = new Installation({ id: appId, apiUrl, signal, mint }, 0);
  const url = `${webUrl(apiUrl)}/${repository}`;
  return {
    remote: { id, appId, installation, octokit: installation.octokit, at, url, ownRun: run },
    services: { keys: new Keys(app?.privateKey), timing: JOB_TIMING, log, signal, isDetached: true },
  };
}

/** The token does no more than the worker's can see, so that the two decide alike: one repository, and no workflows. */
async function minterFor(
  { apiUrl, mask }: Setting,
  { id, privateKey }: NonNullable<Setting["app"]>,
  at: Remote["at"],
): Promise<App["mint"]> {
  const app = new Octokit({ baseUrl: apiUrl, authStrategy: createAppAuth, auth: { appId: id, privateKey } });
  const { data } = await app.rest.apps.getRepoInstallation(at).catch((error: unknown) => {
    if (statusOf(error) === 404) throw new Error(`App ${id} is not installed on this repository. Install it here.`);
    if (statusOf(error) !== 401) throw error;
    throw new Error(`GitHub does not take QUESTLINE_APP_PRIVATE_KEY for a key of App ${id}. Check both secrets.`);
  });
  return async () => {
    const grant = await mintGrant(app, data.id, { repositories: [at.repo] });
    mask(grant.token);
    return { ...grant, mayWriteWorkflows: false };
  };
}
