// The first program of every run. It forwards loopback ports to the worker's Unix sockets, starts the real program and
// reports how that ended. It runs inside the sandbox, so it imports nothing but Node and holds nothing secret.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, Socket } from "node:net";
import type { BridgeOrder, BridgeReport } from "./types.ts";

// An agent that stops its dev server with `pkill node` must not stop its own run.
process.title = "questline-bridge";

const worker = new Socket({ fd: 3 });
worker.on("error", () => {});
// The channel closes when the worker dies. Without bubblewrap, nothing else would stop the process group.
worker.on("close", () => process.kill(0, "SIGKILL"));

let received = "";
worker.setEncoding("utf8").on("data", (chunk: string) => {
  received += chunk;
  if (received.endsWith("\n")) start(JSON.parse(received) as BridgeOrder).catch(reportStartError);
});

async function start({ argv: [program = "", ...args], env, forwards }: BridgeOrder): Promise<void> {
  await Promise.all(forwards.map(({ port, socket }) => forward(port, socket)));
  const [exitCode, signal] = await once(spawn(program, args, { env, stdio: "inherit" }), "exit");
  report({ exitCode, signal });
}

async function forward(port: number, socket: string): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (inside) => {
    const outside = connect({ path: socket, allowHalfOpen: true });
    inside.on("error", () => outside.destroy());
    outside.on("error", () => inside.destroy());
    inside.pipe(outside).pipe(inside);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
}

function reportStartError(error: NodeJS.ErrnoException): void {
  const cause = { ENOENT: "was not found", EACCES: "is not executable" }[error.code ?? ""];
  report({ exitCode: null, signal: null, startError: cause ? `The program ${error.path} ${cause}.` : error.message });
}

function report(outcome: BridgeReport): void {
  worker.write(`${JSON.stringify(outcome)}\n`, () => process.exit());
}
