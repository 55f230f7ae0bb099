// The hub's settings, from the environment and .env.
import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { getPrivateKey } from "@probot/get-private-key";
import * as z from "zod";
import { GITHUB_API } from "../../app/github/hosts.ts";
import type { HubOptions } from "../../app/hub.ts";
import { UserError } from "../user-error.ts";

export const ENV_FILE = ".env";
export type Env = Record<string, string>;

const address = (error: string): z.ZodType<string> =>
  z.url({ protocol: /^https?$/, error }).overwrite((url) => url.replace(/\/+$/, ""));
const APP_ID = "set it to the number that the App's settings page shows as App ID";
const PORT = "must be a number from 0 to 65535";

export const HubAddress = address(
  "set it to this hub's public address, the same as the workflow's `hub` input, such as https://questline.example.com",
);

const Server = z.object({
  QUESTLINE_URL: HubAddress.optional(),
  GITHUB_API_URL: address("must be an address such as https://github.example.com/api/v3").default(GITHUB_API),
  OIDC_ISSUER: address("must be the `iss` of your enterprise's Actions tokens").optional(),
  HOST: z.string().default("127.0.0.1"),
  PORT: z.coerce.number({ error: PORT }).int(PORT).min(0, PORT).max(65_535, PORT).default(3000),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["debug", "info", "warn", "error"], "must be debug, info, warn or error"))
    .default("info"),
});
export type Server = z.infer<typeof Server>;

const App = z.object({
  APP_ID: z.coerce.number({ error: APP_ID }).int(APP_ID).positive(APP_ID),
  WEBHOOK_SECRET: z.string({ error: "set it to the webhook secret in the App's settings" }),
  GITHUB_CLIENT_ID: z.string().optional(),
  GITHUB_CLIENT_SECRET: z.string().optional(),
});
const Settings = App.extend({ ...Server.shape, QUESTLINE_URL: HubAddress });

export function readEnv(flags: Partial<Env>): Env {
  let file = {};
  try {
    if (existsSync(ENV_FILE)) file = parseEnv(new TextDecoder().decode(readFileSync(ENV_FILE)));
  } catch (error) {
    throw new UserError(`${ENV_FILE} cannot be read (${(error as Error).message}). Check who owns it.`);
  }
  const given = [file, process.env, flags].flatMap((layer) => Object.entries<string | undefined>(layer));
  return Object.fromEntries(given.flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()] as const] : [])));
}

/** With even one of an App's settings there is an App, and a second would be a mistake. */
export function namesApp(env: Env): boolean {
  return [...Object.keys(App.shape), "PRIVATE_KEY", "PRIVATE_KEY_PATH"].some((name) => env[name]);
}

export function serverIn(env: Env): Server {
  const { data, error } = Server.safeParse(env);
  if (!data) throw refusal(error);
  return data;
}

export function hubIn(env: Env): HubOptions {
  const { data, error } = Settings.safeParse(env);
  const key = readKey(env);
  if ("problem" in key) throw refusal(error, `PRIVATE_KEY_PATH or PRIVATE_KEY: ${key.problem}`);
  if (!data) throw refusal(error);
  return {
    appId: data.APP_ID,
    privateKey: key.pem,
    webhookSecret: data.WEBHOOK_SECRET,
    clientId: data.GITHUB_CLIENT_ID,
    clientSecret: data.GITHUB_CLIENT_SECRET,
    url: data.QUESTLINE_URL,
    apiUrl: data.GITHUB_API_URL,
    oidcIssuer: data.OIDC_ISSUER,
    host: data.HOST,
    port: data.PORT,
    logLevel: data.LOG_LEVEL,
  };
}

function refusal(error: z.ZodError | undefined, ...more: string[]): UserError {
  const problems = new Set([
    ...(error?.issues ?? []).map(({ path, message }) => `${path.join(".")}: ${message}`),
    ...more,
  ]);
  return new UserError(
    `The hub needs these settings, in the environment or in .env:\n${[...problems].map((line) => `  ${line}`).join("\n")}\nWith none of an App's settings it registers a new App. To try Questline with no App, run \`questline demo\`.`,
  );
}

function readKey(env: Env): { pem: string } | { problem: string } {
  const advice = "set one to the App's private key, a .pem file from its settings page";
  if (!env.PRIVATE_KEY && !env.PRIVATE_KEY_PATH) return { problem: advice };
  try {
    return {
      pem: createPrivateKey(getPrivateKey({ env }) ?? "")
        .export({ type: "pkcs8", format: "pem" })
        .toString(),
    };
  } catch {
    const source = env.PRIVATE_KEY ? "PRIVATE_KEY" : `the file ${env.PRIVATE_KEY_PATH}`;
    return { problem: `no private key can be read from ${source}; ${advice}` };
  }
}
