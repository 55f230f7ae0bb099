// `questline board` and `questline usage`, built, with no hub running.
import { once } from "node:events";
import { get } from "node:http";
import { expect, test } from "vitest";
import { eventually } from "../support/story.ts";
import { abandoned } from "./terminal.ts";
import { caller, QUEST } from "./visitors.ts";

test("the terminal shows the board and usage, keeps an agent's text as text, and reads no ledger twice", async () => {
  const { it, questline } = await abandoned();
  const printed = async (...args: string[]) => (await questline(...args).run).stdout;
  expect(await printed("board")).toMatch(
    /Needs you \(1\)\n {2}#1 Greet people\n.*0\/1 tasks · \$1\.50\+.*\n +Question q1 from dev: Red(\[2J)? \| @ann <b>blue<\/b>\?\n.*issues\/1$/,
  );
  const before = it.traffic.length;
  expect(await printed("board", "--md")).toContain("\\| @\u2060ann &lt;b>blue&lt;/b>? | 0/1 | $1.50+ |");
  expect(await printed("usage", "--since", "7d")).toMatch(
    /^big +\$1\.50 +12K +[\d.]+ +1$[^]*^Total +\$1\.50\+ +12K +1 +2$/m,
  );
  expect(JSON.stringify(it.traffic.slice(before).map(({ requestBody }) => requestBody))).not.toContain("Blob");

  const { total, by } = JSON.parse(await printed("usage", "--json", "--since", "all"));
  expect([total.tokens, by.agent[0].name, by.outcome[0].name]).toEqual([12_000, "dev", "open"]);
  expect(await questline("usage", "--since", "soon").run).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Give days or weeks"),
  });

  const { run, seen } = questline("board", "--json", "--watch");
  const states = () =>
    seen.text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).quests[0].state);
  await eventually(() => expect(states()).toEqual(["needs_you"]));
  await it.comment("/quest cancel");
  await (await it.startHub()).sweep();
  await eventually(() => expect(states().at(-1)).toBe("finished"));
  run.kill("SIGINT");
  expect((await run).exitCode).toBe(0);
});

test("`board --web` serves data to the holder of its link, and to no other site", async () => {
  const { web } = await abandoned();
  const { origin, hash } = (await web()).link;
  const key = { "x-questline": hash.slice("#key=".length) };
  const [rebound] = await once(get(`${origin}/api/board`, { headers: { ...key, host: "example.com" } }), "response");
  const forged = await caller(origin, key)(QUEST, {}, { origin: "https://example.com" });
  expect([rebound.resume().statusCode, forged.status, (await caller(origin)("board")).status]).toEqual([421, 403, 401]);
  expect((await caller(origin, key)(QUEST)).title).toBe("Greet people");
});
