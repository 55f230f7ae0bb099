import { connect, createServer as createTcpServer } from "node:net";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { makeCertificates } from "../../../action/sandbox/certificates.ts";
import { createRegistryProxy } from "../../../action/sandbox/registry-proxy.ts";
import { blanking } from "../../../action/sandbox/registry-rules.ts";
import { Config } from "../../../core/config.ts";
import { agent, PLAN, workerRig } from "../../agents/worker-rig.ts";
import { listen, noSandbox, scratch, secureServer } from "./harness.ts";

const TOKEN = "made-up-registry-token";

function plan(script: string, settings: object, more: object = {}) {
  const { registries, services } = Config.parse(settings);
  return { config: agent(`${script}\n${PLAN}`, { sandbox: true, registries, services }), ...more };
}

describe.skipIf(noSandbox)("in the sandbox", () => {
  test("a registry is read at its own HTTPS address, and its token can be neither seen nor used to write", async () => {
    const seen: string[] = [];
    const { port, trusted } = await secureServer(
      ["127.0.0.2"],
      ({ method, url, headers }, response) => {
        seen.push(
          `${method} ${url} ${headers.authorization} ${String(headers["x-http-method-override"] ?? "")}`.trim(),
        );
        response.setHeader("x-echo", headers.authorization ?? "").setHeader("set-cookie", "session=1");
        if (url === "/npm/packed") response.setHeader("content-encoding", "gzip").end(gzipSync(TOKEN));
        else response.end(`${headers.authorization} ${btoa(TOKEN)}`);
      },
      "127.0.0.2",
    );
    const rig = workerRig();
    const script = `at=https://127.0.0.2:${port}
      { env; curl -si -H 'authorization: mine' -H 'x-http-method-override: PUT' $at/npm/@acme%2fa; curl -s $at/npm/packed; } | rev
      curl -s $at/other; echo
      curl -s -X PUT $at/npm/a; curl -s $at/npm/-/npm/v1/tokens; curl -s "$at/npm/..%2fother"; curl -s http://127.0.0.2:${port}/npm/a`;
    const registries = { [`127.0.0.2:${port}`]: { secret: "NPM_TOKEN", paths: "/npm" } };
    rig.assign("plan", plan(script, { registries }, { agent: { secrets: ["NPM_TOKEN"] } }));
    expect(await rig.run({ env: { NPM_TOKEN: `${TOKEN}\n`, NODE_EXTRA_CA_CERTS: trusted } })).toMatchObject([
      { result: {} },
    ]);

    expect(seen).toEqual([
      `GET /npm/@acme%2fa Bearer ${TOKEN}`,
      `GET /npm/packed Bearer ${TOKEN}`,
      "GET /other undefined",
    ]);
    // Printed backwards, so that the log's own masking cannot hide a leak.
    const output = rig.log.split("").toReversed().join("");
    expect(output).toMatch(/Bearer \*{22} \*{54}/);
    expect(output).toContain("NPM_TOKEN=added-outside-the-sandbox");
    expect(output).not.toMatch(new RegExp(`${TOKEN}|session=1`));
    for (const said of [
      "can only be read",
      "gives out credentials",
      "ambiguous",
      "only over HTTPS",
      "it opens a registry",
    ]) {
      expect(rig.log).toContain(said);
    }
  });

  test("a host that a test fetches is named with the line that allows it, and that line works", async () => {
    const { port } = await listen((_, response) => response.end(), "127.0.0.2");
    const host = `127.0.0.2:${port}`;
    const rig = workerRig();
    const verify = [`node -e 'fetch("http://${host}").then(({ ok }) => process.exit(ok ? 0 : 1))'`];
    for (const allow of [[], [host]]) {
      rig.chore("verify", { config: { verify, network: Config.parse({ network: { allow } }).network } });
    }
    expect(await rig.run()).toMatchObject([
      { verification: { failed: { output: expect.stringContaining(`set \`network: { allow: ["${host}"] }\``) } } },
      { verification: { passed: verify } },
    ]);
  });

  test("a declared service is reached and no other port, and what is missing or refused is named", async () => {
    const [declared, other] = [await listen((_, response) => response.end("rows\n")), await listen(() => {})];
    const registry = await listen(({ headers }, response) =>
      response.writeHead(401).end(`${headers.authorization?.split(" ")[0]}\n`),
    );
    const stopped = createTcpServer();
    const { port: down } = await listen(stopped);
    stopped.close();
    const rig = workerRig();
    const script = [declared.port, other.port, down, registry.port]
      .map((port) => `curl -s localhost:${port}; echo exit $?`)
      .join("\n");
    const settings = {
      services: { db: { ports: declared.port }, cache: { ports: down } },
      registries: { [`localhost:${registry.port}`]: { secret: "PYPI", user: "ci" } },
    };
    rig.assign("plan", plan(script, settings));
    rig.assign("plan", plan("", { registries: { "npm.example.test": "ABSENT" } }));
    const [, refused] = await rig.run({ env: { PYPI: TOKEN } });
    expect(rig.log).toMatch(/\| rows\n\| exit 0\n\| exit 7\n\| exit 5\d\n\| Basic\n/);
    expect(rig.log).toContain(`The service cache is not at localhost:${down} on the runner`);
    expect(rig.log).toContain(`localhost:${registry.port} answered 401. Check the secret PYPI`);
    expect(refused).toMatchObject({
      failure: "no_secret",
      detail: expect.stringContaining("ABSENT: ${{ secrets.ABSENT }}"),
    });
  });
});

test("a redirect to storage is followed without the token, and a host with a false certificate gets nothing", async () => {
  const seen: string[] = [];
  const storage = await secureServer(["storage.test"], ({ headers }, response) => {
    seen.push(`${headers.host} ${headers.authorization}`);
    response.end("archive");
  });
  const upstream = await listen(({ url }, response) => response.writeHead(302, { location: `https:/${url}` }).end());
  const problems: string[] = [];
  const proxy = createRegistryProxy({
    registry: {
      name: "npm.test",
      host: "npm.test",
      port: 80,
      secret: "T",
      header: "authorization",
      value: TOKEN,
      forms: [],
      paths: [],
      http: true,
    },
    certificates: await makeCertificates(["npm.test"], scratch(), { ...process.env, SSL_CERT_FILE: storage.trusted }),
    dial: async (host) => connect(host === "npm.test" ? upstream.port : storage.port, "127.0.0.1"),
    allows: (host) => host === "allowed.test",
    onProblem: (problem) => problems.push(problem),
  });
  const { url } = await listen((request, response) => proxy.relay(request, response));
  const get = (host: string) => fetch(`${url}/${host}`, { redirect: "manual" });
  expect(await (await get("storage.test")).text()).toBe("archive");
  expect([(await get("allowed.test")).status, (await get("impostor.test")).status]).toEqual([302, 502]);
  expect([seen, problems]).toEqual([
    ["storage.test undefined"],
    [expect.stringContaining("no trusted connection to impostor.test")],
  ]);
  proxy.close();
});

test("a token is blanked wherever the chunks of an answer end", async () => {
  const text = `a ${TOKEN} b`;
  for (let at = 0; at <= text.length; at++) {
    const stream = blanking([Buffer.from(TOKEN)]);
    stream.write(text.slice(0, at));
    expect((await stream.end(text.slice(at)).toArray()).join("")).toBe(`a ${"*".repeat(TOKEN.length)} b`);
  }
});
