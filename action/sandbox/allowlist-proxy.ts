import {
  createServer,
  request as httpRequest,
  STATUS_CODES,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { hostOf, portOf } from "./allowlist.ts";
import { createDial, type DialOptions, NoConnection } from "./dial.ts";
import { endToEnd, forward, refuse } from "./forward.ts";
import type { RegistryProxy } from "./registry-proxy.ts";

export interface AllowlistProxyOptions extends DialOptions {
  /** What answers in place of a private registry. */
  registryAt?: (host: string, port: number) => RegistryProxy | undefined;
}

const ESTABLISHED = "HTTP/1.1 200 Connection Established\r\n\r\n";

/** An HTTP proxy, CONNECT included, that reaches only the allowlist. */
export function createAllowlistProxy(options: AllowlistProxyOptions): Server {
  const dial = createDial(options);

  async function open(url: URL | null): Promise<Socket | RegistryProxy | NoConnection> {
    if (url?.protocol !== "http:") return new NoConnection(400, "This proxy takes CONNECT and absolute http: URLs.");
    const place = [hostOf(url), portOf(url)] as const;
    return (
      options.registryAt?.(...place) ??
      dial(...place).catch((error: unknown) => (error instanceof NoConnection ? error : Promise.reject(error)))
    );
  }

  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(request.url ?? "");
    const opened = await open(url);
    if (opened instanceof NoConnection) return refuse(response, opened.status, opened.message);
    if ("accept" in opened) return opened.relay(request, response);
    if (!url || response.destroyed) return void opened.destroy();
    const headers = { ...endToEnd(request.headers), host: url.host };
    const sending = { method: request.method, headers, createConnection: () => opened };
    forward(request, response, httpRequest(url, sending));
  }

  async function tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on("error", () => {});
    const opened = await open(URL.parse(`http://${request.url}`));
    if (opened instanceof NoConnection) {
      client
        .resume()
        .end(
          `HTTP/1.1 ${opened.status} ${STATUS_CODES[opened.status]}\r\nconnection: close\r\n\r\n${opened.message}\n`,
        );
      return;
    }
    if ("accept" in opened) {
      client.write(ESTABLISHED);
      client.unshift(head);
      return opened.accept(client);
    }
    if (client.destroyed) return void opened.destroy();
    opened.on("error", () => client.destroy());
    client.on("close", () => opened.destroy());
    client.write(ESTABLISHED);
    opened.write(head);
    client.pipe(opened).pipe(client);
  }

  const server = createServer((request, response) => void relay(request, response).catch(() => response.destroy()));
  return server.on(
    "connect",
    (request, client, head) => void tunnel(request, client, head).catch(() => client.destroy()),
  );
}
