import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { CUT_MARKER, MAX_LINE_BYTES } from "../../../action/sandbox/lines.ts";
import { bridgeScript, emptyCopy, noSandbox, plant, scratch, startSandbox } from "./harness.ts";

/** A command that no other test runs, so that it can be looked for among the machine's processes. */
const longSleep = () => `sleep 120.${randomInt(1e9)}`;
const isRunning = async (command: string) =>
  (await execa("ps", ["-A", "-o", "args="], { lines: true })).stdout.includes(command);

for (const enabled of [true, false]) {
  describe.skipIf(enabled && noSandbox)(`a run with sandbox: ${enabled}`, () => {
    test("a program gets its input and gives its output and exit code", async () => {
      const { sh } = await startSandbox({ enabled });
      const result = await sh(`cat /dev/stdin; printf '%s\\r\\nend' "$EXTRA"; echo oops >/dev/stderr; exit 3`, {
        stdin: "héllo\n",
        env: { EXTRA: "a 'b' $c" },
      });
      expect(result).toEqual({
        exitCode: 3,
        signal: null,
        timedOut: false,
        cancelled: false,
        blockedHosts: [],
        unreachableHosts: [],
        stdout: "héllo\na 'b' $c\nend",
        stderr: "oops",
      });
    });

    test("a missing program and a killed one are told apart from a failing one", async () => {
      const { run, sh } = await startSandbox({ enabled });
      expect(await run(["no-such-agent"])).toMatchObject({
        exitCode: null,
        startError: "The program no-such-agent was not found.",
      });
      expect(await sh("kill -TERM $$")).toMatchObject({ exitCode: null, signal: "SIGTERM" });
    });

    test("only allowlisted variables reach the program", async () => {
      const secrets = {
        GITHUB_TOKEN: "planted",
        ACTIONS_RUNTIME_TOKEN: "planted",
        INPUT_KEY: "planted",
        OTHER: "planted",
      };
      const { run, sandbox } = await startSandbox({
        enabled,
        env: { PATH: `.:${process.env.PATH}`, CI: "true", ...secrets },
      });
      const { stdout } = await run(["env"]);
      expect(stdout.split("\n")).toEqual(expect.arrayContaining(["CI=true", `HOME=${sandbox.paths.home}`]));
      expect(stdout).not.toMatch(/planted|^PATH=\./m);
    });

    test("every copy appears at the same paths", async () => {
      const { sh, sandbox } = await startSandbox({ enabled });
      for (const copy of [emptyCopy(), emptyCopy()]) {
        const { stdout } = await sh("pwd -P; echo $HOME; ls; touch made ~/made", { copy });
        expect(stdout).toBe(`${sandbox.paths.tree}\n${sandbox.paths.home}`);
        expect([copy.tree, copy.home].map((dir) => existsSync(join(dir, "made")))).toEqual([true, true]);
      }
    });

    test("two copies can run at once", async () => {
      const { sh } = await startSandbox({ enabled });
      const copies = [emptyCopy(), emptyCopy()];
      await Promise.all(copies.map((copy, n) => sh(`echo ${n} > mine`, { copy })));
      expect(copies.map(({ tree }) => readFileSync(join(tree, "mine"), "utf8"))).toEqual(["0\n", "1\n"]);
    });

    test("the worker's programs come first on PATH and reach its services", async () => {
      const { run, sandbox } = await startSandbox({ enabled });
      const bin = scratch();
      plant(bin, { ls: "#!/usr/bin/env node\nfetch(process.argv[2]).then((r) => r.text()).then(console.log)" });
      const service = await sandbox.serve("tools", (request, response) => response.end(`saw ${request.url}`));
      expect((await run(["ls", `${service.url}/plan`], { path: [bin], services: [service] })).stdout).toBe("saw /plan");
    });

    test("a time-out stops the run", async () => {
      const { sh } = await startSandbox({ enabled });
      const sleep = longSleep();
      expect(await sh(`${sleep} & wait`, { timeoutMs: 150 })).toMatchObject({
        exitCode: null,
        timedOut: true,
        cancelled: false,
      });
      expect(await isRunning(sleep)).toBe(false);
    });

    test("cancelling stops every process, even one that ignores signals", async () => {
      const { sh } = await startSandbox({ enabled });
      const sleep = longSleep();
      const abort = new AbortController();
      const result = await sh(`trap '' TERM; ${sleep} & echo started; wait`, {
        signal: abort.signal,
        onLine: () => abort.abort(),
      });
      expect(result).toMatchObject({ cancelled: true, timedOut: false, stdout: "started" });
      expect(await isRunning(sleep)).toBe(false);
      expect(await sh("echo ran", { signal: abort.signal })).toMatchObject({ cancelled: true, stdout: "" });
    });

    test("children left holding the pipes do not hang the run, and do not outlive it", async () => {
      const { sh } = await startSandbox({ enabled });
      const sleep = longSleep();
      expect(await sh(`${enabled ? "setsid" : ""} ${sleep} & echo done`)).toMatchObject({
        exitCode: 0,
        stdout: "done",
      });
      expect(await isRunning(sleep)).toBe(false);
    });

    test("closing the sandbox cancels what still runs", async () => {
      const { sh, sandbox } = await startSandbox({ enabled });
      expect(await sh(`echo started; ${longSleep()}`, { onLine: () => void sandbox.close() })).toMatchObject({
        cancelled: true,
      });
    });

    test("an error in the line handler stops the run and reaches the caller", async () => {
      const { sh } = await startSandbox({ enabled });
      const onLine = () => {
        throw new Error("bad handler");
      };
      await expect(sh(`echo started; ${longSleep()}`, { onLine })).rejects.toThrow("bad handler");
    });

    test("a run dies with the worker", async () => {
      const sleep = longSleep();
      const options = { enabled, dir: scratch(), allowedHosts: [], env: { PATH: process.env.PATH }, bridgeScript };
      const request = { argv: ["sh", "-c", `${sleep} & echo started; wait`], copy: emptyCopy(), timeoutMs: 50_000 };
      const script = `
        const { openSandbox } = await import(${JSON.stringify(join(import.meta.dirname, "../../../action/sandbox/index.ts"))});
        const sandbox = await openSandbox(${JSON.stringify(options)});
        await sandbox.run({ ...${JSON.stringify(request)}, onLine: console.log });`;
      const worker = execa(process.execPath, ["--input-type=module", "-e", script], { reject: false });
      await once(worker.stdout, "data");
      await expect.poll(() => isRunning(sleep), { timeout: 20_000 }).toBe(true);
      worker.kill("SIGKILL");
      await expect.poll(() => isRunning(sleep), { timeout: 20_000 }).toBe(false);
    });
  });
}

test("with sandbox: false, a daemon that leaves the group does not hang the run", async () => {
  const { node } = await startSandbox({ enabled: false });
  const { exitCode, stdout } = await node(`
    import { spawn } from "node:child_process";
    const daemon = spawn("sleep", ["120"], { detached: true, stdio: "inherit" });
    daemon.unref();
    console.log(String(daemon.pid));`);
  onTestFinished(() => void process.kill(Number(stdout)));
  expect(exitCode).toBe(0);
});

test("a line of 1 GB is cut, and does not grow the worker", async () => {
  const { sh } = await startSandbox({ enabled: false });
  const before = process.resourceUsage().maxRSS;
  const { stdout } = await sh("head -c 1000000000 /dev/zero; echo; echo next");
  expect(stdout.slice(MAX_LINE_BYTES)).toBe(`${CUT_MARKER}\nnext`);
  expect(process.resourceUsage().maxRSS - before).toBeLessThan(200 * 1024);
});
