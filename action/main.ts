import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { getIDToken, getInput, setFailed, setSecret } from "@actions/core";
import { createHttpHub } from "./http-hub.ts";
import { messageOf } from "./outcome.ts";
import { runWorker } from "./worker.ts";

/** The runner allows 7.5 s between its first signal and its second. */
const SHUTDOWN_MS = 7_000;

// Under a flood of output V8 would otherwise let some 80 MiB of garbage gather. An Action cannot pass flags to Node.
setFlagsFromString("--optimize-for-size");
// These two compile in the background. On so tight a heap one may ask for a collection just as the process exits, and
// then Node waits for it for ever: https://github.com/nodejs/node/issues/54918
setFlagsFromString("--no-sparkplug");
setFlagsFromString("--no-maglev");

const sibling = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => {
    interruption.abort(new Error(`The job was stopped by ${signal}.`));
    setTimeout(() => process.exit(1), SHUTDOWN_MS);
  });
}

try {
  const token = getInput("token", { required: true });
  if (getInput("job") === "hub") await (await serverless()).actAsHub(token, interruption.signal);
  else await work(token);
} catch (error) {
  setFailed(messageOf(error));
}
// Nothing that is still in flight matters now, and the runner empties RUNNER_TEMP itself.
process.stdout.write("", () => process.exit());

async function work(token: string): Promise<void> {
  const { env } = process;
  const url = getInput("hub").replace(/\/+$/, "");
  await runWorker({
    hub: url
      ? createHttpHub({ url, idToken: () => identify(url), mask: setSecret, leave })
      : (await serverless()).journalHub(token),
    attempt: getInput("attempt", { required: true }),
    cloneUrl: `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}.git`,
    token,
    dir: env.RUNNER_TEMP || tmpdir(),
    env,
    scripts: { bridge: sibling("bridge.cjs"), tool: sibling("questline-tool.cjs") },
    write: (text) => process.stdout.write(text),
    mask: setSecret,
    signal: interruption.signal,
  });
}

function serverless(): Promise<typeof import("./serverless/index.ts")> {
  return import("./serverless/index.ts");
}

async function leave(name: string, data: Uint8Array, scratch: string): Promise<void> {
  await (await import("./artifact.ts")).upload(name, data, scratch);
}

function identify(audience: string): Promise<string> {
  if (process.env.ACTIONS_ID_TOKEN_REQUEST_URL) return getIDToken(audience);
  throw new Error("The job cannot prove who it is to the hub. Add `id-token: write` to the workflow's permissions.");
}
