import { providerObjection } from "../../agents/access.ts";
import type { Login } from "../../agents/adapters/adapter.ts";
import type { Choice } from "../../agents/adapters/candidates.ts";
import { BEARER, WIRES } from "../../agents/adapters/protocols.ts";
import type { Protocol } from "../../core/target.ts";
import type { Work } from "../job.ts";
import { AssignmentFailed, messageOf } from "../outcome.ts";
import { createKeyProxy, type Service } from "../sandbox/index.ts";
import type { KeyProxyOptions } from "../sandbox/key-proxy.ts";

const PLACEHOLDER_KEY = "questline-placeholder-key";

/** Starts the target's key proxies. `more` adds to each one's options. The caller closes the services. */
export async function serveLogins(
  { job, sandbox, assignment }: Work,
  { routes }: Choice,
  more?: (protocol: Protocol) => Partial<KeyProxyOptions>,
): Promise<{ logins: Login[]; services: Service[] }> {
  const proxies = routes.map(({ protocol, url, secret, credential }) => {
    const wire = WIRES[protocol];
    const { header, prefix } = credential.isBearer ? BEARER : wire;
    try {
      return createKeyProxy({
        upstream: wire.base(url),
        header,
        value: prefix + (secret ? job.options.env[secret]?.trim() : PLACEHOLDER_KEY),
        allowPaths: wire.allowPaths,
        objection: (body) => providerObjection(assignment, wire.webUse(body)),
        ...more?.(protocol),
      });
    } catch (error) {
      throw new AssignmentFailed("auth", messageOf(error));
    }
  });
  const services: Service[] = [];
  const logins: Login[] = [];
  for (const [index, { provider, protocol, credential, isAddOn }] of routes.entries()) {
    const service = await sandbox.serve(provider, proxies[index]!);
    const env = { [credential.secret]: PLACEHOLDER_KEY, [credential.baseUrlVariable]: service.url };
    services.push(service);
    logins.push({ protocol, url: service.url, key: PLACEHOLDER_KEY, env, isAddOn });
  }
  return { logins, services };
}
