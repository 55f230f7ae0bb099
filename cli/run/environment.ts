// What a local run's jobs get from the user's environment.
import { homedir } from "node:os";
import { join } from "node:path";
import { allowedEnvironment, runnerNetworkEnvironment } from "../../action/sandbox/environment.ts";
import { adapterFor, KEY_NAMES, SECRET_NAMES } from "../../agents/adapters/index.ts";
import { workflowSecrets } from "../../agents/workflow-secrets.ts";
import { secretValue } from "../local.ts";
import { UserError } from "../user-error.ts";
import type { LocalTeam } from "./team.ts";

export const KEY_ADVICE = `Agents run in a sandbox with a fresh home, so a login to an agent CLI does not reach them, and Questline never reads one.
Export one of these, and run this again:
  CLAUDE_CODE_OAUTH_TOKEN  a Claude subscription; \`claude setup-token\` prints it
  ANTHROPIC_API_KEY        Claude Code or OpenCode
  OPENAI_API_KEY           Codex or OpenCode; a ChatGPT login cannot be used
  GEMINI_API_KEY           Gemini CLI or OpenCode; a Google login cannot be used`;

/** A repository's files can name any variable, so only model keys pass unasked, and only to their own providers. */
export function secretsFor({ team, ownProviders }: LocalTeam, asked: string[]): Record<string, string> {
  const { config, agents } = team;
  const names = [...SECRET_NAMES.filter((name) => process.env[name]?.trim()), ...asked];
  for (const [name, { secret = "", url }] of Object.entries(config.providers)) {
    if (!ownProviders.includes(name)) {
      if (process.env[secret]) names.push(secret);
    } else if (names.includes(secret) && !asked.includes(secret)) {
      throw new UserError(
        `This repository's provider ${name} would be sent your ${secret}, at ${JSON.stringify(url)}. Pass --secret ${secret} to allow that, or unset the variable.`,
      );
    }
  }
  const needsNoKey =
    Object.keys(config.providers).length > 0 ||
    agents.some(({ targets }) => targets.some((target) => adapterFor(target)?.generic));
  if (!needsNoKey && !KEY_NAMES.some((name) => names.includes(name)))
    throw new UserError(`No model key is set. ${KEY_ADVICE}`);
  return Object.fromEntries(names.map((name) => [name, secretValue(name)]));
}

export function withheld({ team }: LocalTeam, secrets: Record<string, string>): string[] {
  return workflowSecrets(team.config, team.agents).filter((name) => !SECRET_NAMES.includes(name) && !(name in secrets));
}

/** As on a self-hosted runner: the sandbox hides this HOME, and finds toolchains from it. */
export function runnerEnvironment(): Record<string, string> {
  const { env } = process;
  const { TERM: _term, USER: _user, LOGNAME: _login, ...tools } = allowedEnvironment(env);
  const direct = [env.no_proxy ?? env.NO_PROXY, "127.0.0.1", "localhost"].filter(Boolean).join(",");
  const registry = env.npm_config_registry ?? env.NPM_CONFIG_REGISTRY;
  return {
    ...tools,
    ...runnerNetworkEnvironment(env),
    ...(registry && { npm_config_registry: registry }),
    no_proxy: direct,
    NO_PROXY: direct,
    HOME: homedir(),
    // An agent CLI is installed once, not for each run.
    RUNNER_TOOL_CACHE: env.RUNNER_TOOL_CACHE || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "questline"),
  };
}
