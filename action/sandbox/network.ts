// All that one run can reach beyond its own loopback: allowed hosts, private registries and the runner's services.
import { createServer, type Server } from "node:net";
import { createAllowlistProxy } from "./allowlist-proxy.ts";
import { type Allowlist, anyWebHost, isLoopbackName, parseAllowlist } from "./allowlist.ts";
import type { Certificates } from "./certificates.ts";
import { createDial, type Dial } from "./dial.ts";
import type { Endpoints } from "./endpoints.ts";
import { proxyEnvironment } from "./environment.ts";
import { createRegistryProxy, type RegistryProxy } from "./registry-proxy.ts";
import type { Endpoint, NetworkNews, RunOptions } from "./types.ts";

const MAX_NEWS = 100;

export interface Network {
  endpoints: Endpoint[];
  env: Record<string, string>;
  news(): NetworkNews;
  close(): Promise<void>;
}

interface NetworkOptions extends Pick<RunOptions, "moreHosts" | "ports" | "registries"> {
  allowed: Allowlist;
  /** There when `registries` has any. */
  certificates?: Certificates;
}

export async function openNetwork(endpoints: Endpoints, options: NetworkOptions): Promise<Network> {
  const { allowed, certificates, moreHosts = [], ports = [], registries = [] } = options;
  const blocked = new Set<string>();
  const unreachable = new Map<string, string>();
  const problems = new Set<string>();
  const listeners = {
    onBlocked: (host: string) => blocked.size < MAX_NEWS && blocked.add(host),
    onUnreachable: (host: string, code: string) => unreachable.size < MAX_NEWS && unreachable.set(host, code),
    onProblem: (problem: string) => problems.add(problem),
  };
  const allowsMore = parseAllowlist(moreHosts.filter((host) => host !== "*"));
  const isRegistry = parseAllowlist(registries.map(({ host, port }) => `${host}:${port}`));
  const allows: Allowlist = (host, port) => [allowed, allowsMore, isRegistry].some((list) => list(host, port));

  const proxies = new Map<string, RegistryProxy>();
  const local = new Map<number, Server>();
  const toService = createDial({ ...listeners, allows: (_host, port) => ports.includes(port) });
  for (const port of ports) local.set(port, serviceRelay(toService, port));
  if (certificates) {
    const dial = createDial({ ...listeners, allows, allowsIfPublic: anyWebHost });
    for (const registry of registries) {
      const proxy = createRegistryProxy({ ...listeners, registry, certificates, dial, allows });
      proxies.set(`${registry.host}:${registry.port}`, proxy);
      // Programs do not ask a proxy for these, so they find the registry on their own loopback.
      if (isLoopbackName(registry.host))
        local.set(
          registry.port,
          createServer((socket) => proxy.accept(socket)),
        );
    }
  }

  const proxy = await endpoints.listen(
    createAllowlistProxy({
      ...listeners,
      allows,
      allowsIfPublic: moreHosts.includes("*") ? anyWebHost : undefined,
      registryAt: (host, port) => proxies.get(`${host}:${port}`),
    }),
  );
  const all = [proxy, ...(await Promise.all([...local].map(([port, server]) => endpoints.listen(server, port))))];
  return {
    endpoints: all,
    env: proxyEnvironment(proxy.port, certificates),
    news: () => ({
      blockedHosts: [...blocked],
      unreachableHosts: [...unreachable].map(([host, code]) => ({ host, code })),
      ...(problems.size > 0 && { registryProblems: [...problems] }),
    }),
    async close() {
      await Promise.all(all.map((endpoint) => endpoint.close()));
      for (const each of proxies.values()) each.close();
    },
  };
}

/** Passes bytes, whatever the protocol, to the same port of the runner. */
function serviceRelay(dial: Dial, port: number): Server {
  return createServer({ allowHalfOpen: true }, (inside) => {
    inside.on("error", () => {});
    dial("localhost", port).then(
      (service) => {
        if (inside.destroyed) return void service.destroy();
        service.on("error", () => inside.destroy());
        inside.on("close", () => service.destroy());
        inside.pipe(service).pipe(inside);
      },
      () => inside.destroy(),
    );
  });
}
