// The real worker, git and sandbox around a hub that lives in memory.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import type { WorkerOptions } from "../../action/job.ts";
import { runWorker } from "../../action/worker.ts";
import type { Assignment, Checkpoint, Finish, Hub, Progress, ToolCall, ToolReply } from "../../core/messages.ts";
import { explain } from "../../core/schema.ts";
import type { AssignmentKind } from "../../core/team.ts";
import { TOOL_ARGUMENTS, type ToolName } from "../../core/tools.ts";
import { type AssignmentFields, assignmentOf } from "./assignments.ts";

/** No folder of this machine's own, so that no agent CLI that happens to be installed is ever found. */
export const SYSTEM_PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;

export class MemoryHub implements Hub {
  queue: Assignment[] = [];
  reports: Progress[] = [];
  calls: ToolCall[] = [];
  checkpoints: Checkpoint[] = [];
  finishes: Finish[] = [];

  async claim() {
    return this.queue.shift() ?? null;
  }
  async progress(progress: Progress) {
    this.reports.push(progress);
  }
  async callTool(call: ToolCall): Promise<ToolReply> {
    this.calls.push(call);
    const { error } = TOOL_ARGUMENTS[call.name as ToolName].safeParse(call.arguments);
    return error ? { ok: false, reason: explain(error).join("\n") } : { ok: true, result: { accepted: true } };
  }
  async checkpoint(checkpoint: Checkpoint) {
    this.checkpoints.push(checkpoint);
  }
  async finish(finish: Finish) {
    this.finishes.push(finish);
    return this.queue.shift() ?? null;
  }
}

export function temporaryDirectory() {
  const dir = mkdtempSync(join(tmpdir(), "questline-worker-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 10 }));
  return dir;
}

export function filesOf({ files }: Checkpoint) {
  return Object.fromEntries(
    files.map((file) => [file.path, "content" in file ? Buffer.from(file.content, "base64").toString() : null]),
  );
}

export function workerRig(files: Record<string, string> = { "README.md": "Hello\n" }) {
  const dir = temporaryDirectory();
  const origin = join(dir, "origin");
  const identity = ["-c", "user.name=writer", "-c", "user.email=writer@example.com"];
  const git = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: origin, env: { PATH: SYSTEM_PATH }, encoding: "utf8" }).trim();
  function commit(changes: Record<string, string>) {
    for (const [path, content] of Object.entries(changes)) {
      mkdirSync(dirname(join(origin, path)), { recursive: true });
      writeFileSync(join(origin, path), content);
    }
    git("add", "--all");
    git("commit", "--quiet", "--message", "Change");
    return git("rev-parse", "HEAD");
  }
  for (const name of ["origin", "temp", "home"]) mkdirSync(join(dir, name));
  git("init", "--quiet");
  const base = commit(files);

  const rig = {
    dir,
    origin,
    base,
    commit,
    git,
    hub: new MemoryHub(),
    log: "",
    assign(kind: AssignmentKind, fields?: AssignmentFields) {
      rig.hub.queue.push(assignmentOf(kind, fields, base));
    },
    /** Works through the queue, and returns the outcomes. */
    async run({ env, ...options }: Partial<WorkerOptions> = {}) {
      await runWorker({
        hub: rig.hub,
        attempt: "7-a",
        cloneUrl: pathToFileURL(origin).href,
        token: "made-up-job-token",
        dir: join(dir, "temp"),
        env: { PATH: SYSTEM_PATH, HOME: join(dir, "home"), ...env },
        scripts: {
          bridge: join(import.meta.dirname, "../../action/sandbox/bridge.ts"),
          tool: join(import.meta.dirname, "../../action/tools/questline-tool.ts"),
        },
        write: (text) => (rig.log += text),
        ...options,
      });
      return rig.hub.finishes.map(({ outcome }) => outcome);
    },
  };
  return rig;
}
