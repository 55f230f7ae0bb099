import { type DestinationStream, type Logger, pino } from "pino";
import type { HubOptions } from "../../app/hub.ts";

/** GitHub's tokens, JWTs (the App's, OIDC tokens and tickets) and private keys. */
const CREDENTIALS =
  /\b(?:gh[pousr]_|github_pat_)[\w.-]{16,}|(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+|-----BEGIN [A-Z ]*PRIVATE KEY-----[^"]*/g;
const HIDDEN = "[redacted]";

/** One JSON object a line. A library's error can quote anything, so each finished line is searched for secrets. */
export function createLog(
  { logLevel, webhookSecret, clientSecret }: Pick<HubOptions, "logLevel" | "webhookSecret" | "clientSecret">,
  destination: DestinationStream = process.stdout,
): Logger {
  const own = [webhookSecret, clientSecret ?? []].flat();
  const hide = (text: string): string =>
    own.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text.replace(CREDENTIALS, HIDDEN));
  // Value by value, so that a secret that looks like JSON's own syntax cannot break the line.
  const streamWrite = (line: string): string =>
    `${JSON.stringify(JSON.parse(line), (_key, value: unknown) => (typeof value === "string" ? hide(value) : value))}\n`;
  const formatters = { level: (level: string): object => ({ level }) };
  const timestamp = pino.stdTimeFunctions.isoTime;
  return pino({ level: logLevel ?? "info", base: null, timestamp, formatters, hooks: { streamWrite } }, destination);
}
