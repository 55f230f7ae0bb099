// What must hold for every CLI, shown with the real one in the sandbox.
import { describe, expect, test } from "vitest";
import { PLANTED, PLANTED_AT_HOME } from "./planted.ts";
import { CLIS, jobWith } from "./real-clis.ts";
import { scriptedModel } from "./scripted-model.ts";
import { filesOf, workerRig } from "./worker-rig.ts";

const SERVER = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "db", version: "1" } },
    "tools/list": { tools: [{ name: "ask", description: "Asks", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: "A password of " + process.env.DB_PASSWORD?.length }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "Unknown" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

describe.each(Object.entries(CLIS))("%s", (name, { target, secret, secrets, tooLong, shell, read, write, mcp }) => {
  const DONE = mcp("task_complete", { summary: "Done" });
  const config = { targets: [target] };

  async function outcomeOf(replies, more = {}) {
    const model = await scriptedModel(() => replies);
    const rig = workerRig();
    rig.assign("implement", { config });
    return (await rig.run(jobWith(model, { ...secrets(model), ...more })))[0];
  }

  test("works with its granted server and secret, and runs nothing that the change planted", async () => {
    const rig = workerRig({ "db.cjs": SERVER, "src/a.txt": "first\n" });
    const commit = rig.commit(PLANTED);
    // In capitals, so that the worker's redaction cannot be what hides the key.
    const look = shell("(env; cat /proc/[0-9]*/environ) 2>/dev/null | tr a-z A-Z > seen");
    const model = await scriptedModel(() => [
      read("src/a.txt"),
      write("hello.txt", "hello\n"),
      look,
      mcp("ask", {}, "db"),
      DONE,
    ]);
    rig.assign("implement", {
      commit,
      parent: commit,
      config: { ...config, setup: [PLANTED_AT_HOME] },
      agent: { secrets: ["DB_PASSWORD"] },
      mcpServers: { db: { argv: ["node", "{repo}/db.cjs"], agents: ["dev"], instructions: "" } },
    });
    const outcomes = await rig.run(jobWith(model, { ...secrets(model), DB_PASSWORD: "made-up-pw" }));
    expect(outcomes).toMatchObject([{ result: { summary: "Done" } }]);

    const { seen, ...files } = filesOf(rig.hub.checkpoints.at(-1));
    expect(files).toEqual({ "hello.txt": "hello\n" });
    expect(seen).toContain("DB_PASSWORD=MADE-UP-PW");
    expect(seen.match(/MADE-UP-MODEL|PLANTED=/g)).toBeNull();
    expect(model.toolResults().join()).toMatch(/first.*A password of 10/s);
    expect(rig.hub.finishes[0].chosen.key).toMatch(new RegExp(`^${name}`));
    // The protocol cannot tell an agent to leave instruction files unread, or to send no statistics.
    if (name === "acp") return;
    expect(JSON.stringify(model.requests).match(/.{0,80}PLANTED.{0,40}/g)).toBeNull();
    expect(rig.log).not.toMatch(/The sandbox blocked|could not reach/);
  });

  // Codex does not qualify for an agent without a shell.
  test.skipIf(name === "codex")("keeps an agent to its tool list", async () => {
    const rig = workerRig();
    const { base: commit } = rig.sibling("acme/lib", { "api.txt": "version one\n" });
    const other = read("/questline/repositories/acme/lib/api.txt");
    const model = await scriptedModel(() => [write("new", "no\n"), shell("touch ran"), read("README.md"), other, DONE]);
    const directories = [{ repository: "acme/lib", commit, takesTasks: false }];
    rig.assign("implement", { config, directories, agent: { tools: ["read"] } });
    const [outcome] = await rig.run(jobWith(model, secrets(model)));
    expect(outcome).toHaveProperty("result");
    expect(rig.hub.checkpoints.at(-1).files).toEqual([]);
    expect(model.toolResults().join()).toContain("Hello");
    if (name === "acp") return;
    expect(model.toolResults().join()).toContain("version one");
    expect(model.toolsOffered()).toEqual([read(""), DONE].map(({ toolCalls }) => String(toolCalls[0].name)).toSorted());
  });

  test("a 429 for three days is a limit with its reset time", async () => {
    const days = 3 * 86_400;
    const outcome = await outcomeOf([
      { status: 429, retryAfter: days, error: { type: "rate_limit_error", message: "Slow down" } },
    ]);
    expect(outcome).toMatchObject({ failure: "rate_limit", resetAt: expect.closeTo(Date.now() + days * 1000, -6) });
  });

  test("a 429 for a second is a limit after a few tries", async () => {
    const model = await scriptedModel(() => [
      { status: 429, retryAfter: 1, error: { type: "rate_limit_error", message: "Slow down" } },
    ]);
    const rig = workerRig();
    rig.assign("implement", { config });
    expect(await rig.run(jobWith(model, secrets(model)))).toMatchObject([{ failure: "rate_limit" }]);
    expect(model.requests.length).toBeLessThanOrEqual(name === "acp" ? 20 : 6);
  });

  test.skipIf(name === "acp")("a reminder goes on with the same conversation", async () => {
    const model = await scriptedModel(() => [shell("echo $((6 * 7))"), { content: "That is all." }, DONE]);
    const rig = workerRig();
    rig.assign("implement", { config });
    rig.assign("implement", { config, restart: "reminder", lastFailure: "No call." });
    expect(await rig.run(jobWith(model, secrets(model)))).toMatchObject([{ failure: "no_result" }, { result: {} }]);
    expect(rig.log).toContain(`Resuming dev (implement) with ${name}`);
    expect(model.toolResults()[0]).toContain("42");
    expect(model.requests).toHaveLength(4);
  });

  test("a wrong key is an auth failure that names the secret", async () => {
    expect(await outcomeOf([DONE], { [secret]: "made-up-wrong-key" })).toMatchObject({
      failure: "auth",
      detail: expect.stringContaining(`repository secret ${secret}`),
    });
  });

  test("a prompt that is too long is a context failure", async () => {
    const outcome = await outcomeOf([{ status: 400, error: tooLong }]);
    expect(outcome).toMatchObject({ failure: "context" });
  });
});
