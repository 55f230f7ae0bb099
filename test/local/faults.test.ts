import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { checkTraffic } from "../support/github-schemas.ts";
import { at, refusal, standIn } from "./stand-in.ts";

async function receiver(github) {
  const received = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      received.push({ headers: request.headers, body, title: JSON.parse(body).issue?.title });
      response.writeHead(500).end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  github.setWebhookUrl(`http://127.0.0.1:${server.address().port}/hook`);
  return received;
}

test("a subscribed event is signed and sent once, even when the receiver fails", async () => {
  const app = { slug: "helper", permissions: { issues: "write" }, events: ["issues"] };
  const { github, writer, push } = await standIn({ app });
  const received = await receiver(github);
  await push("main", { a: "1" });
  await writer.issues.create({ ...at, title: "é" });
  await github.idle();
  expect(received).toHaveLength(1);
  const [{ headers, body }] = received;
  expect(headers["x-github-event"]).toBe("issues");
  expect(headers["x-hub-signature-256"]).toBe(
    `sha256=${createHmac("sha256", github.app.webhookSecret).update(body).digest("hex")}`,
  );
  expect(JSON.parse(body)).toMatchObject({
    installation: { id: github.app.installationId },
    sender: { login: "writer" },
  });
});

test("deliveries can be dropped, doubled, reordered and sent again", async () => {
  const { github, writer } = await standIn();
  const received = await receiver(github);
  github.faults.webhooks(({ payload }) => payload.issue.title.split(" ")[0]);
  for (const title of ["drop", "hold 1", "hold 2", "twice"]) await writer.issues.create({ ...at, title });
  await github.idle();
  await github.faults.releaseHeld("reverse");
  await github.faults.redeliver(github.deliveries()[0].id);
  expect(received.map(({ title }) => title)).toEqual(["twice", "twice", "hold 2", "hold 1", "drop"]);
});

test("the App's calls can fail before or after taking effect, and are counted apart from people's", async () => {
  const { github, app, writer } = await standIn();
  const start = github.stats();
  github.faults.failRequest({ method: "POST", path: /issues$/, when: "before", status: 502 });
  github.faults.failRequest({ method: "POST", path: /issues$/, when: "after", status: 500 });
  await writer.issues.create({ ...at, title: "spared" });
  expect(await refusal(app.issues.create({ ...at, title: "lost" }))).toMatch(/^502/);
  expect(await refusal(app.issues.create({ ...at, title: "kept" }))).toMatch(/^500/);
  const remove = github.faults.beforeRequest(() => writer.issues.create({ ...at, title: "between" }));
  expect((await app.issues.listForRepo(at)).data.map(({ title }) => title)).toEqual(["between", "kept", "spared"]);
  remove();
  github.faults.expireInstallationTokens();
  expect(await refusal(app.repos.get(at))).toMatch(/^401/);
  const stats = await (await fetch(`${github.apiUrl}/_local/stats`)).json();
  expect(stats).toEqual({ jobs: 0, requests: start.requests + 4, writes: start.writes + 2 });
});

test("the schema check notices traffic that GitHub would not send or take", async () => {
  const schemas = checkTraffic();
  const call = { kind: "rest", method: "POST", query: {}, status: 201 };
  schemas.observe({
    ...call,
    path: "/repos/a/b/issues/1/comments",
    requestBody: { body: "x", extra: 1 },
    responseBody: {},
  });
  schemas.observe({ ...call, path: "/repos/a/b/nothing" });
  schemas.observe({ kind: "webhook", event: "issues", action: "opened", payload: { action: "opened" } });
  schemas.observe({ kind: "graphql", requestBody: { query: "{ nothing }" } });
  const problems = (await schemas.problems()).join("\n");
  for (const part of [
    /request: .* extra/,
    /response: .*'id'/,
    /no such route/,
    /webhook issues-opened: .*'issue'/,
    /graphql: .*"nothing"/,
  ]) {
    expect(problems).toMatch(part);
  }
});
