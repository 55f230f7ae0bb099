// `actions` mode. Only this folder may use the hub's code, and it is loaded only in that mode.
import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { setSecret } from "@actions/core";
import { getPrivateKey } from "@probot/get-private-key";
import { pino } from "pino";
import { runHub } from "../../app/job/hub-job.ts";
import type { Setting } from "../../app/job/reach.ts";
import type { WorkerHub } from "../job.ts";
import { Log } from "../log.ts";
import { Redactor } from "../redactor.ts";
import { createJournalHub } from "./journal-hub.ts";

const { env } = process;

export function journalHub(token: string): WorkerHub {
  // A cancelled job still has a checkpoint to make.
  return createJournalHub(settingOf(token, new AbortController().signal), env);
}

export async function actAsHub(token: string, signal: AbortSignal): Promise<void> {
  const payload = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH ?? "", "utf8")) as object;
  await runHub({ ...settingOf(token, signal), app: appOf() }, { name: env.GITHUB_EVENT_NAME ?? "", payload });
}

function settingOf(token: string, signal: AbortSignal): Setting {
  const log = new Log((text) => process.stdout.write(text), new Redactor(env, token));
  return {
    apiUrl: env.GITHUB_API_URL ?? "",
    repository: env.GITHUB_REPOSITORY ?? "",
    repositoryId: Number(env.GITHUB_REPOSITORY_ID),
    run: Number(env.GITHUB_RUN_ID),
    token,
    mask: setSecret,
    log: pino({ base: null, timestamp: false }, { write: (line) => log.say(readable(line)) }),
    signal,
  };
}

/** People read a job's log, where a server's is for programs. */
function readable(line: string): string {
  const { msg, number, error, call } = JSON.parse(line) as Record<string, string | undefined>;
  return `${number ? `#${number}: ` : ""}${[msg, call, error].filter(Boolean).join(": ")}`;
}

/** A workflow that names the App's secrets must not quietly go on without them: its gate would not count. */
function appOf(): Setting["app"] {
  const [id, key] = [env.QUESTLINE_APP_ID, env.QUESTLINE_APP_PRIVATE_KEY];
  if (id === undefined && key === undefined) return undefined;
  const where = "in the repository's `questline` environment";
  if (!/^\d+$/.test(id?.trim() ?? "")) throw new Error(`Set the secret QUESTLINE_APP_ID, ${where}, to the App's id.`);
  try {
    const pem = createPrivateKey(getPrivateKey({ env: { PRIVATE_KEY: key?.trim() } }) ?? "");
    return { id: Number(id), privateKey: pem.export({ type: "pkcs8", format: "pem" }).toString() };
  } catch {
    throw new Error(`Set the secret QUESTLINE_APP_PRIVATE_KEY, ${where}, to the whole of the App's .pem file.`);
  }
}
