import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { createHttpHub } from "../../action/http-hub.ts";

const reply = (status, body, headers) => (response) => response.writeHead(status, headers).end(JSON.stringify(body));
const hangUp = (response) => response.destroy();
const halfReply = (response) => response.writeHead(200, { "content-length": 99 }).write("{", () => response.destroy());
const call = { assignment: 1, name: "task_complete", arguments: {} };

/** A hub that gives these answers in turn, and the last one for ever. */
async function hubThatAnswers(answers, giveUpMs = 50_000, pendingMs = 50_000) {
  const requests = [];
  async function answer(request, response) {
    requests.push({ path: request.url, bearer: request.headers.authorization, body: await json(request) });
    (answers[requests.length - 1] ?? answers.at(-1))(response);
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  let tokens = 0;
  const hub = createHttpHub({
    url: `http://127.0.0.1:${server.address().port}`,
    idToken: async () => `oidc-${++tokens}`,
    mask: () => {},
    retry: { firstMs: 1, maxMs: 4, giveUpMs, pendingMs },
  });
  return { hub, requests };
}

test("a claim outlasts a hub's restart, with one nonce and fresh tokens", async () => {
  const granted = reply(200, { ticket: "ticket", assignment: { id: 1 } });
  const { hub, requests } = await hubThatAnswers([
    hangUp,
    halfReply,
    reply(502),
    reply(429),
    granted,
    reply(200, { ok: true }),
  ]);
  expect(await hub.claim("7-a")).toEqual({ id: 1 });
  expect(await hub.callTool(call)).toEqual({ ok: true });
  const body = { protocol: 1, attempt: "7-a", nonce: requests[0].body.nonce };
  expect(requests).toEqual([
    ...[1, 2, 3, 4, 5].map((n) => ({ path: "/worker/claim", bearer: `Bearer oidc-${n}`, body })),
    { path: "/worker/tool", bearer: "Bearer ticket", body: call },
  ]);
});

test.each([
  ["stale", reply(409, { refusal: "stale", message: "Over" }), "Over"],
  ["invalid", reply(422, { refusal: "invalid", message: "Wrong tree" }), "Wrong tree"],
  ["invalid", reply(413, "Too large"), "so large"],
  ["denied", reply(404, "Not found"), "Check the workflow's `hub`"],
  ["denied", reply(307, "", { location: "/elsewhere" }), "HTTP 307"],
])("a refusal is not repeated: %s, case %#", async (kind, answer, message) => {
  const { hub, requests } = await hubThatAnswers([answer]);
  await expect(hub.callTool(call)).rejects.toMatchObject({ kind, message: expect.stringContaining(message) });
  expect(requests).toHaveLength(1);
});

test("a pending call is repeated as the same call until it is answered", async () => {
  const pending = reply(200, { pending: true });
  const { hub, requests } = await hubThatAnswers([pending, hangUp, pending, reply(200, { ok: true, result: "Yes" })]);
  expect(await hub.callTool({ ...call, id: "same" })).toEqual({ ok: true, result: "Yes" });
  expect(requests.map(({ body }) => body.id)).toEqual(["same", "same", "same", "same"]);
});

test("a call that stays pending ends at its limit, or when the job is stopped", async () => {
  const pending = reply(200, { pending: true });
  const endless = await hubThatAnswers([pending], 50_000, 20);
  expect(await endless.hub.callTool(call)).toMatchObject({ ok: false, reason: expect.stringContaining("in time") });
  const stop = new AbortController();
  const { hub, requests } = await hubThatAnswers([(response) => (stop.abort(new Error("Stopped")), pending(response))]);
  await expect(hub.callTool(call, stop.signal)).rejects.toThrow("Stopped");
  expect(requests).toHaveLength(1);
});

test("a hub that stays down is given up on", async () => {
  const { hub } = await hubThatAnswers([reply(503, "Down")], 50);
  await expect(hub.callTool(call)).rejects.toThrow(/Gave up on the hub.*HTTP 503/);
});

test.each(["3600", new Date(Date.now() + 3_600_000).toUTCString()])(
  "nothing is sent before Retry-After, case %#",
  async (when) => {
    const { hub, requests } = await hubThatAnswers([reply(429, "", { "retry-after": when })]);
    await expect(hub.callTool(call)).rejects.toThrow("HTTP 429");
    expect(requests).toHaveLength(1);
  },
);
