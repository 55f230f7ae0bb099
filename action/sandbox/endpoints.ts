import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import type { AddressInfo, Server, Socket } from "node:net";
import { join } from "node:path";
import type { Endpoint } from "./types.ts";

/** Just above the ports that Linux hands out, and far from those that test servers ask for. */
const FIRST_PORT = 61_100;
/** A suite's workers each hold a pool of connections to its database. */
const MAX_CONNECTIONS = 2_048;

export interface Endpoints {
  /** A bridged server can have a port of its choice. */
  listen(server: Server, port?: number): Promise<Endpoint>;
  close(): Promise<void>;
}

/** The worker's servers: on Unix sockets in `dir` when they are to be bridged, or else on loopback. */
export function openEndpoints(dir: string, bridged: boolean): Endpoints {
  // A socket's path may have only 107 bytes, so it is named through its open directory.
  const dirFd = openSync(dir, "r");
  const open = new Set<Endpoint>();
  let count = 0;

  async function listen(server: Server, port?: number): Promise<Endpoint> {
    const connections = new Set<Socket>();
    server.maxConnections = MAX_CONNECTIONS;
    server.on("connection", (connection) => {
      connections.add(connection);
      connection.on("close", () => connections.delete(connection));
    });
    const number = count++;
    const name = `${number}.sock`;
    await once(bridged ? server.listen(`/proc/self/fd/${dirFd}/${name}`) : server.listen(0, "127.0.0.1"), "listening");
    const endpoint: Endpoint = {
      port: bridged ? (port ?? FIRST_PORT + (number % (65_536 - FIRST_PORT))) : (server.address() as AddressInfo).port,
      socket: bridged ? join(dir, name) : undefined,
      async close() {
        if (!open.delete(endpoint)) return;
        const closed = once(server.close(), "close");
        // Unlike closeAllConnections, this ends tunnels too.
        for (const connection of connections) connection.destroy();
        await closed;
      },
    };
    open.add(endpoint);
    return endpoint;
  }

  return {
    listen,
    async close() {
      await Promise.all([...open].map((endpoint) => endpoint.close()));
      closeSync(dirFd);
    },
  };
}
