// Which repository a command is about, and where its API is.
import { execa } from "execa";
import { GITHUB_API } from "../app/github/hosts.ts";
import { UserError } from "./user-error.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1])$/;

export interface Place {
  at: { owner: string; repo: string };
  apiUrl: string;
}

export function isLoopback(url: string): boolean {
  return LOOPBACK.test(new URL(url).hostname);
}

export async function findRepository(dir: string, given: string | undefined, env: NodeJS.ProcessEnv): Promise<Place> {
  const origin = await readOrigin(dir);
  const at = given === undefined ? origin?.at : nameIn(given.trim());
  if (!at) {
    throw new UserError(
      given === undefined
        ? `${dir} has no remote \`origin\` that names a repository on GitHub. Run this in a clone, or pass --repo owner/name.`
        : `--repo ${given}: give the repository as owner/name.`,
    );
  }
  return { at, apiUrl: namedApi(env) ?? origin?.apiUrl ?? GITHUB_API };
}

export function namedApi(env: NodeJS.ProcessEnv): string | undefined {
  const value = env.GITHUB_API_URL?.trim();
  if (!value) return undefined;
  const url = URL.parse(value);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UserError(
      "GITHUB_API_URL must be an address such as https://github.example.com/api/v3. Fix or unset it.",
    );
  }
  return (url.origin + url.pathname).replace(/\/+$/, "");
}

function nameIn(path: string): Place["at"] | undefined {
  const [, owner, repo] = /^\/?(\w[\w-]*)\/((?!\.\.?\/?$)[\w.-]+?)(?:\.git)?\/?$/.exec(path) ?? [];
  return owner && repo ? { owner, repo } : undefined;
}

async function readOrigin(dir: string): Promise<Place | undefined> {
  const { failed, stdout } = await execa("git", ["-C", dir, "remote", "get-url", "origin"], { reject: false });
  if (failed) return undefined;
  // git's short form for ssh is `[user@]host:path`.
  const url = URL.parse(stdout.includes("://") ? stdout : stdout.replace(/^([^/:]+):\/?/, "ssh://$1/"));
  const at = url?.hostname ? nameIn(url.pathname) : undefined;
  if (!url || !at) return undefined;
  const isWeb = /^https?:$/.test(url.protocol);
  return { at, apiUrl: apiOf(isWeb ? url : new URL(`https://${await sshHost(url.hostname)}`)) };
}

/** People with two accounts reach GitHub under an alias from their ssh config. `-G` reads that, and connects to nothing. */
async function sshHost(name: string): Promise<string> {
  const { stdout } = await execa("ssh", ["-G", "--", name], { reject: false, stdin: "ignore", timeout: 5000 });
  return /^hostname ([\w.-]+)$/m.exec(stdout ?? "")?.[1] ?? name;
}

function apiOf({ hostname, origin }: URL): string {
  if (/^(www\.|ssh\.)?github\.com$/.test(hostname)) return GITHUB_API;
  if (hostname.endsWith(".ghe.com")) return `https://api.${hostname}`;
  // `questline local` serves git and the API at one address.
  return isLoopback(origin) ? origin : `${origin}/api/v3`;
}
