// The built command, in a home of its own.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { crew } from "../support/puppet.ts";
import { eventually, held } from "../support/story.ts";

/** A quest that waits for an answer, whose hub has gone. */
export async function abandoned() {
  const it = await held({ visibility: "private" });
  const [worker] = await crew(it, "dev");
  await worker.tool("ask", { to: "human", question: "Red\u001B[2J | @ann <b>blue</b>?" });
  await worker.fail("crash", {}, { model: "big", usage: { tokens: 12_000, costUsd: 1.5 } });
  await it.hubSettles();
  await it.hub.close();
  const home = await mkdtemp(join(tmpdir(), "questline-test-"));
  onTestFinished(() => rm(home, { recursive: true, force: true }));
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    GITHUB_API_URL: it.github.apiUrl,
    GH_TOKEN: it.github.tokens.writer,
  };
  const questline = (...args: string[]) => {
    const options = { cwd: home, env, extendEnv: false, reject: false };
    const run = execa(process.execPath, [resolve("dist/cli/questline.js"), ...args, "--repo", "acme/app"], options);
    const seen = { text: "" };
    run.stdout.on("data", (chunk) => (seen.text += chunk));
    onTestFinished(async () => {
      run.kill();
      await run;
    });
    return { run, seen };
  };
  const web = async () => {
    const { run, seen } = questline("board", "--web");
    const link = await eventually(() => new URL(/http:\S+/.exec(seen.text)![0]));
    return { link, stop: () => (run.kill("SIGINT"), run) };
  };
  return { it, questline, web };
}
