// What a large install, a large repository and the sandbox cost.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { allowedEnvironment } from "../action/sandbox/environment.ts";
import { median } from "./measure.ts";
import { firstJobTimes, isGreen, until, withLocal } from "./quest.ts";
import { AGENT_STARTED, chain, ENDED, withSample } from "./sample.ts";

const FILES_IN_FOLDER = 10;
const PAIRS = 5;
const TEST_FILES = 20;
/** A unit test's usual work: a start of Node, files, a server on a port, and some computing. */
const TEST_FILE = `const { test } = require("node:test"), assert = require("node:assert");
test("serves what it stored", async () => {
  const dir = fs.mkdtempSync("scratch-");
  for (let n = 0; n < 200; n++) fs.writeFileSync(dir + "/" + n, zlib.gzipSync(String(n).repeat(2000)));
  const server = http.createServer(({ url }, response) => response.end(zlib.gunzipSync(fs.readFileSync(dir + url))));
  await events.once(server.listen(0, "127.0.0.1"), "listening");
  for (let n = 0; n < 50; n++) {
    const [answer] = await events.once(http.get("http://127.0.0.1:" + server.address().port + "/" + n), "response");
    assert.equal((await answer.toArray()).join(""), String(n).repeat(2000));
  }
  server.close();
  fs.rmSync(dir, { recursive: true });
});
`;
const IMPORTS = ["fs", "zlib", "http", "events"].map((name) => `const ${name} = require("node:${name}");\n`).join("");

/** For each agent of a job but the first, the milliseconds from the last line of what ran before it to its own first. */
export async function warmStarts(files: number): Promise<number[]> {
  const install = `for (let n = 0; n < ${files}; n++) {
    const folder = Math.floor(n / ${FILES_IN_FOLDER}), dir = "node_modules/" + (folder % 1000) + "/" + folder;
    if (n % ${FILES_IN_FOLDER} === 0) fs.mkdirSync(dir, { recursive: true });
    fs.writeFileSync(dir + "/" + n + ".js", "exports.value = " + n);
  }`;
  // As a test run does, each task writes into the install.
  const prelude = "mkdir node_modules/.cache; echo cached > node_modules/.cache/result";
  const timesOf = await withSample({ graph: chain(3), setup: [`node -e '${install}'`], prelude }, timesOfQuest);
  const ends = timesOf(`| ${ENDED}`);
  const starts = timesOf(`| ${AGENT_STARTED}`).slice(1);
  return starts.map((start) => start - (ends.findLast((end) => end < start) ?? Number.NaN));
}

/** A quest's `verify` and the same command outside, in turns, so that a change in the machine's load falls on both. */
export function sandboxCost(): Promise<{ ratio: number; outsideMs: number; idleMs: number }> {
  const more = Object.fromEntries(Array.from({ length: TEST_FILES }, (_, n) => [`${n}.test.cjs`, IMPORTS + TEST_FILE]));
  return withSample({ more, verify: ["node --test", ":"] }, async (cwd) => {
    const outside = execa({ cwd, env: allowedEnvironment(process.env), extendEnv: false, stdin: "ignore" });
    const pairs: { ratio: number; outsideMs: number; idleMs: number }[] = [];
    while (pairs.length < PAIRS) {
      const timesOf = await timesOfQuest(cwd);
      const [testsMs = Number.NaN, idleMs = Number.NaN] = timesOf("Running verify:").map(
        (start) => (timesOf(`| ${ENDED}`).find((end) => end > start) ?? Number.NaN) - start,
      );
      const outsideMs = await timed(() => outside`bash -e -c ${"node --test"}`);
      pairs.push({ ratio: testsMs / outsideMs, outsideMs, idleMs });
    }
    const usual = (key: keyof (typeof pairs)[number]): number => median(pairs.map((pair) => pair[key]));
    return { ratio: usual("ratio"), outsideMs: usual("outsideMs"), idleMs: usual("idleMs") };
  });
}

function timesOfQuest(repository: string): ReturnType<typeof firstJobTimes> {
  return withLocal(repository, 0, async (local) => {
    await local.start();
    // The times come from the log, and asking often would take processor time from what is measured.
    await until(() => isGreen(local.rest), 2_000);
    return firstJobTimes(local.rest);
  });
}

export async function checkoutTime(repository: string): Promise<number> {
  const dir = mkdtempSync(join(tmpdir(), "questline-bench-"));
  try {
    return await timed(() => execa("git", ["clone", "--quiet", "--depth=1", `file://${repository}`, dir]));
  } finally {
    await execa("rm", ["-rf", dir]);
  }
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}
