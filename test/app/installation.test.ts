// Single replies that the stand-in does not model.
import nock from "nock";
import { ProbotOctokit } from "probot";
import { afterEach, beforeEach, expect, test } from "vitest";
import { oidcIssuer, webUrl } from "../../app/github/hosts.ts";
import { Installation, mintGrant } from "../../app/github/installation.ts";

const API = "https://github.example.com/api/v3";
const at = { owner: "acme", repo: "app" };

beforeEach(() => nock.disableNetConnect());
afterEach(() => {
  const unused = nock.pendingMocks();
  nock.cleanAll();
  if (unused.length > 0) throw new Error(`Never asked for: ${unused.join(", ")}`);
});

function connect(...minutesLeft: number[]) {
  for (const [index, minutes] of minutesLeft.entries()) {
    const expires_at = new Date(Date.now() + minutes * 60_000).toISOString();
    nock(API)
      .post("/app/installations/7/access_tokens")
      .reply(201, { token: `token-${index}`, expires_at });
  }
  const octokit = new ProbotOctokit({ baseUrl: API, auth: { token: "made-up" }, throttle: { enabled: false } });
  const mint = (id: number) => mintGrant(octokit, id);
  return new Installation({ id: 1, apiUrl: API, mint, signal: new AbortController().signal }, 7).octokit.rest;
}

test("a token is replaced before it expires", async () => {
  const rest = connect(2, 60);
  nock(API).get("/repos/acme/app").matchHeader("authorization", "token token-1").twice().reply(200, { id: 1 });
  expect([(await rest.repos.get(at)).status, (await rest.repos.get(at)).status]).toEqual([200, 200]);
});

test("a write waits out a spent quota, since GitHub did not act on it", async () => {
  const rest = connect(60);
  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(Date.now() / 1000)) };
  nock(API)
    .post("/repos/acme/app/issues")
    .reply(403, { message: "API rate limit exceeded" }, spent)
    .post("/repos/acme/app/issues")
    .reply(201, { number: 1 });
  expect((await rest.issues.create({ ...at, title: "Once" })).status).toBe(201);
});

test("after a 502 a read is repeated, and a write is not", async () => {
  const rest = connect(60);
  nock(API)
    .get("/repos/acme/app")
    .reply(502)
    .get("/repos/acme/app")
    .reply(200, { id: 1 })
    .post("/repos/acme/app/issues")
    .reply(502);
  expect((await rest.repos.get(at)).status).toBe(200);
  await expect(rest.issues.create({ ...at, title: "Once" })).rejects.toMatchObject({ status: 502 });
});

test.each([
  ["https://api.github.com", "https://github.com", "https://token.actions.githubusercontent.com"],
  ["https://api.acme.ghe.com", "https://acme.ghe.com", "https://token.actions.acme.ghe.com"],
  [API, "https://github.example.com", "https://github.example.com/_services/token"],
])("%s has its own web address and token issuer", (api, web, issuer) => {
  expect([webUrl(api), oidcIssuer(api)]).toEqual([web, issuer]);
});
