// The config's `registries`, with their tokens from the job's secrets.
import { validateHeaderValue } from "node:http";
import { secretNameProblem } from "../agents/access.ts";
import type { Config } from "../core/config.ts";
import { CONFIG_PATH } from "../core/names.ts";
import type { Job } from "./job.ts";
import { AssignmentFailed } from "./outcome.ts";
import { formsOf } from "./redactor.ts";
import type { Registry } from "./sandbox/index.ts";
import { missingSecrets } from "./secrets.ts";

/** An `.npmrc` that names a variable which is not set makes pnpm ignore the whole file, and Yarn stop. */
const PLACEHOLDER = "added-outside-the-sandbox";

/** `env` has a variable for each secret. Only without a sandbox, where no proxy stands between, is that its real value. */
export function registriesOf(
  { options, redactor }: Job,
  config: Config,
): { registries: Registry[]; env: Record<string, string> } {
  const env: Record<string, string> = {};
  const registries = Object.entries(config.registries).map(([name, { secret, user, header, paths, http }]) => {
    const problem = secretNameProblem(secret);
    if (problem) {
      const detail = `The registry ${name} cannot have the secret ${secret}: ${problem}. Name another in ${CONFIG_PATH}.`;
      throw new AssignmentFailed("no_secret", detail);
    }
    // A secret that was pasted often ends in a line break.
    const token = options.env[secret]?.trim();
    if (!token) throw missingSecrets(`The registry ${name}`, [secret]);
    const credential = user ? Buffer.from(`${user}:${token}`).toString("base64") : token;
    redactor.add(credential);
    const value = header ? token : `${user ? "Basic" : "Bearer"} ${credential}`;
    try {
      validateHeaderValue("authorization", value);
    } catch {
      const detail = `The secret ${secret} holds a character that no HTTP header may. Save it again, on one line.`;
      throw new AssignmentFailed("no_secret", detail);
    }
    env[secret] = config.sandbox ? PLACEHOLDER : token;
    const [host = "", port = http ? 80 : 443] = name.split(":");
    const forms = [...new Set([...formsOf(credential), ...formsOf(token)])];
    return { name, host, port: Number(port), secret, header: header ?? "authorization", value, forms, paths, http };
  });
  return { registries, env };
}
