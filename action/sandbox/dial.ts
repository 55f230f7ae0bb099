// Opens a connection from the runner on a run's behalf, if the host is one that the run may reach.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { type Allowlist, isPublicAddress, isRunnerAddress } from "./allowlist.ts";

export interface DialOptions {
  allows: Allowlist;
  /** More hosts, which are reached only at public addresses. */
  allowsIfPublic?: Allowlist;
  onBlocked: (host: string) => void;
  /** An allowed host to which no connection could be made. */
  onUnreachable?: (host: string, code: string) => void;
  resolve?: (host: string) => Promise<string[]>;
}

/** Rejects with `NoConnection`. */
export type Dial = (host: string, port: number) => Promise<Socket>;

export class NoConnection extends Error {
  /** What a proxy answers. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function createDial(options: DialOptions): Dial {
  const { allows, allowsIfPublic, onBlocked, onUnreachable, resolve = resolveHost } = options;

  return async (host, port) => {
    const name = nameOf(host, port);
    function block(why: string): never {
      onBlocked(name);
      throw new NoConnection(403, `Questline's sandbox blocked ${name}: ${why}.`);
    }
    function fail({ code = "no answer" }: NodeJS.ErrnoException): never {
      onUnreachable?.(name, code);
      throw new NoConnection(502, `Questline could not reach ${host} (${code}).`);
    }

    const isListed = allows(host, port);
    // Checked before the look-up, which would itself carry data out.
    if (!isListed && !allowsIfPublic?.(host, port)) block("it is not among the allowed hosts");
    const addresses = (isIP(host) ? [host] : await resolve(host).catch(fail))
      .filter((address) =>
        isListed
          ? host === "localhost" || allows(address, port) || !isRunnerAddress(address)
          : isPublicAddress(address),
      )
      .map((address) => ({ address, family: isIP(address) }));
    if (addresses.length === 0) block(isListed ? "it leads to the runner itself" : "it has no public address");
    // Connects to the addresses that were checked, so a second look-up cannot give others.
    const socket = connect({
      host,
      port,
      noDelay: true,
      autoSelectFamily: true,
      lookup: (_host, _options, done) => process.nextTick(done, null, addresses),
    });
    await once(socket, "connect").catch(fail);
    return socket;
  };
}

/** As an entry of the allowlist. */
function nameOf(host: string, port: number): string {
  const name = isIP(host) === 6 ? `[${host}]` : host;
  return port === 80 || port === 443 ? name : `${name}:${port}`;
}

async function resolveHost(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}
