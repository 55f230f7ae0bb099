// `questline board --web`: the hub's pages, on loopback, for one person.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { keyedDoor } from "../../app/board/door.ts";
import { boardRoutes } from "../../app/board/routes.ts";
import { signalled } from "../signals.ts";
import { UserError } from "../user-error.ts";
import type { Source } from "./source.ts";

export async function serveBoard({ name, viewer, shelf, read }: Source, port: number): Promise<void> {
  await read();
  const stopped = signalled();
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening").catch(({ code }: NodeJS.ErrnoException) => {
    throw new UserError(`Cannot listen on port ${port} (${code}). Choose another --port, or leave it out.`);
  });
  const { origin, host } = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const door = keyedDoor(origin, viewer);
  const app = boardRoutes({ door, shelf, onFault: (error) => console.error(error) });
  const answer = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  server.on("request", (request, response) => {
    // A site can point its own name at this machine, and so make its pages of the same origin as these.
    if (request.headers.host === host) void answer(request, response);
    else response.writeHead(421, { "content-type": "text/plain" }).end("Open the link from your terminal.\n");
  });
  console.log(
    `The board of ${name} is at\n\n  ${door.link}\n\nThe link acts in your name, so keep it to yourself. Ctrl-C stops.`,
  );
  await stopped;
  server.close().closeAllConnections();
}
