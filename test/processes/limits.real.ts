// Each input at or past its limit in docs/limits.md, sent to a hub and a worker whose heaps are capped.
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { LIMITS } from "../../core/limits.ts";
import { post, puppet } from "../support/puppet.ts";
import { eventually, held, story } from "../support/story.ts";
import { hubProcess } from "./hub-process.ts";

const MiB = 2 ** 20;
const WORKER_HEAP_MIB = 96;

const fill = (unit: string, size: number) => unit.repeat(size / unit.length + 1).slice(0, size);

/** Says how long its body is, and never sends it: only a hub that does not wait for the body can answer. */
function announce(url: string, token: string, bytes: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${token}`, "content-length": bytes };
    const call = request(url, { method: "POST", headers }, (response) => {
      resolve(text(response).then((body) => (call.destroy(), `${response.statusCode} ${body}`)));
    });
    call.on("error", reject).flushHeaders();
  });
}

test("the longest issue and comment are read whole, however they nest", async () => {
  const it = await held();
  const hub = await hubProcess(it);
  const body = fill("[a](b ", LIMITS.postChars - 4) + " END";
  await expect(it.open("Too long", `${body}.`)).rejects.toThrow(/too long/i);
  const issue = await it.start("Long", body);
  expect((await puppet(it, issue)).duty.request.body).toBe(body);

  const deep = await it.start("Deep", fill(">", LIMITS.postChars));
  await eventually(async () => expect((await it.comments(deep))[0]).toMatch(/No quest was started.*nested/));

  const last = "\n\n/quest pause";
  await it.comment(fill("<!--x-->\n", LIMITS.postChars - last.length - 9).replace(/[^\n]*$/, "") + last, issue);
  await eventually(async () => expect((await it.ledger(issue)).quest.pausedBy).toBe("writer"));
  expect(hub.isAlive()).toBe(true);
});

test("a plan, a message, a change or a request past its limit is refused or cut, and the quest goes on", async () => {
  const it = await held();
  const hub = await hubProcess(it);
  await it.start();
  const worker = await puppet(it);
  const tasks = (count: number) => Array.from({ length: count }, (_, n) => ({ id: n, title: "A", description: "A" }));
  for (const count of [LIMITS.tasks + 1, 10_000]) {
    expect((await worker.tool("plan_submit", { tasks: tasks(count) })).reason).toMatch(/tasks: .*100/);
  }
  await worker.plan({ id: "a" });

  await worker.tool("msg_send", { to: "lead", text: fill("word ", 3 * MiB) });
  const [{ text: letter }] = (await it.ledger()).quest.messages;
  expect([letter.length, letter.slice(-5)]).toEqual([LIMITS.letterChars, "[cut]"]);

  const file = (path: string, bytes: number) => ({ path, mode: "100644", content: fill("AAAA", (bytes / 3) * 4) });
  const refusal = async (files: object[]) => (await worker.checkpoint("0".repeat(40), files)).message;
  const many = Array.from({ length: LIMITS.changeFiles + 1 }, (_, n) => file(`f${n}`, 3));
  expect(await refusal(many)).toMatch(/files: .*5000/);
  expect(await refusal([file("big", 27 * MiB)])).toBe('"big" is larger than 25 MiB.');
  expect(await refusal(["a", "b", "c"].map((path) => file(path, 17.25 * MiB)))).toMatch(/"c" takes the change past 50/);

  const url = (path: string) => `${it.hub.url}/worker/${path}`;
  expect(await announce(url("checkpoint"), worker.ticket, LIMITS.checkpointBytes + 1)).toMatch(/^413 .*72 MiB/);
  expect(await announce(url("tool"), worker.ticket, LIMITS.messageBytes + 1)).toMatch(/^413 .*4 MiB/);
  expect(await announce(url("claim"), "", 1e12)).toMatch(/^413 .*4 KiB/);
  expect(await announce(url("checkpoint"), "no ticket", 70 * MiB)).toMatch(/^401 /);
  expect(await announce(it.hub.webhookUrl, "", 1e12)).toMatch(/^413 .*25 MiB/);

  const send = async (body: string) => {
    const init = { method: "POST", headers: { authorization: `Bearer ${worker.ticket}` }, body };
    return (await (await fetch(url("checkpoint"), init)).json()).message;
  };
  expect(await send(`{"files":[${fill("{},", 69 * MiB)}{}]}`)).toMatch(/more than 50000 values\. Send fewer/);
  expect(await send(fill("[", 69 * MiB))).toMatch(/nested more than 64 deep/);

  expect(await post(it, "progress", worker.ticket, null)).toMatchObject({ status: 422 });
  await worker.pass();
  expect((await it.ledger()).quest.tasks).toMatchObject([{ id: "a", state: "done" }]);
  expect(hub.isAlive()).toBe(true);
});

test("an agent's endless line and outsized arguments are cut or refused, and its work is kept", async () => {
  const it = await story({
    fresh: true,
    runnerEnv: { NODE_OPTIONS: `--max-old-space-size=${WORKER_HEAP_MIB}` },
    script: {
      implement: (agent) => {
        agent.write("greet.txt", "hello\n");
        for (let mib = 0; mib < 300; mib++) agent.fs.writeFileSync(1, "x".repeat(2 ** 20));
        agent.fs.writeFileSync(1, "\n");
        for (const note of ["x".repeat(5e6), Array.from({ length: 1e6 }, () => [])]) {
          agent.say(agent.tool("task_update", { note }).output);
        }
        agent.done();
      },
    },
  });
  await it.start();
  await it.settle();
  expect(it.github.jobs()[0]!.log).toMatch(/x{7000}… \[cut\]/);
  expect(it.said("implement")).toEqual([expect.stringMatching(/Send less/), expect.stringMatching(/Send fewer/)]);
  expect(await it.file("quest/1", "greet.txt")).toBe("hello\n");
});
