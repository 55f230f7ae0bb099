import { once } from "node:events";
import { request, type RequestListener } from "node:http";
import { expect, test, vi } from "vitest";
import { createKeyProxy } from "../../../action/sandbox/index.ts";
import { listen } from "./harness.ts";

const KEY = "made-up-model-key";
const options = { header: "X-Api-Key", value: `${KEY}\n`, allowPaths: /^\/v1\/messages/g };

async function startProxy(provider: RequestListener) {
  const upstream = await listen(provider);
  return (await listen(createKeyProxy({ ...options, upstream: `${upstream.url}/prefix/` }))).url;
}

test("the provider gets the real key and none of the client's credentials", async () => {
  const provider = vi.fn<RequestListener>((_, response) =>
    response.writeHead(429, { "retry-after": "2" }).end("slow down"),
  );
  const headers = {
    "x-api-key": "stand-in",
    authorization: "Bearer stand-in",
    cookie: "stand-in",
    "anthropic-beta": "b",
  };
  const response = await fetch(`${await startProxy(provider)}/v1/messages?beta=true`, { headers });
  expect([response.status, response.headers.get("retry-after"), await response.text()]).toEqual([
    429,
    "2",
    "slow down",
  ]);
  const [received] = provider.mock.calls[0]!;
  expect(received).toMatchObject({
    url: "/prefix/v1/messages?beta=true",
    headers: { "x-api-key": KEY, "anthropic-beta": "b" },
  });
  expect(JSON.stringify(received.headers)).not.toContain("stand-in");
});

test("both directions stream, and a client that leaves ends the provider's request", async () => {
  const closed = Promise.withResolvers<boolean>();
  const url = await startProxy((incoming, response) => {
    incoming.pipe(response).on("close", () => closed.resolve(response.writableFinished));
  });
  const client = request(`${url}/v1/messages`, { method: "POST" });
  client.write("one");
  const [response] = await once(client, "response");
  expect(String(await once(response, "data"))).toBe("one");
  client.write("two");
  expect(String(await once(response, "data"))).toBe("two");
  response.destroy();
  expect(await closed.promise).toBe(false);
});

test("only the allowed paths and methods are forwarded", async () => {
  const provider = vi.fn<RequestListener>((_, response) => response.end());
  const url = await startProxy(provider);
  const status = async (path: string, method = "GET") =>
    (await once(request(url, { path, method }).end(), "response"))[0].statusCode;
  const paths = [
    "/v1/keys",
    "/v1/keys?/v1/messages",
    "/v1/messages/../keys",
    "/v1/messages/%2e%2e/keys",
    "/v1/messages\\..\\keys",
    `${url}/v1/messages`,
  ];
  for (const path of paths) expect([path, await status(path)]).toEqual([path, 403]);
  expect(await status("/v1/messages", "TRACE")).toBe(403);
  expect(provider).not.toHaveBeenCalled();
  expect([await status("/v1/messages"), await status("/v1/messages/count_tokens")]).toEqual([200, 200]);
});

test("a redirect is handed back, not followed", async () => {
  const elsewhere = vi.fn<RequestListener>((_, response) => response.end());
  const { url: location } = await listen(elsewhere);
  const url = await startProxy((_, response) => response.writeHead(307, { location }).end());
  expect((await fetch(`${url}/v1/messages`, { redirect: "manual" })).status).toBe(307);
  expect(elsewhere).not.toHaveBeenCalled();
});

test("errors give the cause and never the key", async () => {
  const response = await fetch(`${await startProxy((incoming) => incoming.socket.destroy())}/v1/messages`);
  expect([response.status, await response.text()]).toEqual([
    502,
    "Questline could not reach 127.0.0.1 (ECONNRESET).\n",
  ]);
  const broken = () => createKeyProxy({ ...options, upstream: "https://provider.test", value: `${KEY}\nmore` });
  expect(broken).toThrow(
    /^The model key holds a character that no HTTP header may\. Save the secret again, on one line\.$/,
  );
});
