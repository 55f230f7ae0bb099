import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join, resolve } from "node:path";
import { createAllowlistProxy } from "./allowlist-proxy.ts";
import { anyWebHost, parseAllowlist } from "./allowlist.ts";
import { bubblewrapLauncher, namedInside, socketInside } from "./bubblewrap.ts";
import { openEndpoints } from "./endpoints.ts";
import { allowedEnvironment, proxyEnvironment, runnerNetworkEnvironment } from "./environment.ts";
import { hostView } from "./host-view.ts";
import { plainLauncher } from "./plain.ts";
import { ensureBubblewrap } from "./probe.ts";
import { supervise } from "./supervise.ts";
import type { Endpoint, RunOptions, RunResult, Sandbox, SandboxOptions, Service } from "./types.ts";

export { PACKAGE_REGISTRIES } from "./allowlist.ts";
export { SANDBOX_PATHS } from "./bubblewrap.ts";
export { createKeyProxy, type KeyProxyOptions, type ModelRequest } from "./key-proxy.ts";
export { sandboxAvailable, SandboxUnavailable } from "./probe.ts";
export type { Directories, RunOptions, RunResult, Sandbox, SandboxOptions, Service } from "./types.ts";

const MAX_BLOCKED_HOSTS = 100;

/** Throws `SandboxUnavailable` when the sandbox is enabled and this machine cannot give one. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { enabled, env: runner } = options;
  const allows = parseAllowlist(options.allowedHosts);
  const bridgeScript = resolve(options.bridgeScript);
  mkdirSync(options.dir, { recursive: true });
  // The view is worked out while the probe runs.
  const [, view] = enabled
    ? await Promise.all([
        ensureBubblewrap(runner, options.log),
        Promise.resolve().then(() => hostView(runner, options.dir)),
      ])
    : [];
  const dir = mkdtempSync(join(realpathSync(options.dir), "sandbox-"));
  const launcher = view ? bubblewrapLauncher(dir, bridgeScript, view) : plainLauncher(dir, bridgeScript);
  const allowed = allowedEnvironment(runner);
  const endpoints = openEndpoints(dir, enabled);
  const services = new Map<Service, Endpoint>();
  const running = new Set<Promise<RunResult>>();
  const closing = new AbortController();

  function endpointOf(service: Service): Endpoint {
    const endpoint = services.get(service);
    if (!endpoint) throw new Error(`The service ${service.name} is closed, or belongs to another sandbox.`);
    return endpoint;
  }

  async function run(request: RunOptions): Promise<RunResult> {
    const signal = AbortSignal.any([closing.signal, ...(request.signal ? [request.signal] : [])]);
    if (signal.aborted)
      return { exitCode: null, signal: null, timedOut: false, cancelled: true, blockedHosts: [], unreachableHosts: [] };
    const reachable = (request.services ?? []).map(endpointOf);
    const blocked = new Set<string>();
    const onBlocked = (host: string): void => {
      if (blocked.size < MAX_BLOCKED_HOSTS) blocked.add(host);
    };
    const unreachable = new Map<string, string>();
    const onUnreachable = (host: string, code: string): void => {
      if (unreachable.size < MAX_BLOCKED_HOSTS) unreachable.set(host, code);
    };
    const { moreHosts = [] } = request;
    const allowsMore = parseAllowlist(moreHosts.filter((host) => host !== "*"));
    const reach = {
      allows: (host: string, port: number) => allows(host, port) || allowsMore(host, port),
      allowsIfPublic: moreHosts.includes("*") ? anyWebHost : undefined,
    };
    const proxy =
      enabled && request.network
        ? await endpoints.listen(createAllowlistProxy({ ...reach, onBlocked, onUnreachable }))
        : undefined;
    if (proxy) reachable.push(proxy);

    const launch = launcher.launch(request, reachable);
    const env: Record<string, string> = {
      ...allowed,
      ...(proxy && proxyEnvironment(proxy.port)),
      ...(!enabled && request.network && runnerNetworkEnvironment(runner)),
      HOME: launch.home,
      ...request.env,
    };
    env.PATH = [...(request.path ?? []), env.PATH].join(delimiter);
    const forwards = enabled ? reachable.map(({ port }) => ({ port, socket: socketInside(port) })) : [];
    try {
      const order = { argv: request.argv, env, forwards };
      const outcome = await supervise({ ...request, launch, order, dir, hostPath: runner.PATH, signal });
      const unreachableHosts = [...unreachable].map(([host, code]) => ({ host, code }));
      return { ...outcome, blockedHosts: [...blocked], unreachableHosts };
    } finally {
      await proxy?.close();
      launch.release?.();
    }
  }

  return {
    enabled,
    paths: launcher.paths,
    placeOf: (name, hostPath) => (enabled ? namedInside(name) : hostPath),
    run(request) {
      const result = run(request).finally(() => running.delete(result));
      running.add(result);
      return result;
    },
    async serve(name, listener) {
      const endpoint = await endpoints.listen(createServer(listener));
      const service: Service = {
        name,
        url: `http://127.0.0.1:${endpoint.port}`,
        close() {
          services.delete(service);
          return endpoint.close();
        },
      };
      services.set(service, endpoint);
      return service;
    },
    async close() {
      if (closing.signal.aborted) return;
      closing.abort();
      await Promise.allSettled(running);
      await endpoints.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
