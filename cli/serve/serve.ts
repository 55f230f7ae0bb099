import { setFlagsFromString } from "node:v8";
import { type HubOptions, type RunningHub, startHub } from "../../app/hub.ts";
import { signalled } from "../signals.ts";
import { UserError } from "../user-error.ts";
import { createLog } from "./log.ts";
import { register } from "./register.ts";
import { hubIn, namesApp, readEnv, serverIn } from "./settings.ts";

/** Docker kills a container ten seconds after it has asked it to stop. */
const GRACE_MS = 8_000;

export async function serve(flags: { port?: string; host?: string }): Promise<void> {
  const given = { PORT: flags.port, HOST: flags.host };
  const stopped = signalled();
  if (!namesApp(readEnv(given))) {
    const server = serverIn(readEnv(given));
    const port = await register(server, stopped).catch(explaining({ host: server.HOST, port: server.PORT }));
    if (port === undefined) return;
    given.PORT = String(port);
  }

  // On a machine with memory to spare, V8 would let garbage grow to several times what the hub holds.
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
  const options = hubIn(readEnv(given));
  const log = createLog(options);
  // Node's own report would go past the search for secrets.
  process.on("uncaughtException", (error) => {
    log.fatal({ stack: error instanceof Error ? error.stack : String(error) }, "The hub has crashed. Start it again.");
    process.exit(1);
  });
  const hub: RunningHub = await startHub({ ...options, log }).catch(explaining(options));
  log.info({ host: options.host, port: hub.port }, `The hub is listening. The App's webhook URL is ${hub.webhookUrl}`);
  await stopped;
  log.info("Stopping. A second signal stops at once.");
  await hub.close(GRACE_MS);
  log.info("Stopped.");
}

function explaining({ host, port }: Pick<HubOptions, "host" | "port">): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (!error.syscall) throw error;
    throw new UserError(`Cannot listen on ${host}:${port} (${error.code}). Choose another --host or --port.`);
  };
}
