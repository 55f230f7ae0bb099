import { join } from "node:path";
import { expect, test } from "vitest";
import { plant, scratch } from "../action/sandbox/harness.ts";
import { committed, logOf, pathWith, quest, shell, startPostgres, startVerdaccio, tool } from "./rig.ts";

const manifest = (name: string, dependencies: object) =>
  `${JSON.stringify({ name, type: "module", scripts: { test: "node --test" }, dependencies }, null, 2)}\n`;

/** Passes only with the private package installed and the database in reach. */
const testFile = (name: string, port: number) => `import { test } from "node:test";
import pg from "pg";
import { table } from "@acme/schema";
import { word } from "./word.js";

test("stores its word", async () => {
  const client = new pg.Client("postgres://app@localhost:${port}/postgres");
  await client.connect();
  await client.query(\`insert into \${table} values ('${name}', $1)\`, [word]);
  await client.end();
});
`;

test("a pnpm workspace installs from a private registry, tests against PostgreSQL, and has its lockfile regenerated", async () => {
  const [pnpm, database, registry] = await Promise.all([tool("pnpm"), startPostgres(), startVerdaccio()]);
  const { host, token } = registry;
  await Promise.all([
    database.query("create table words (package text, word text)"),
    registry.publish("@acme/schema", 'export const table = "words";'),
    registry.publish("@acme/for-api", 'export const word = "hello";'),
    registry.publish("@acme/for-web", 'export const word = "world";'),
  ]);
  expect((await fetch(`http://${host}/@acme%2fschema`)).status).toBe(401);

  const dir = scratch();
  const packages = ["api", "web", "idle"];
  plant(dir, {
    ".gitignore": "node_modules\n",
    ".npmrc": `@acme:registry=http://${host}/\n`,
    "package.json": '{ "private": true }\n',
    "pnpm-workspace.yaml": "packages: [packages/*]\nminimumReleaseAge: 0\n",
  });
  for (const name of packages) {
    plant(join(dir, "packages", name), {
      "package.json": manifest(name, { "@acme/schema": "1.0.0", pg: "8.23.1" }),
      "word.js": 'export const word = "none";\n',
      "word.test.js": testFile(name, database.port),
    });
  }
  const PATH = pathWith(pnpm);
  const developer = shell(dir, PATH);
  await developer`npm config set //${host}/:_authToken ${token}`;
  await developer`pnpm install --lockfile-only`;

  const it = await quest(
    {
      from: await committed(dir),
      secrets: { NPM_TOKEN: token },
      runnerEnv: { PATH },
      config: {
        setup: ["pnpm install --frozen-lockfile"],
        verify: packages.map((name) => ({ run: "pnpm test", cwd: `packages/${name}`, paths: [`packages/${name}`] })),
        services: { postgres: { ports: database.port } },
        registries: { [host]: "NPM_TOKEN" },
      },
      script: {
        plan: (agent) => agent.plan({ id: "api" }, { id: "web" }),
        implement: (agent) => {
          const { task } = agent;
          agent.write(`packages/${task}/word.js`, `export { word } from "@acme/for-${task}";\n`);
          console.log(agent.sh(`pnpm --filter ${task} add @acme/for-${task}`));
          // In hex, which no masking of the log would recognise.
          agent.say(Buffer.from(agent.sh("echo $NPM_TOKEN; cat .npmrc ~/.npmrc")).toString("hex"));
          agent.done();
        },
      },
    },
    2,
  );

  expect(await database.query("select package, word, count(*) from words group by 1, 2 order by 1")).toBe(
    "api|hello|2\nweb|world|2",
  );
  expect([it.runs("implement").length, logOf(it)]).toEqual([2, expect.stringContaining("Running the lockfile's tool")]);
  expect(await it.file("quest/1", "pnpm-lock.yaml")).toMatch(/'@acme\/for-api@1\.0\.0'[^]*'@acme\/for-web@1\.0\.0'/);
  const seen = Buffer.from(it.said("implement").join(""), "hex").toString();
  expect(seen).toContain("added-outside-the-sandbox");
  expect(seen).not.toContain(token);
  expect((await it.readGit("diff", "--name-only", "main", "quest/1")).split("\n")).toEqual([
    ...["api", "web"].flatMap((name) => [`packages/${name}/package.json`, `packages/${name}/word.js`]),
    "pnpm-lock.yaml",
  ]);
});
