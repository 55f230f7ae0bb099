// Settles the options of `init`: what is not given stays as it was.
import type { Mode } from "../installation.ts";
import { isLoopback } from "../remote.ts";
import { UserError } from "../user-error.ts";
import type { Choices, Installed } from "./installed.ts";

export interface InitOptions {
  mode?: Mode;
  hub?: string;
  /** False goes back to the repository's own copy. */
  uses?: string | false;
  /** False goes back to GITHUB_TOKEN alone. */
  appId?: string | false;
  org?: boolean;
  yes?: boolean;
  requireGate?: boolean;
  dryRun?: boolean;
}

export type Settled = Choices & { appId?: number };

export function settle(options: InitOptions, { choices, lock }: Installed): Settled {
  const mode = options.mode ?? (options.hub === undefined ? choices?.mode : "app") ?? "actions";
  // An App that was registered for one mode need not be the other's.
  const kept = choices?.mode === mode ? { ...choices, appId: lock?.app_id } : undefined;
  const uses = options.uses === false ? undefined : options.uses === undefined ? choices?.uses : pinned(options.uses);
  const appId = options.appId === false ? undefined : options.appId === undefined ? kept?.appId : idOf(options.appId);
  if (mode === "actions") {
    if (options.hub !== undefined) throw new UserError("`actions` mode has no server. Leave out --hub, or --mode.");
    return { mode, uses, appId, withApp: options.appId === undefined ? kept?.withApp : appId !== undefined };
  }
  const hubUrl = options.hub === undefined ? kept?.hubUrl : addressOf(options.hub);
  if (hubUrl) return { mode, uses, appId, hubUrl };
  throw new UserError(
    "`app` mode needs your hub's address, as in --hub https://questline.example.com. --mode actions needs no server.",
  );
}

function addressOf(typed: string): string {
  const address = typed.trim().replace(/\/+$/, "");
  const url = /^https?:\/\/[^\s?#@${}]+$/i.test(address) ? URL.parse(address) : null;
  if (!url) {
    throw new UserError("--hub must be an address with no password or query, such as https://questline.example.com.");
  }
  if (url.protocol === "https:" || isLoopback(address)) return address;
  throw new UserError("--hub must start with https://, since each job sends it your code and proves who it is.");
}

function pinned(typed: string): string {
  const [, action, commit] = /^(\w[\w.-]*(?:\/[\w.-]+)+)@([\da-f]{40})$/i.exec(typed.trim()) ?? [];
  if (commit) return `${action}@${commit.toLowerCase()}`;
  throw new UserError(
    "--uses must be owner/repo@ and a commit's 40 digits, since a tag can be moved. `git ls-remote URL TAG` prints them.",
  );
}

function idOf(typed: string): number {
  if (/^[1-9]\d{0,14}$/.test(typed.trim())) return Number(typed);
  throw new UserError("--app-id must be the number that the App's settings page shows as App ID, not its client ID.");
}
