// The ways from a CLI to a model: its own logins, and the config's add-on providers.
import { WORKFLOW_PATH } from "../../core/names.ts";
import type { Protocol, Provider } from "../../core/target.ts";
import { isReserved } from "../access.ts";
import type { Adapter, Credential, Secrets } from "./adapter.ts";
import { CREDENTIALS } from "./credentials.ts";

/** What one key proxy stands for. It holds the name of a secret, never its value. */
export interface Route {
  provider: string;
  /** The add-on provider in between, if there is one. */
  gateway?: string;
  vendor: string;
  protocol: Protocol;
  url: string;
  secret?: string;
  /** The names of the variables that the CLI gets, and how the key is sent. */
  credential: Credential;
  isAddOn: boolean;
}

const spoken = (adapter: Adapter, protocols: Protocol[]): Protocol | undefined =>
  adapter.protocols.find((protocol) => protocols.includes(protocol));

/** The adapter's own logins that this job has a key for. */
export function ownRoutes(adapter: Adapter, secrets: Secrets): Route[] {
  return adapter.credentials.flatMap((credential) => {
    const { provider, vendor, secret, baseUrlVariable, defaultBaseUrl, protocols } = credential;
    const protocol = spoken(adapter, protocols);
    const url = secrets[baseUrlVariable]?.trim() || defaultBaseUrl;
    return protocol && secrets[secret]?.trim()
      ? { provider, vendor, protocol, url, secret, credential, isAddOn: false }
      : [];
  });
}

/** The way to an add-on provider, or why there is none. */
export function addOnRoute(
  adapter: Adapter,
  name: string,
  providers: Map<string, Provider>,
  secrets: Secrets,
): Route | string {
  const provider = providers.get(name);
  if (!provider)
    return `there is no provider ${name}. Add it to \`providers\`, or write \`own\` for the CLI's own login`;
  if (CREDENTIALS.some((each) => each.provider === name))
    return `${name} is the name of a built-in login. Rename the provider`;
  const gateway = provider.url && spoken(adapter, provider.protocols) ? undefined : provider.gateway;
  const server = gateway ? providers.get(gateway) : provider;
  if (!server) return `its gateway ${gateway} is not in \`providers\`. Add it there`;
  if (provider.enabled === false || server.enabled === false) return "the provider is not `enabled`";
  const { url, secret } = server;
  const protocol = spoken(adapter, server.protocols);
  if (!url || !protocol) {
    return `${adapter.cli} speaks ${adapter.protocols.join(", ")}, and ${gateway ?? name} does not. Give ${name} a \`gateway\` that does`;
  }
  if (secret && isReserved(secret)) return `${secret} is a variable of the runner. Name a repository secret`;
  if (secret && !secrets[secret]?.trim()) {
    return `it has no key. Add the repository secret ${secret}, and \`${secret}: \${{ secrets.${secret} }}\` to the \`env\` in ${WORKFLOW_PATH}`;
  }
  const credential = CREDENTIALS.find(({ protocols }) => protocols.includes(protocol))!;
  return { provider: name, gateway, vendor: provider.vendor ?? name, protocol, url, secret, credential, isAddOn: true };
}
