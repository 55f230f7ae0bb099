import { once } from "node:events";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { brotliCompressSync, deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createKeyProxy } from "../../action/sandbox/index.ts";
import { Halt } from "../../action/watch/halt.ts";
import { resetOf, usageLimits } from "../../action/watch/limit-headers.ts";
import { Meter } from "../../action/watch/meter.ts";
import { TokenCount } from "../../action/watch/token-count.ts";
import { agent, filesOf, workerRig } from "../agents/worker-rig.ts";
import { listen } from "./sandbox/harness.ts";

const events = (...all) => all.map((each) => `data: ${JSON.stringify(each)}\n\n`).join("");
const text = 'It said {"output_tokens": 999999}';
const anthropic = { input_tokens: 100, cache_creation_input_tokens: 200, cache_read_input_tokens: 700 };
const chat = {
  prompt_tokens: 1000,
  completion_tokens: 234,
  total_tokens: 1234,
  prompt_tokens_details: { cached_tokens: 9 },
};
const gemini = { promptTokenCount: 1000, candidatesTokenCount: 34, thoughtsTokenCount: 200, totalTokenCount: 1234 };
/** Each comes to 1,234 tokens. */
const BODIES = {
  anthropic: JSON.stringify({ content: [{ text }], usage: { ...anthropic, output_tokens: 234 } }),
  "anthropic, streamed": events(
    { message: { usage: { ...anthropic, output_tokens: 1 } } },
    { delta: { text } },
    { usage: { input_tokens: 100, output_tokens: 234 } },
  ),
  "openai chat": JSON.stringify({ choices: [{ message: { content: text } }], usage: chat }),
  "openai chat, streamed": `${events({ choices: [{ delta: { content: text } }], usage: null }, { usage: chat })}data: [DONE]\n\n`,
  "openai responses, streamed": events(
    { response: { max_output_tokens: 99_999, usage: null } },
    { response: { usage: { input_tokens: 1000, output_tokens: 234, total_tokens: 1234 } } },
  ),
  gemini: JSON.stringify({ candidates: [{ text }], usageMetadata: gemini }, null, 2),
  "gemini, streamed": events(
    { usageMetadata: { promptTokenCount: 1000, totalTokenCount: 1000 } },
    { usageMetadata: gemini },
  ),
};

test.each(Object.entries(BODIES))("a response is counted however it is cut up: %s", async (_name, body) => {
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: body.length }), (size) => {
      const count = new TokenCount(50_000);
      for (let at = 0; at < body.length; at += size) count.add(Buffer.from(body.slice(at, at + size)));
      count.end(true);
      expect([count.input, count.tokens]).toEqual([1000, 1234]);
    }),
  );
});

describe("the key proxy", () => {
  async function exchange(headers, body, path = "/v1/messages") {
    const meter = new Meter(new Halt(), undefined, () => {});
    const { url: upstream } = await listen((_request, response) => response.writeHead(200, headers).end(body));
    const options = { upstream, header: "x-api-key", value: "made-up", allowPaths: /^/ };
    const { url } = await listen(createKeyProxy({ ...options, admit: (sent) => meter.admit(sent) }));
    const [answer] = await once(request(url + path, { method: "POST" }).end("x".repeat(400)), "response");
    expect(await buffer(answer)).toEqual(Buffer.from(body));
    await meter.settle();
    return meter.usage;
  }

  const packers = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync, zstd: zstdCompressSync };
  test.each(Object.entries(packers))("counts a response in %s, and passes it on as it is", async (encoding, pack) => {
    const usage = await exchange({ "content-encoding": encoding }, pack(BODIES["anthropic, streamed"]));
    expect(usage).toEqual({ tokens: 1234, costUsd: null });
  });

  test("estimates what is not reported or cannot be read, and does not count a count", async () => {
    expect((await exchange({}, "y".repeat(800))).tokens).toBe(300);
    expect((await exchange({ "content-encoding": "gzip" }, "not gzip".repeat(50_000))).tokens).toBeGreaterThan(0);
    expect((await exchange({}, '{"input_tokens":5}', "/v1/messages/count_tokens")).tokens).toBe(0);
  });
});

test.each([
  [{ "retry-after": "259200" }, 259_200_000],
  [{ "retry-after": "Fri, 01 Jan 2100 00:01:00 GMT" }, 60_000],
  [{ "retry-after-ms": "250", "retry-after": "1" }, 250],
  [{ "anthropic-ratelimit-unified-reset": "4102444900" }, 100_000],
  [
    { "x-ratelimit-limit-tokens": "9", "x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6m1.5s" },
    361_500,
  ],
  [
    { "x-ratelimit-limit-tokens": "9", "x-ratelimit-remaining-tokens": "8", "x-ratelimit-reset-tokens": "1s" },
    undefined,
  ],
  [{ "retry-after": "soon, 1" }, undefined],
])("%j ends a limit after %s ms", (headers, ms) => {
  vi.useFakeTimers({ now: Date.UTC(2100, 0) });
  onTestFinished(() => void vi.useRealTimers());
  expect(resetOf(headers)).toBe(ms && Date.now() + ms);
});

test("usage limits are read where the provider reports them", () => {
  const headers = {
    "anthropic-ratelimit-unified-5h-utilization": "0.29",
    "anthropic-ratelimit-requests-limit": "50",
    "anthropic-ratelimit-requests-remaining": "40",
  };
  expect(usageLimits(headers)).toEqual([
    { name: "5h", usedPercent: 29 },
    { name: "requests", usedPercent: 20 },
  ]);
});

describe("an agent", () => {
  const post = `fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST" }).then((r) => r.text())`;
  async function run(rig, model, script, fields) {
    const { url } = await listen(model);
    rig.assign("implement", { ...fields, config: agent(`touch new; node -e '(async () => { ${script} })()'`) });
    const [outcome] = await rig.run({ env: { ANTHROPIC_API_KEY: "made-up-model-key", ANTHROPIC_BASE_URL: url } });
    expect(rig.hub.checkpoints.map(filesOf)).toEqual([{ new: "" }]);
    return outcome;
  }

  test("that runs away is stopped at its allowance", async () => {
    const rig = workerRig();
    const model = vi.fn<() => void>((_request, response) => response.end(BODIES.anthropic));
    const allowance = { tokens: 3_000, costUsd: 1 };
    expect(await run(rig, model, `for (;;) await ${post}`, { allowance })).toMatchObject({ failure: "budget" });
    expect(model).toHaveBeenCalledTimes(3);
    expect(Object.keys(rig.hub.reports.at(-1))).toEqual(expect.arrayContaining(["chosen", "usage", "status"]));
    expect(rig.hub.finishes[0]).toMatchObject({
      usage: { tokens: 3 * 1234, costUsd: null },
      status: "command · context 1k · 4k tokens · cost unknown",
    });
  });

  test("is stopped within an endless response, once other jobs have spent the budget", async () => {
    const rig = workerRig();
    rig.hub.progress = async () => ({ allowance: { tokens: 50, costUsd: 1 } });
    const model = (_request, response) => response.write(events(...Array(100).fill({ delta: { text: "a" } })));
    const allowance = { tokens: 1e9, costUsd: 1 };
    expect(await run(rig, model, `await ${post}`, { allowance })).toMatchObject({ failure: "budget" });
  });

  test("does not sit out a wait of three days", async () => {
    const model = (_request, response) => response.writeHead(429, { "retry-after": "259200" }).end();
    const { failure, resetAt } = await run(workerRig(), model, `await ${post}; setInterval(() => {}, 1000)`);
    expect([failure, Math.round((resetAt - Date.now()) / 86_400_000)]).toEqual(["rate_limit", 3]);
  });

  test.each([
    [[529], "rate_limit"],
    [[401], "auth"],
    [[429, 200], "crash"],
  ])("that only exits after the answers %j ends in %s, with no time made up", async (statuses, failure) => {
    const script = `${`await ${post};`.repeat(statuses.length)} process.exit(1)`;
    const left = [...statuses];
    const outcome = await run(workerRig(), (_request, response) => response.writeHead(left.shift()).end(), script);
    expect(outcome).toEqual({ failure, detail: expect.any(String) });
  });
});
