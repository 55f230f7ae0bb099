// Stands in for a private registry at its real address, and adds its token outside the sandbox.
import { once } from "node:events";
import {
  Agent,
  createServer,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request as httpRequest,
  type ServerResponse,
} from "node:http";
import { isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { connect as connectTls, TLSSocket } from "node:tls";
import { createGunzip } from "node:zlib";
import { hostOf, isLoopbackName, portOf } from "./allowlist.ts";
import type { Certificates } from "./certificates.ts";
import { type Dial, NoConnection } from "./dial.ts";
import { endToEnd, refuse } from "./forward.ts";
import { blank, blanking, isUnderPaths, objection, plainPath, requestHeaders } from "./registry-rules.ts";
import type { Registry } from "./types.ts";

const TLS_HANDSHAKE = 0x16;
const MAX_REDIRECTS = 5;
const DROPPED = /^(set-cookie|authorization|accept-ranges)$/;
const TRUST_ADVICE = "If it has an authority of its own, name that file in the job's NODE_EXTRA_CA_CERTS.";

export interface RegistryProxyOptions {
  registry: Registry;
  certificates: Certificates;
  /** Reaches the registry, and any public host that it redirects to. */
  dial: Dial;
  /** Whether the run can follow a redirect there by itself. */
  allows: (host: string, port: number) => boolean;
  /** What a person should hear of: a refused token or request, or a bad certificate. */
  onProblem: (problem: string) => void;
}

export interface RegistryProxy {
  /** Takes a connection that a program believes is to the registry, with or without TLS. */
  accept(socket: Duplex): void;
  /** Takes a request that was sent to a proxy as an `http:` URL. */
  relay(request: IncomingMessage, response: ServerResponse): void;
  close(): void;
}

export function createRegistryProxy(options: RegistryProxyOptions): RegistryProxy {
  const { registry, certificates, dial, allows, onProblem } = options;
  const forms = registry.forms.map((form) => Buffer.from(form));
  const agents = new Map<string, Agent>();

  async function connect(url: URL): Promise<Socket> {
    const host = hostOf(url);
    const socket = await dial(host, portOf(url));
    if (url.protocol === "http:") return socket;
    const servername = isIP(host) ? undefined : host;
    const secured = connectTls({ socket, host, servername, secureContext: certificates.client });
    await once(secured, "secureConnect").catch((error: NodeJS.ErrnoException) => {
      onProblem(`The runner has no trusted connection to ${url.host} (${error.code}). ${TRUST_ADVICE}`);
      throw error;
    });
    return secured;
  }

  /** An install makes thousands of requests, so connections are kept. */
  function agentFor(url: URL): Agent {
    const agent = agents.get(url.origin) ?? new Agent({ keepAlive: true, timeout: 4_000 });
    agents.set(url.origin, agent);
    agent.createConnection = (_options, done) =>
      void connect(url).then(
        (socket) => done?.(null, socket),
        (error: Error) => done?.(error, undefined as never),
      );
    return agent;
  }

  async function ask(
    url: URL,
    from: IncomingMessage,
    more: OutgoingHttpHeaders,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    // A compressed answer could not be searched for the token as it passes.
    const headers = { ...requestHeaders(from.headers), ...more, host: url.host, "accept-encoding": "identity" };
    const sent = httpRequest({
      method: from.method,
      path: url.pathname + url.search,
      headers,
      agent: agentFor(url),
      signal,
    });
    sent.on("error", () => {});
    if (from.method === "POST") from.pipe(sent);
    else sent.end();
    return ((await once(sent, "response")) as [IncomingMessage])[0];
  }

  /** Registries keep their files on storage hosts. Allowing one of those would open every bucket on it to the run. */
  function storageOf({ statusCode = 0, headers: { location } }: IncomingMessage, from: URL): URL | undefined {
    const to = statusCode > 300 && statusCode < 400 && location ? URL.parse(location, from.href) : null;
    return to?.protocol === "https:" && !allows(hostOf(to), portOf(to)) ? to : undefined;
  }

  async function answer(request: IncomingMessage, response: ServerResponse, isSecure: boolean): Promise<void> {
    const { method = "" } = request;
    // Only the path is the program's: the token goes to no host that a request names.
    const asked = new URL(request.url ?? "", "http://registry");
    let url = new URL(
      `${isSecure ? "https" : "http"}://${registry.host}:${registry.port}${asked.pathname}${asked.search}`,
    );
    const path = plainPath(url);
    const isExposed = !isSecure && !registry.http && !isLoopbackName(registry.host);
    const reason = isExposed
      ? "its token is sent only over HTTPS, unless its entry in `registries` has `http: true`"
      : path === undefined
        ? "its path is ambiguous"
        : objection(method, path, url.searchParams);
    if (reason || path === undefined) {
      const message = `Questline refused a request to ${registry.name}: ${reason}.`;
      onProblem(message);
      return refuse(response, 403, message);
    }

    const left = new AbortController();
    response.on("close", () => response.writableFinished || left.abort());
    const hasToken = isUnderPaths(path, registry.paths);
    let given = await ask(url, request, hasToken ? { [registry.header]: registry.value } : {}, left.signal);
    if (given.statusCode === 401 || given.statusCode === 403) {
      const advice = hasToken
        ? `Check the secret ${registry.secret}, and whether its entry in \`registries\` needs a \`user\`.`
        : "The address is outside the `paths` of its entry in `registries`.";
      onProblem(`${registry.name} answered ${given.statusCode}. ${advice}`);
    }
    for (let hops = 0, to; method !== "POST" && hops < MAX_REDIRECTS && (to = storageOf(given, url)); hops++) {
      given.resume();
      given = await ask((url = to), request, {}, left.signal);
    }
    await pass(given, response, url);
  }

  async function pass(given: IncomingMessage, response: ServerResponse, { pathname }: URL): Promise<void> {
    const { "content-encoding": encoding = "identity", "content-length": _length, ...rest } = given.headers;
    // Some storage calls a compressed archive's own gzip its encoding.
    const isPacked = encoding !== "identity" && !/\.t?gz$/.test(pathname) && response.req.method !== "HEAD";
    const headers = Object.entries(endToEnd(isPacked ? rest : given.headers, DROPPED)).map(([name, value]) => [
      name,
      blank(Buffer.from(String(value), "latin1"), forms).toString("latin1"),
    ]);
    response.writeHead(given.statusCode ?? 502, headers.flat());
    await pipeline([given, ...(isPacked ? [createGunzip()] : []), blanking(forms), response]);
  }

  function serve(request: IncomingMessage, response: ServerResponse): void {
    answer(request, response, request.socket instanceof TLSSocket).catch((error: NodeJS.ErrnoException) => {
      if (response.headersSent) response.destroy();
      else if (error instanceof NoConnection) refuse(response, error.status, error.message);
      else refuse(response, 502, `Questline could not reach ${registry.name} (${error.code ?? "no answer"}).`);
    });
  }

  const server = createServer(serve);
  return {
    accept(socket) {
      socket.on("error", () => {});
      socket.once("readable", () => {
        const first = socket.read() as Buffer | null;
        if (!first) return void socket.destroy();
        socket.unshift(first);
        const secure = { isServer: true, secureContext: certificates.server, ALPNProtocols: ["http/1.1"] };
        server.emit("connection", first[0] === TLS_HANDSHAKE ? new TLSSocket(socket, secure) : socket);
      });
    },
    relay: serve,
    close() {
      for (const agent of agents.values()) agent.destroy();
    },
  };
}
