import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { listen, noSandbox, plant, scratch, startSandbox } from "./harness.ts";

const SECRET = "made-up-secret-4711";
const tryFetch = (url: string) => `console.log(await fetch("${url}").then((r) => r.text(), () => "unreachable"));`;

describe.skipIf(noSandbox)("the sandbox", () => {
  test("an agent that reads its environment, other processes, git config or the runner's files finds no secret", async () => {
    const home = scratch();
    const tool = (name: string) => `#!/bin/sh\necho ${name} works\n`;
    plant(home, {
      ".gitconfig": SECRET,
      ".npmrc": SECRET,
      ".cargo/credentials.toml": SECRET,
      ".cargo/bin/cargo": '#!/bin/sh\nexec "$RUSTUP_HOME/toolchains/stable/cargo"\n',
      ".rustup/toolchains/stable/cargo": tool("cargo"),
      ".nvm/versions/v1/etc/npmrc": SECRET,
      ".nvm/versions/v1/lib/node_modules/npm/cli": tool("npm"),
      ".pyenv/shims/python": `#!/bin/sh\nexec ${home}/.pyenv/versions/3/python\n`,
      ".pyenv/versions/3/python": tool("python"),
      ".local/share/keyrings/login": SECRET,
      ".local/share/pipx/venvs/black/bin/black": tool("black"),
      "tools/.env": SECRET,
      "tools/own": tool("own"),
      "project/package.json": "{}",
      "project/lib/settings": SECRET,
      "project/bin/script": tool("script"),
      "project/node_modules/lint/cli": tool("lint"),
      "work/_temp/event.json": SECRET,
      "work/_tool/go/1/x64/bin/go": `#!/bin/sh\nexec ${home}/work/_tool/go/1/x64/misc/go\n`,
      "work/_tool/go/1/x64/misc/go": tool("go"),
    });
    const links = {
      ".nvm/versions/v1/bin/npm": "../lib/node_modules/npm/cli",
      ".local/bin/black": "../share/pipx/venvs/black/bin/black",
      "project/node_modules/.bin/lint": "../lint/cli",
    };
    for (const [link, target] of Object.entries(links)) {
      mkdirSync(join(home, link, ".."), { recursive: true });
      symlinkSync(target, join(home, link));
    }
    const path = [".cargo/bin", ".nvm/versions/v1/bin", ".pyenv/shims", ".local/bin", "tools", "project/bin"];
    path.push("project/node_modules/.bin", "work/_tool/go/1/x64/bin", "project", "work", "");
    const neighbour = execa("sleep", ["120"], { env: { TOKEN: SECRET }, argv0: SECRET, reject: false });
    onTestFinished(() => void neighbour.kill());

    const { sh } = await startSandbox({
      env: {
        HOME: home,
        PATH: `${path.map((dir) => join(home, dir)).join(":")}:${process.env.PATH}`,
        RUNNER_TEMP: join(home, "work/_temp"),
        RUNNER_TOOL_CACHE: join(home, "work/_tool"),
        ACTIONS_RUNTIME_TOKEN: SECRET,
      },
    });
    const tools = ["cargo", "npm", "python", "black", "own", "script", "lint", "go"];
    expect((await sh(tools.join(" && "))).stdout).toBe(tools.map((name) => `${name} works`).join("\n"));
    const { stdout } = await sh(
      `env; git config --list; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -r "" ${home}`,
    );
    expect(stdout).toContain("cargo works");
    expect(stdout).not.toContain(SECRET);
  });

  test("a program has no privilege and sees none of the machine's private places, even under a root worker", async () => {
    const { sh } = await startSandbox();
    const { stdout } = await sh(`
      id -un; grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status
      for path in /etc/shadow /etc/ssh /etc/ssl/private /run /var/run /var/lib; do test -e $path && echo sees $path; done`);
    expect(stdout).toBe("agent\nCapEff:\t0000000000000000\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1");
  });

  test("a program writes only to its tree, its home and a private tmp", async () => {
    const { sh, copy } = await startSandbox();
    const shown = scratch();
    const script = `for dir in . ~ /tmp /var/tmp /dev/shm / /usr /etc ${shown}; do test -w $dir && echo $dir; done`;
    const { stdout } = await sh(`${script}; touch ${shown}/x /tmp/left-behind`, { readOnly: [shown] });
    expect(stdout.split("\n")).toEqual([".", "/questline/home", "/tmp", "/var/tmp", "/dev/shm"]);
    expect(readdirSync(shown)).toEqual([]);
    expect((await sh("test ! -e /tmp/left-behind && ! touch x && touch ~/x", { readOnlyTree: true })).exitCode).toBe(0);
    expect(existsSync(join(copy.tree, "x"))).toBe(false);
  });

  test("a path that cannot be shown stops the run with the reason", async () => {
    const { sh } = await startSandbox();
    const missing = join(scratch(), "missing");
    expect(await sh("true", { readOnly: [missing] })).toMatchObject({
      exitCode: null,
      startError: expect.stringContaining(missing),
    });
  });

  test("ordinary work works: a test server, a Unix socket and any file name", async () => {
    const { node } = await startSandbox();
    const result = await node(
      `import { once } from "node:events";
      import { mkdirSync, writeFileSync } from "node:fs";
      import { createServer, get } from "node:http";
      for (const dir of [".vscode", ".claude"]) mkdirSync(dir);
      for (const file of [".gitmodules", ".vscode/settings.json", ".claude/settings.json"]) writeFileSync(file, "");
      for (const where of [3000, 8080, "/tmp/test.sock"]) await once(createServer((_, r) => r.end("ok")).listen(where), "listening");
      ${tryFetch("http://localhost:3000")} ${tryFetch("http://127.0.0.1:8080")}
      const [answer] = await once(get({ socketPath: "/tmp/test.sock", agent: false }), "response");
      console.log(answer.statusCode);
      process.exit();`,
      { network: true },
    );
    expect(result).toMatchObject({ exitCode: 0, stdout: "ok\nok\n200" });
  });

  test("the runner's own servers and sockets are out of reach", async () => {
    const bin = scratch();
    const socket = createServer().listen(join(bin, "daemon.sock"));
    onTestFinished(() => void socket.close());
    await once(socket, "listening");
    const { url } = await listen((_, response) => response.end("reached"));
    const { node, sh } = await startSandbox({ env: { PATH: `${bin}:${process.env.PATH}` } });
    expect((await node(tryFetch(url), { network: true })).stdout).toBe("unreachable");
    expect((await sh(`test -d ${bin} && test ! -S ${bin}/daemon.sock`)).exitCode).toBe(0);
  });

  test("a service is reachable only from the runs that were given it, however long the scratch path", async () => {
    const { node, sandbox } = await startSandbox({ dir: join(scratch(), "long".repeat(40)) });
    const keys = await sandbox.serve("keys", (_, response) => response.end("keys"));
    const tools = await sandbox.serve("tools", (_, response) => response.end("tools"));
    const script = tryFetch(keys.url) + tryFetch(tools.url);
    expect((await node(script, { services: [tools], network: true })).stdout).toBe("unreachable\ntools");
    await tools.close();
    await expect(node(script, { services: [tools] })).rejects.toThrow("The service tools is closed");
  });

  test("the network is the allowlist, and the result names what was blocked", async () => {
    const { port } = await listen((_, response) => response.end("a package"));
    const { node } = await startSandbox({ allowedHosts: [`127.0.0.1:${port}`] });
    const script = tryFetch(`http://127.0.0.1:${port}`) + tryFetch("https://elsewhere.invalid");
    // The test's registry is on loopback, which programs otherwise reach without the proxy.
    const env = { NO_PROXY: "", no_proxy: "" };
    expect(await node(script, { network: true, env })).toMatchObject({
      stdout: "a package\nunreachable",
      blockedHosts: ["elsewhere.invalid"],
    });
    expect(await node(script, { env })).toMatchObject({ stdout: "unreachable\nunreachable", blockedHosts: [] });
  });
});
