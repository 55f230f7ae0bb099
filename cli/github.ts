// The user's own way into GitHub: their repository, its API and their token.
import { resolve } from "node:path";
import { Octokit } from "@octokit/rest";
import { execa } from "execa";
import { reasonOf, statusOf } from "../app/github/errors.ts";
import { webUrl } from "../app/github/hosts.ts";
import { findRepository, isLoopback, namedApi, type Place } from "./remote.ts";
import { UserError } from "./user-error.ts";

const CLOUD_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_TOKENS = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const PATIENCE_MS = 60_000;
const silent = (): void => undefined;

export interface ConnectOptions {
  /** A folder of the clone. The current one unless given. */
  dir?: string;
  /** `owner/name`, from --repo. */
  repo?: string;
  env?: NodeJS.ProcessEnv;
}

export interface Connection extends Place {
  /** A refused token, a rate limit and no answer are UserErrors. Other failures keep their `status`. */
  octokit: Octokit;
  fullName: string;
  /** The repository's web address. */
  url: string;
  token: string | undefined;
}

interface Token {
  value: string;
  source: string;
}

/** Throws a UserError when there is no repository or no token. */
export async function connect(options: ConnectOptions = {}): Promise<Connection & { token: string }> {
  const { token, ...connection } = await connectOptionally(options);
  if (token === undefined) throw new UserError(`This needs a GitHub token. ${tokenAdvice(connection.apiUrl)}`);
  return { ...connection, token };
}

/** With no token the client is anonymous, and `token` is undefined. Throws a UserError when there is no repository. */
export async function connectOptionally(options: ConnectOptions = {}): Promise<Connection> {
  const { dir = ".", repo, env = process.env } = options;
  const { at, apiUrl } = await findRepository(resolve(dir), repo, env);
  const token = await findToken(apiUrl, env);
  const fullName = `${at.owner}/${at.repo}`;
  const url = `${webUrl(apiUrl)}/${fullName}`;
  return { at, apiUrl, fullName, url, token: token?.value, octokit: client(apiUrl, token) };
}

/** GitHub answers 404 both for a repository that does not exist and for one that the token cannot see. */
export async function readRepository({
  octokit,
  at,
  fullName,
  apiUrl,
  token,
}: Connection): Promise<Awaited<ReturnType<Octokit["rest"]["repos"]["get"]>>["data"]> {
  try {
    return (await octokit.rest.repos.get(at)).data;
  } catch (error) {
    if (statusOf(error) === 403) throw new UserError(`GitHub will not show ${fullName}: ${reasonOf(error as Error)}`);
    if (statusOf(error) !== 404) throw error;
    const advice = token ? "Check the name, and that your token reaches it." : tokenAdvice(apiUrl);
    throw new UserError(`${apiUrl} shows no repository ${fullName}. ${advice}`);
  }
}

export function tokenAdvice(apiUrl: string): string {
  if (isLoopback(apiUrl)) return "Set GH_TOKEN to one of the tokens that `questline local` printed.";
  const { host } = new URL(webUrl(apiUrl));
  const variables = isCloud(apiUrl) ? "GH_TOKEN" : `GH_TOKEN together with GITHUB_API_URL=${apiUrl}`;
  return `Run \`gh auth login --hostname ${host}\`, or set ${variables}.`;
}

function isCloud(apiUrl: string): boolean {
  return /^https:\/\/api\.(github\.com|[\w-]+\.ghe\.com)$/.test(apiUrl);
}

/** A clone's remote can name any host, so the environment's tokens go only to GitHub's own, or to one that the user named. */
async function findToken(apiUrl: string, env: NodeJS.ProcessEnv): Promise<Token | undefined> {
  if (apiUrl.startsWith("http:") && !isLoopback(apiUrl)) {
    throw new UserError(
      `${apiUrl} is not encrypted, so no token is sent there. Set GITHUB_API_URL to its https address.`,
    );
  }
  const { host } = new URL(webUrl(apiUrl));
  let names: string[] = [];
  if (isCloud(apiUrl)) names = CLOUD_TOKENS;
  else if (isLoopback(apiUrl)) names = namedApi(env) || (await isStandIn(apiUrl)) ? CLOUD_TOKENS : [];
  else if (namedApi(env)) names = [...SERVER_TOKENS, ...CLOUD_TOKENS];
  else if (env.GH_HOST?.trim().toLowerCase() === host) names = SERVER_TOKENS;
  for (const source of names) {
    const value = env[source]?.trim();
    if (value) return { value, source };
  }
  // Without these variables gh answers only for a host that it is logged in to.
  const others = Object.entries(env).filter(([name]) => ![...CLOUD_TOKENS, ...SERVER_TOKENS].includes(name));
  const gh = execa({ env: Object.fromEntries(others), extendEnv: false, reject: false, timeout: PATIENCE_MS });
  const { failed, stdout } = await gh`gh auth token --hostname ${host}`;
  return failed || !stdout ? undefined : { value: stdout.trim(), source: "`gh auth token`" };
}

async function isStandIn(apiUrl: string): Promise<boolean> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(`${apiUrl}/_local/stats`, { signal, redirect: "manual" }).catch(() => {
    throw new UserError(`Nothing answers at ${apiUrl}. Each start of \`questline local\` has a new address to clone.`);
  });
  await response.body?.cancel();
  return response.ok;
}

function client(apiUrl: string, token: Token | undefined): Octokit {
  if (token && !/^[!-~]+$/.test(token.value)) {
    throw new UserError(`The token from ${token.source} has a space or a character that no token has. Set it again.`);
  }
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  const octokit = new Octokit({ baseUrl: apiUrl, auth: token?.value, userAgent: "questline", log });
  octokit.hook.before("request", (options) => {
    options.headers["x-github-api-version"] = "2022-11-28";
    options.request = { signal: AbortSignal.timeout(PATIENCE_MS), ...options.request };
  });
  octokit.hook.error("request", (error) => {
    const status = statusOf(error);
    const reason = reasonOf(error);
    if (status === 401) {
      const refused = token ? `refused the token from ${token.source}` : "needs a token";
      throw new UserError(`${apiUrl} ${refused} (${reason}). ${tokenAdvice(apiUrl)}`);
    }
    if (status === 429 || (status === 403 && /rate limit/i.test(reason))) {
      throw new UserError(`GitHub's rate limit is used up. ${token ? "Try again later." : tokenAdvice(apiUrl)}`);
    }
    // Octokit gives a broken connection the status 500 too.
    if (status !== undefined && status >= 500) {
      throw new UserError(`${apiUrl} is not answering (${reason}). Check the address and the network, and try again.`);
    }
    throw error;
  });
  return octokit;
}
