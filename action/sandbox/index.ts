import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join, resolve } from "node:path";
import { parseAllowlist } from "./allowlist.ts";
import { bubblewrapLauncher, namedInside, socketInside } from "./bubblewrap.ts";
import { type Certificates, makeCertificates } from "./certificates.ts";
import { openEndpoints } from "./endpoints.ts";
import { allowedEnvironment, HOME_PROGRAMS, runnerNetworkEnvironment } from "./environment.ts";
import { hostView } from "./host-view.ts";
import { openNetwork } from "./network.ts";
import { plainLauncher } from "./plain.ts";
import { ensureBubblewrap } from "./probe.ts";
import { supervise } from "./supervise.ts";
import type { Endpoint, Registry, RunOptions, RunResult, Sandbox, SandboxOptions, Service } from "./types.ts";

export { PACKAGE_REGISTRIES } from "./allowlist.ts";
export { SANDBOX_PATHS } from "./bubblewrap.ts";
export { createKeyProxy, type KeyProxyOptions, type ModelRequest } from "./key-proxy.ts";
export { sandboxAvailable, SandboxUnavailable } from "./probe.ts";
export type { Directories, Registry, RunOptions, RunResult, Sandbox, SandboxOptions, Service } from "./types.ts";

const NO_NEWS = { blockedHosts: [], unreachableHosts: [] };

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
  const issued = new Map<string, Promise<Certificates>>();
  const closing = new AbortController();

  function endpointOf(service: Service): Endpoint {
    const endpoint = services.get(service);
    if (!endpoint) throw new Error(`The service ${service.name} is closed, or belongs to another sandbox.`);
    return endpoint;
  }

  function certificatesFor(registries: readonly Registry[] = []): Promise<Certificates> | undefined {
    const hosts = [...new Set(registries.map(({ host }) => host))];
    if (hosts.length === 0) return undefined;
    const certificates = issued.get(hosts.join()) ?? makeCertificates(hosts, dir, runner);
    issued.set(hosts.join(), certificates);
    return certificates;
  }

  async function run(request: RunOptions): Promise<RunResult> {
    const signal = AbortSignal.any([closing.signal, ...(request.signal ? [request.signal] : [])]);
    if (signal.aborted) return { exitCode: null, signal: null, timedOut: false, cancelled: true, ...NO_NEWS };
    const reachable = (request.services ?? []).map(endpointOf);
    const isProxied = enabled && request.network;
    const certificates = isProxied ? await certificatesFor(request.registries) : undefined;
    const network = isProxied ? await openNetwork(endpoints, { ...request, allowed: allows, certificates }) : undefined;
    reachable.push(...(network?.endpoints ?? []));

    const readOnly = [
      ...(request.readOnly ?? []),
      ...(certificates ? [certificates.bundle, certificates.keyStore] : []),
    ];
    const launch = launcher.launch({ ...request, readOnly }, reachable);
    const env: Record<string, string> = {
      ...allowed,
      ...network?.env,
      ...(!enabled && request.network && runnerNetworkEnvironment(runner)),
      HOME: launch.home,
      NPM_CONFIG_PREFIX: join(launch.home, ".local"),
      ...request.env,
    };
    const own = HOME_PROGRAMS.map((folder) => join(launch.home, folder));
    env.PATH = [...(request.path ?? []), env.PATH, ...own].join(delimiter);
    const forwards = enabled ? reachable.map(({ port }) => ({ port, socket: socketInside(port) })) : [];
    try {
      const order = { argv: request.argv, env, forwards };
      const outcome = await supervise({ ...request, launch, order, dir, hostPath: runner.PATH, signal });
      return { ...outcome, ...(network?.news() ?? NO_NEWS) };
    } finally {
      await network?.close();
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
