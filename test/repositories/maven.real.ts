import { expect, test } from "vitest";
import { secureServer } from "../action/sandbox/harness.ts";
import { SYSTEM_PATH } from "../agents/worker-rig.ts";
import { quest } from "./rig.ts";

const PARENT = "<groupId>acme</groupId><artifactId>parent</artifactId><version>1</version>";
const pom = (inner: string) => `<project><modelVersion>4.0.0</modelVersion>${inner}</project>`;

test("Maven reads a private repository over HTTPS, through the proxy and with no credentials of its own", async () => {
  const served: string[] = [];
  const { port, trusted } = await secureServer(
    ["127.0.0.2"],
    ({ url = "", headers }, response) => {
      if (headers.authorization !== `Basic ${btoa("ci:made-up-password")}`) return void response.writeHead(401).end();
      if (!url.endsWith(".pom")) return void response.writeHead(404).end();
      served.push(url);
      response.end(pom(`${PARENT}<packaging>pom</packaging>`));
    },
    "127.0.0.2",
  );
  const host = `127.0.0.2:${port}`;
  const repository = `<repositories><repository><id>central</id><url>https://${host}/</url></repository></repositories>`;
  await quest({
    runnerEnv: { PATH: SYSTEM_PATH, NODE_EXTRA_CA_CERTS: trusted },
    secrets: { MAVEN_PASSWORD: "made-up-password" },
    files: { "pom.xml": pom(`<parent>${PARENT}</parent><artifactId>app</artifactId>${repository}`) },
    config: {
      // Java asks no proxy for a loopback address, which a real repository does not have.
      setup: ['MAVEN_OPTS="$MAVEN_OPTS -Dhttp.nonProxyHosts=" mvn -B validate'],
      verify: ["mvn -B --offline validate"],
      registries: { [host]: { secret: "MAVEN_PASSWORD", user: "ci" } },
      network: { registries: false },
    },
  });
  expect(served).toEqual(["/acme/parent/1/parent-1.pom"]);
});
