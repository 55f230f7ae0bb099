import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { createAllowlistProxy } from "../../../action/sandbox/allowlist-proxy.ts";
import { isRunnerAddress, PACKAGE_REGISTRIES, parseAllowlist } from "../../../action/sandbox/allowlist.ts";
import { listen } from "./harness.ts";

/** A proxy for which every name leads to the test's own server on loopback. */
async function startProxy(entries: (port: number) => string[]) {
  const seen = { served: [] as string[], resolved: [] as string[], blocked: [] as string[] };
  const { port } = await listen((incoming, response) => {
    seen.served.push(`${incoming.headers.host}${incoming.url}`);
    response.end("served");
  });
  const proxy = await listen(
    createAllowlistProxy({
      allows: parseAllowlist(entries(port)),
      onBlocked: (host) => seen.blocked.push(host),
      async resolve(host) {
        seen.resolved.push(host);
        if (host === "gone.test") throw Object.assign(new Error(), { code: "ENOTFOUND" });
        return ["127.0.0.1"];
      },
    }),
  );
  return {
    port,
    seen,
    get: async (path: string) => {
      const [response] = await once(request(proxy.url, { path, headers: { host: "other.test" } }).end(), "response");
      return `${response.statusCode} ${await text(response)}`;
    },
    tunnel: async (path: string) => {
      const [response, socket] = await once(request(proxy.url, { method: "CONNECT", path }).end(), "connect");
      if (response.statusCode === 200)
        socket.write("GET /tunnelled HTTP/1.1\r\nhost: inner\r\nconnection: close\r\n\r\n");
      return `${response.statusCode} ${await text(socket)}`;
    },
  };
}

test.each([
  ["registry.test", "registry.test", 443, true],
  ["Registry.Test.", "registry.test", 80, true],
  ["registry.test", "registry.test", 22, false],
  ["registry.test", "a.registry.test", 443, false],
  ["*.registry.test", "a.b.registry.test", 443, true],
  ["*.registry.test", "registry.test", 443, false],
  ["*.registry.test", "notregistry.test", 443, false],
  ["registry.test:8443", "registry.test", 8443, true],
  ["registry.test:8443", "registry.test", 443, false],
  ["[::1]:4873", "::1", 4873, true],
])("the entry %s for %s port %i gives %s", (entry, host, port, allowed) => {
  expect(parseAllowlist([entry])(host, port)).toBe(allowed);
});

test.each(["https://registry.test", "*", "a.*.test", "registry.test:99999", ""])("the entry %j is refused", (entry) => {
  expect(() => parseAllowlist([entry])).toThrow("Write host, *.host or host:port");
});

test("the default list has the registries and not GitHub", () => {
  const allows = parseAllowlist(PACKAGE_REGISTRIES);
  expect(["registry.npmjs.org", "pypi.org", "github.com"].map((host) => allows(host, 443))).toEqual([
    true,
    true,
    false,
  ]);
});

test("loopback and link-local addresses count as the runner's in every spelling", () => {
  const own = ["127.8.0.1", "0.0.0.0", "::", "::1", "::ffff:127.0.0.1", "::ffff:7f00:1", "169.254.7.7", "fe80::7"];
  expect(own.filter((address) => !isRunnerAddress(address))).toEqual([]);
  expect(["203.0.113.7", "2001:db8::7"].filter(isRunnerAddress)).toEqual([]);
});

test("an allowed host is reached by plain HTTP and by CONNECT", async () => {
  const { get, tunnel, port, seen } = await startProxy((at) => [`registry.test:${at}`, `127.0.0.1:${at}`]);
  expect(await get(`http://registry.test:${port}/left-pad?v=1`)).toBe("200 served");
  expect(await tunnel(`REGISTRY.test:${port}`)).toMatch(/^200 HTTP.*served$/s);
  expect(seen.served).toEqual([`registry.test:${port}/left-pad?v=1`, "inner/tunnelled"]);
});

test("any other host gets 403, is reported, and is never looked up", async () => {
  const { get, tunnel, port, seen } = await startProxy(() => ["registry.test"]);
  expect(await get("http://other.test/")).toMatch(/^403 .*blocked other\.test/);
  expect(await tunnel(`registry.test:${port}`)).toMatch(/^403/);
  expect(seen).toEqual({ served: [], resolved: [], blocked: ["other.test", `registry.test:${port}`] });
});

test("an allowed name does not lead to the runner's loopback", async () => {
  const { get, tunnel, port, seen } = await startProxy((at) => [`*.cdn.test:${at}`, `registry.test:${at}`]);
  expect(await get(`http://a.cdn.test:${port}/`)).toMatch(/^403 .*leads to the runner/);
  expect(await tunnel(`registry.test:${port}`)).toMatch(/^403/);
  expect(seen.served).toEqual([]);
});

test("a malformed request or an unknown name gets an error, and the proxy goes on", async () => {
  const { get, tunnel, port } = await startProxy((at) => ["gone.test", `localhost:${at}`]);
  expect(await get("/relative")).toMatch(/^400/);
  expect(await tunnel("gone.test:99999")).toMatch(/^400/);
  expect(await get("http://gone.test/")).toMatch(/^502 .*ENOTFOUND/);
  expect(await get(`http://localhost:${port}/`)).toBe("200 served");
});
