import { lookup } from "node:dns/promises";
import { once } from "node:events";
import {
  createServer,
  request as httpRequest,
  STATUS_CODES,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from "node:http";
import { connect, isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { hostOf, isPublicAddress, isRunnerAddress, type Allowlist } from "./allowlist.ts";
import { endToEnd, forward, refuse } from "./forward.ts";

export interface AllowlistProxyOptions {
  allows: Allowlist;
  /** More hosts, which are reached only at public addresses. */
  allowsIfPublic?: Allowlist;
  onBlocked: (host: string) => void;
  /** An allowed host to which no connection could be made. */
  onUnreachable?: (host: string, code: string) => void;
  resolve?: (host: string) => Promise<string[]>;
}

type Opened = { socket: Socket } | { status: number; message: string };

/** An HTTP proxy, CONNECT included, that reaches only the allowlist. */
export function createAllowlistProxy(options: AllowlistProxyOptions): Server {
  const { allows, allowsIfPublic, onBlocked, onUnreachable, resolve = resolveHost } = options;

  function block(url: URL, port: number, why: string): Opened {
    const name = nameOf(url, port);
    onBlocked(name);
    return { status: 403, message: `Questline's sandbox blocked ${name}: ${why}.` };
  }

  async function open(url: URL | null): Promise<Opened> {
    if (url?.protocol !== "http:") return { status: 400, message: "This proxy takes CONNECT and absolute http: URLs." };
    const host = hostOf(url);
    const port = Number(url.port || 80);
    const isListed = allows(host, port);
    // Checked before the look-up, which would itself carry data out.
    if (!isListed && !allowsIfPublic?.(host, port)) return block(url, port, "it is not among the allowed hosts");
    try {
      const addresses = (isIP(host) ? [host] : await resolve(host))
        .filter((address) =>
          isListed
            ? host === "localhost" || allows(address, port) || !isRunnerAddress(address)
            : isPublicAddress(address),
        )
        .map((address) => ({ address, family: isIP(address) }));
      if (addresses.length === 0)
        return block(url, port, isListed ? "it leads to the runner itself" : "it has no public address");
      // Connects to the addresses that were checked, so a second look-up cannot give others.
      const socket = connect({
        host,
        port,
        noDelay: true,
        autoSelectFamily: true,
        lookup: (_host, _options, done) => process.nextTick(done, null, addresses),
      });
      await once(socket, "connect");
      return { socket };
    } catch (error) {
      const { code = "no answer" } = error as NodeJS.ErrnoException;
      onUnreachable?.(nameOf(url, port), code);
      return { status: 502, message: `Questline could not reach ${host} (${code}).` };
    }
  }

  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(request.url ?? "");
    const opened = await open(url);
    if (!("socket" in opened)) return refuse(response, opened.status, opened.message);
    if (!url || response.destroyed) return void opened.socket.destroy();
    const headers = { ...endToEnd(request.headers), host: url.host };
    const sending = { method: request.method, headers, createConnection: () => opened.socket };
    forward(request, response, httpRequest(url, sending));
  }

  async function tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on("error", () => {});
    const opened = await open(URL.parse(`http://${request.url}`));
    if (!("socket" in opened)) {
      client
        .resume()
        .end(
          `HTTP/1.1 ${opened.status} ${STATUS_CODES[opened.status]}\r\nconnection: close\r\n\r\n${opened.message}\n`,
        );
      return;
    }
    const { socket } = opened;
    if (client.destroyed) return void socket.destroy();
    socket.on("error", () => client.destroy());
    client.on("close", () => socket.destroy());
    client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    socket.write(head);
    client.pipe(socket).pipe(client);
  }

  const server = createServer((request, response) => void relay(request, response).catch(() => response.destroy()));
  return server.on(
    "connect",
    (request, client, head) => void tunnel(request, client, head).catch(() => client.destroy()),
  );
}

/** As an entry of the allowlist. */
function nameOf({ hostname }: URL, port: number): string {
  return port === 80 || port === 443 ? hostname : `${hostname}:${port}`;
}

async function resolveHost(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}
