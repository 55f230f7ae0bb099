// The whole product on loopback: the GitHub stand-in with its runners, a repository with Questline installed, and a hub.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Octokit } from "@octokit/rest";
import { CALLBACK_PATH } from "../app/board/paths.ts";
import { type HubOptions, type RunningHub, startHub } from "../app/hub.ts";
import { OWN_WORKFLOWS } from "../core/names.ts";
import { type RepositoryOptions, startGitHub } from "../local/index.ts";
import { APP_SECRETS, installationFiles, type Mode, rulesets } from "./installation.ts";
import { readManifest } from "./manifest.ts";

export const REPOSITORY = { owner: "acme", repo: "app" };
/** A machine's own way out to the network, which its runners need as much as its owner does. */
const MACHINE_SETTINGS = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"];

type GitHub = Awaited<ReturnType<typeof startGitHub>>;
type GitHubOptions = Parameters<typeof startGitHub>[0];

export interface RehearsalOptions extends Pick<GitHubOptions, "latencyMs" | "observe" | "runnerEnv"> {
  mode?: Mode;
  /** For `actions` mode: the hub's job acts as the App. */
  withApp?: boolean;
  /** For `actions` mode, whose workflow names it. */
  label?: string;
  runCi?: boolean;
  from?: { dir: string; ref: string };
  defaultBranch?: string;
  files?: RepositoryOptions["files"];
  /** For the App, over those of its manifest. */
  permissions?: GitHubOptions["app"]["permissions"];
  /** Committed in place of the workflow's Action, by path. */
  action?: Record<string, string | Buffer>;
  secrets?: Record<string, string>;
  visibility?: RepositoryOptions["visibility"];
  /** The owner's other repositories. All but `.github` get Questline too. */
  others?: RepositoryOptions[];
  hub?: Pick<HubOptions, "timing" | "logLevel" | "log">;
}

export interface Rehearsal {
  github: GitHub;
  repository: Awaited<ReturnType<GitHub["createRepository"]>>;
  hub: RunningHub;
  /** What started the hub, and can start another. */
  hubOptions: HubOptions;
  close(): Promise<void>;
}

export async function startRehearsal(options: RehearsalOptions): Promise<Rehearsal> {
  const undo: (() => Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    return { ...(await assemble(options, undo)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function assemble(options: RehearsalOptions, undo: (() => Promise<void>)[]): Promise<Omit<Rehearsal, "close">> {
  const { from, defaultBranch, secrets, latencyMs, observe, runCi = false, mode = "app", withApp, label } = options;
  const dir = await mkdtemp(join(tmpdir(), "questline-"));
  undo.push(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));

  const manifest = readManifest();
  const permissions = { ...manifest.default_permissions, ...options.permissions };
  const app = { slug: "questline", permissions, events: manifest.default_events };
  const machine = Object.fromEntries(
    MACHINE_SETTINGS.flatMap((name) => (process.env[name] ? [[name, process.env[name]] as const] : [])),
  );
  const github = await startGitHub({
    dir,
    app,
    latencyMs,
    observe,
    runCi: runCi || (mode === "actions" && ((path) => OWN_WORKFLOWS.includes(path))),
    runnerEnv: { ...machine, ...options.runnerEnv },
  });
  undo.push(() => github.close());

  const { id: appId, privateKey, webhookSecret } = github.app;
  const hubOptions = {
    appId,
    privateKey,
    webhookSecret,
    clientId: github.signIn.clientId,
    clientSecret: github.signIn.clientSecret,
    apiUrl: github.apiUrl,
    host: "127.0.0.1",
    port: 0,
    ...options.hub,
  };
  const hub = mode === "app" ? await startHub(hubOptions) : scheduleOf(github);
  undo.push(() => hub.close());

  // The stand-in's runners are this machine, with the toolchains and services that it has.
  const workflow = { mode, withApp, label, hubUrl: hub.url, secrets: Object.keys(secrets ?? {}) };
  const [id = "", key = ""] = APP_SECRETS;
  const stored = { ...secrets, ...(withApp && { [id]: String(appId), [key]: privateKey }) };
  const installed = await installationFiles(workflow, options.action);
  const admin = new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.admin });
  const install = async (given: RepositoryOptions): Promise<Rehearsal["repository"]> => {
    if (given.fullName.endsWith("/.github")) return await github.createRepository(given);
    const made = await github.createRepository({ secrets: stored, ...given, files: { ...installed, ...given.files } });
    for (const data of rulesets(mode === "app" || withApp ? appId : undefined))
      await admin.request(`POST /repos/${given.fullName}/rulesets`, { data });
    return made;
  };
  const fullName = `${REPOSITORY.owner}/${REPOSITORY.repo}`;
  const repository = await install({
    fullName,
    from,
    defaultBranch,
    files: options.files,
    visibility: options.visibility,
  });
  for (const other of options.others ?? []) await install(other);
  if (mode === "app") {
    github.setWebhookUrl(hub.webhookUrl);
    github.signIn.callbackUrl = hub.url + CALLBACK_PATH;
    await hub.sweep();
  }
  return { github, repository, hub, hubOptions: { ...hubOptions, port: hub.port } };
}

/** In `actions` mode there is no server, and a sweep is what the clock starts. */
function scheduleOf(github: GitHub): RunningHub {
  const sweep = async (): Promise<void> => await github.runSchedules?.();
  return { url: "", webhookUrl: "", port: 0, sweep, isBusy: () => false, close: () => Promise.resolve() };
}
