import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";

export const PACKAGE_REGISTRIES: readonly string[] = [
  ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io", "nodejs.org"],
  ["pypi.org", "files.pythonhosted.org"],
  ["index.crates.io", "static.crates.io"],
  ["proxy.golang.org", "sum.golang.org"],
  ["repo.maven.apache.org", "repo1.maven.org"],
  ["services.gradle.org", "downloads.gradle.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"],
  ["rubygems.org", "index.rubygems.org"],
  ["api.nuget.org", "globalcdn.nuget.org"],
  ["packagist.org", "repo.packagist.org"],
  ["repo.hex.pm", "builds.hex.pm", "pub.dev"],
].flat();

/** Takes a host as `hostOf` gives it. */
export type Allowlist = (host: string, port: number) => boolean;

const WEB_PORTS = [80, 443];

export const anyWebHost: Allowlist = (_host, port) => WEB_PORTS.includes(port);

export function parseAllowlist(entries: readonly string[]): Allowlist {
  const rules = entries.map((entry) => {
    const [, wildcard, name, port] = /^(\*\.)?([^\s*/:@?#[\]\\]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i.exec(entry) ?? [];
    const url = name ? URL.parse(`http://${name}:${port ?? 80}`) : null;
    if (!url)
      throw new Error(`The allowed host ${JSON.stringify(entry)} is not valid. Write host, *.host or host:port.`);
    return { wildcard, host: hostOf(url), ports: port ? [Number(port)] : WEB_PORTS };
  });
  return (host, port) =>
    rules.some(
      (rule) => rule.ports.includes(port) && (rule.wildcard ? host.endsWith(`.${rule.host}`) : host === rule.host),
    );
}

/** One spelling for each host: lower case, canonical addresses, no brackets and no final dot. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|[\].]$/g, "");
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}

/** The names of its own loopback that a run's programs use. */
export function isLoopbackName(host: string): boolean {
  return host === "localhost" || host === "127.0.0.1";
}

/** Not private, loopback, link-local or otherwise special, and not the runner's own. */
export function isPublicAddress(address: string): boolean {
  return ipaddr.process(address).range() === "unicast" && !isRunnerAddress(address);
}

/** Whether an address is the runner itself, its link, or a cloud's metadata service. */
export function isRunnerAddress(address: string): boolean {
  const family = (ip: string): "ipv4" | "ipv6" => (isIP(ip) === 6 ? "ipv6" : "ipv4");
  const blocked = new BlockList();
  blocked.addSubnet("0.0.0.0", 8);
  blocked.addSubnet("127.0.0.0", 8);
  blocked.addSubnet("169.254.0.0", 16);
  blocked.addSubnet("::", 127, "ipv6");
  blocked.addSubnet("fe80::", 10, "ipv6");
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map((entry) => entry.address));
  // Azure, Alibaba and AWS over IPv6 keep metadata outside the link-local ranges.
  for (const ip of [...own, "168.63.129.16", "100.100.100.200", "fd00:ec2::254"]) blocked.addAddress(ip, family(ip));
  return blocked.check(address, family(address));
}
