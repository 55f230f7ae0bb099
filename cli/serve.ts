import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { getPrivateKey } from "@probot/get-private-key";
import * as z from "zod";
import { GITHUB_API } from "../app/github/hosts.ts";
import { startHub } from "../app/hub.ts";
import { signalled } from "./signals.ts";
import { UserError } from "./user-error.ts";

const address = (error: string): z.ZodType<string> =>
  z.url({ protocol: /^https?$/, error }).overwrite((url) => url.replace(/\/+$/, ""));
const APP_ID = "set it to the number that the App's settings page shows as App ID";
const PORT = "must be a number from 0 to 65535";

const Settings = z.object({
  APP_ID: z.coerce.number({ error: APP_ID }).int(APP_ID).positive(APP_ID),
  WEBHOOK_SECRET: z.string({ error: "set it to the webhook secret in the App's settings" }),
  QUESTLINE_URL: address(
    "set it to this hub's public address, the same as the workflow's `hub` input, such as https://questline.example.com",
  ),
  GITHUB_API_URL: address("must be an address such as https://github.example.com/api/v3").default(GITHUB_API),
  GITHUB_CLIENT_ID: z.string().optional(),
  GITHUB_CLIENT_SECRET: z.string().optional(),
  HOST: z.string().default("127.0.0.1"),
  PORT: z.coerce.number({ error: PORT }).int(PORT).min(0, PORT).max(65_535, PORT).default(3000),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["debug", "info", "warn", "error"], "must be debug, info, warn or error"))
    .default("info"),
});

export async function serve(flags: { port?: string; host?: string }): Promise<void> {
  const file = existsSync(".env") ? parseEnv(new TextDecoder().decode(readFileSync(".env"))) : {};
  const given = [file, process.env, { PORT: flags.port, HOST: flags.host }].flatMap((layer) => Object.entries(layer));
  const env = Object.fromEntries(
    given.flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()] as const] : [])),
  );
  const settings = Settings.safeParse(env);
  const key = readKey(env);
  const problems = (settings.error?.issues ?? []).map(({ path, message }) => `${path.join(".")}: ${message}`);
  if ("problem" in key) problems.push(`PRIVATE_KEY_PATH or PRIVATE_KEY: ${key.problem}`);
  if (!settings.success || "problem" in key) {
    throw new UserError(
      `The hub needs these settings, in the environment or in .env:\n${[...new Set(problems)].map((line) => `  ${line}`).join("\n")}\nTo try Questline with no App, run \`npm start\` in its checkout.`,
    );
  }

  const {
    APP_ID: appId,
    WEBHOOK_SECRET,
    QUESTLINE_URL,
    GITHUB_API_URL,
    HOST: host,
    PORT: port,
    LOG_LEVEL,
  } = settings.data;
  const stopped = signalled();
  const options = {
    appId,
    privateKey: key.pem,
    webhookSecret: WEBHOOK_SECRET,
    clientId: settings.data.GITHUB_CLIENT_ID,
    clientSecret: settings.data.GITHUB_CLIENT_SECRET,
    url: QUESTLINE_URL,
    apiUrl: GITHUB_API_URL,
  };
  const hub = await startHub({ ...options, host, port, logLevel: LOG_LEVEL }).catch((error: NodeJS.ErrnoException) => {
    throw error.syscall
      ? new UserError(`Cannot listen on ${host}:${port} (${error.code}). Choose another --host or --port.`)
      : error;
  });
  console.log(`The hub is listening on ${host}:${hub.port}. The App's webhook URL is ${hub.webhookUrl}`);
  await stopped;
  await hub.close();
}

function readKey(env: Record<string, string>): { pem: string } | { problem: string } {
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
