import { expect, test } from "vitest";
import { workflowSecrets } from "../../agents/workflow-secrets.ts";
import { readConfig } from "../../core/config-file.ts";

const read = (text: string) => readConfig(".github/questline.yml", text, () => []);

test("a team's runner, versions, services and registries are read as typed", () => {
  const { value, problems } = read(`runs_on: self-hosted
toolchains: {Python: 3.10, go: 1.20, node: lts/*}
services:
  DB: {image: "postgres:17", ports: [5432, "6543:5432"], env: {POSTGRES_PASSWORD: 007, Trust: true}}
registries:
  NPM.example.com: NPM_TOKEN
  pypi.example.com:8443: {Secret: PYPI_TOKEN, user: ci}
`);
  expect(problems).toEqual([]);
  expect(value).toMatchObject({
    runs_on: ["self-hosted"],
    toolchains: { python: "3.10", go: "1.20", node: "lts/*" },
    services: { db: { ports: ["5432:5432", "6543:5432"], env: { POSTGRES_PASSWORD: "007", Trust: "true" } } },
    registries: { "npm.example.com": { secret: "NPM_TOKEN" }, "pypi.example.com:8443": { user: "ci" } },
  });
  expect(workflowSecrets(value!, [{ secrets: ["NPM_TOKEN", "SENTRY"] }]).slice(-3)).toEqual([
    "NPM_TOKEN",
    "PYPI_TOKEN",
    "SENTRY",
  ]);
});

test.each([
  ["toolchains: {pyton: 3}", "Did you mean `python`?"],
  ["services: {db: {image: postgres}}", "needs `ports`"],
  ["services: {db: {ports: 70000}}", "must be a port"],
  ['services: {db: {ports: 5432, env: {A: "${{ secrets.A }}"}}}', "without a `${{ }}` expression"],
  ['registries: {"https://npm.example.com": T}', "without `https://`"],
  ["registries: {npm.example.com: abc-123==}", "not its value"],
])("%s is refused with its cause", (text, cause) => {
  expect(read(text).problems).toMatchObject([{ line: 1, message: expect.stringContaining(cause) }]);
});
