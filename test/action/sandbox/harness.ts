/// <reference types="node" />
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener, type Server as HttpServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Server } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { issue } from "../../../action/sandbox/certificates.ts";
import { openSandbox, sandboxAvailable, type RunOptions, type SandboxOptions } from "../../../action/sandbox/index.ts";
import { removeDirectory } from "../../../action/workspace/directories.ts";
import { ACTION_DIR } from "../../../cli/assets.ts";

export const bridgeScript = join(ACTION_DIR, "bridge.cjs");

/** In CI a missing sandbox is a failure, never a skip. */
export const noSandbox = process.env.CI !== "true" && !(await sandboxAvailable());

export function scratch() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "questline-test-")));
  onTestFinished(() => removeDirectory(dir));
  return dir;
}

/** Writes files under a directory. Those that start with `#!` are executable. */
export function plant(dir: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content, { mode: content.toString().startsWith("#!") ? 0o755 : 0o644 });
  }
}

export function emptyCopy(dir = scratch()) {
  const copy = { tree: join(dir, "tree"), home: join(dir, "home") };
  for (const part of Object.values(copy)) mkdirSync(part);
  return copy;
}

export async function startSandbox(options: Partial<SandboxOptions> = {}) {
  const dir = scratch();
  const copy = emptyCopy(dir);
  const env = { HOME: join(dir, "runner"), PATH: `${dirname(process.execPath)}:${process.env.PATH}` };
  const sandbox = await openSandbox({ enabled: true, dir, allowedHosts: [], env, bridgeScript, log() {}, ...options });
  onTestFinished(() => sandbox.close());

  async function run(argv: string[], request: Partial<RunOptions> = {}) {
    const lines = { stdout: [] as string[], stderr: [] as string[] };
    const result = await sandbox.run({
      argv,
      copy,
      timeoutMs: 50_000,
      ...request,
      onLine(stream, line) {
        lines[stream].push(line);
        request.onLine?.(stream, line);
      },
    });
    return { ...result, stdout: lines.stdout.join("\n"), stderr: lines.stderr.join("\n") };
  }

  return {
    sandbox,
    copy,
    run,
    sh: (script: string, request?: Partial<RunOptions>) => run(["sh", "-c", script], request),
    node: (script: string, request?: Partial<RunOptions>) =>
      run(["node", "--input-type=module", "-e", script], request),
  };
}

export async function listen(what: RequestListener | Server, address = "127.0.0.1") {
  const server = typeof what === "function" ? createServer(what) : what;
  await once(server.listen(0, address), "listening");
  onTestFinished(() => (server.close() as HttpServer).closeAllConnections?.());
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://${address}:${port}` };
}

/** An HTTPS server with an authority of its own, as a company's registry has. */
export async function secureServer(hosts: string[], listener: RequestListener, address?: string) {
  const dir = scratch();
  const { authority, ...keys } = await issue(hosts, dir, process.env.PATH);
  const trusted = join(dir, "authority.pem");
  writeFileSync(trusted, authority);
  return { trusted, ...(await listen(createSecureServer(keys, listener), address)) };
}
