// What finished quests cost an open one, and a clone.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { HISTORY } from "../app/ledger-history.ts";
import type { Ledger } from "../core/ledger.ts";
import { LEDGER_BRANCH, ledgerPath } from "../core/names.ts";
import { NOTHING } from "../core/records.ts";
import { median } from "./measure.ts";
import { isGreen, until, withLocal } from "./quest.ts";
import { withSample } from "./sample.ts";

const FIXTURE = readFileSync(join(import.meta.dirname, "../test/fixtures/ledger-1.json"), "utf8");
const SAMPLE = JSON.parse(FIXTURE) as Ledger;
const TODAY = new Date().toISOString().slice(0, 10);
const git = execa({ env: { GIT_CONFIG_GLOBAL: "/dev/null" } });

function noise(seed: string, bytes: number, encoding: "hex" | "base64"): string {
  return createHash("shake256", { outputLength: bytes }).update(seed).digest(encoding);
}

/** With SHAs, seals and a request of its own, which git cannot pack as a difference from another's. */
function finished(number: number, cursor = 0): string {
  const request = { ...SAMPLE.request, body: noise(`body ${number}`, 400, "base64") };
  const text = JSON.stringify({ ...SAMPLE, number, request, cursor, ended: "merged" }, null, 1);
  return text.replace(/[0-9a-f]{40,}/g, (sha) => noise(`${sha} ${number}`, sha.length / 2, "hex"));
}

/** For `git fast-import`. The message stands in for GitHub's signature. */
function commit(branch: string, id: string, files: [string, string][], from = ""): string {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const changes = files.map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`).join("");
  const head = `commit refs/heads/${branch}\ncommitter bench <bench@example.com> 1800000000 +0000\n`;
  return head + data(noise(id, 570, "base64")) + from + changes;
}

/** At its worst: the history is as long as it gets, and all the quests ended this month. The first numbers are left free. */
async function addLedgers(dir: string, quests: number): Promise<void> {
  const numbers = Array.from({ length: quests }, (_, index) => index + 10);
  // Any more would use up the day's budget.
  const days = { [TODAY]: { ...NOTHING, tokens: 1 } };
  const spending = JSON.stringify(Object.fromEntries(numbers.map((number) => [number, days])));
  const files = numbers.map((number): [string, string] => [ledgerPath(number), finished(number)]);
  const saves = numbers
    .slice(-HISTORY.commitsOnBranch)
    .map((number) => commit(LEDGER_BRANCH, `save ${number}`, [[ledgerPath(number), finished(number, 1)]]));
  const root = commit(LEDGER_BRANCH, "root", [...files, [`spending/${TODAY.slice(0, 7)}.json`, spending]]);
  await git({ cwd: dir, input: root + saves.join("") })`git fast-import --quiet`;
}

export function questBeside(quests: number): Promise<{ requests: number; ms: number }> {
  return withSample({}, async (dir) => {
    await addLedgers(dir, quests);
    return await withLocal(dir, 100, async (local) => {
      await git({ cwd: dir })`git push --quiet ${local.pushUrl} ${LEDGER_BRANCH}`;
      const before = await local.stats();
      const began = Date.now();
      await local.start();
      await until(() => isGreen(local.rest));
      const ms = Date.now() - began;
      return { ms, requests: (await local.stats()).requests - before.requests };
    });
  });
}

async function clone(dir: string): Promise<{ mib: number; ms: number }> {
  await git({ cwd: dir })`git repack -adfq`;
  const times: number[] = [];
  let kib = 0;
  while (times.length < 3) {
    const into = await mkdtemp(join(tmpdir(), "questline-bench-"));
    times.push((await git`git clone --quiet --no-local ${dir} ${into}`).durationMs);
    kib = Number(/size-pack: (\d+)/.exec((await git({ cwd: into })`git count-objects -v`).stdout)?.[1]);
    await rm(into, { recursive: true });
  }
  return { mib: kib / 1024, ms: median(times) };
}

/** Against the same repository without the ledgers. Each quest has left one commit, which adds a file of 2 kB. */
export function cloneCost(quests: number): Promise<{ addedMiB: number; sizeRatio: number; timeRatio: number }> {
  return withSample({}, async (dir) => {
    const merges = Array.from({ length: quests }, (_, n) => {
      const file: [string, string] = [`parts/${n % 200}/${n}.js`, noise(`code ${n}`, 1_000, "hex")];
      return commit("main", `merge ${n}`, [file], n === 0 ? "from refs/heads/main^0\n" : "");
    });
    await git({ cwd: dir, input: merges.join("") })`git fast-import --quiet`;
    const without = await clone(dir);
    await addLedgers(dir, quests);
    const { mib, ms } = await clone(dir);
    return { addedMiB: mib - without.mib, sizeRatio: mib / without.mib, timeRatio: ms / without.ms };
  });
}
