import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { download } from "../../action/attachments.ts";
import { LIMITS } from "../../core/limits.ts";

test("downloads stop at the limits whatever the server declares, leave no part, and outlast one failure", async () => {
  const asked: string[] = [];
  const tokens: unknown[] = [];
  const full = Buffer.alloc(LIMITS.attachmentBytes);
  const server = createServer(({ url = "", headers }, response) => {
    const name = url.replace(/.*\//, "");
    asked.push(name);
    if (headers.authorization) tokens.push(headers.authorization);
    if (name === "loop") return void response.writeHead(302, { location: url }).end();
    if (name === "flaky" && asked.at(-2) !== name) return void response.writeHead(503).end();
    // Written in two parts, it has no declared length.
    response.write(name === "flaky" ? "" : full);
    response.end(name === "full" ? "" : "more");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const dir = mkdtempSync(join(tmpdir(), "questline-test-"));
  onTestFinished(() => (server.close().closeAllConnections(), rmSync(dir, { recursive: true })));
  const site = `http://127.0.0.1:${(server.address() as { port: number }).port}`;

  const names = ["endless", "loop", "flaky", "full", "full", "full", "full"];
  const attachments = names.map((name) => ({ url: `${site}/user-attachments/files/1/${name}` }));
  const { unfetched } = await download(attachments, { site, dir, signal: new AbortController().signal });
  expect(unfetched.map(({ why }) => why)).toEqual(["too_large", "failed", "too_large"]);
  expect(readdirSync(dir)).toEqual(["3-flaky", "4-full", "5-full", "6-full"]);
  expect({ tokens, loops: asked.filter((name) => name === "loop").length }).toEqual({ tokens: [], loops: 4 });
});
