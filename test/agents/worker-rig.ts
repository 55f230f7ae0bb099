// The real worker, git and sandbox around a hub that lives in memory.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import type { WorkerOptions } from "../../action/job.ts";
import { sandboxAvailable } from "../../action/sandbox/index.ts";
import { runWorker } from "../../action/worker.ts";
import { ACTION_DIR } from "../../cli/assets.ts";
import type { Config } from "../../core/config.ts";
import type { Checkpoint, Chore, Duty, Finish, Hub, Progress, ToolCall, ToolReply } from "../../core/messages.ts";
import { explain } from "../../core/schema.ts";
import type { AssignmentKind } from "../../core/team.ts";
import { TOOL_ARGUMENTS, type ToolName } from "../../core/tools.ts";
import { type AssignmentFields, assignmentOf } from "./assignments.ts";

/** No folder of this machine's own, so that no agent CLI that happens to be installed is ever found. */
export const SYSTEM_PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;

export const sandbox = await sandboxAvailable();
export const agent = (script: string, config: Partial<Config> = {}): Partial<Config> => ({
  sandbox,
  targets: [{ cli: "command", argv: ["sh", "-c", script] }],
  ...config,
});
export const PLAN = `questline-tool plan_submit '{"tasks":[{"id":"a","title":"A","description":"Do it"}]}'`;
export const DONE = `questline-tool task_complete '{"summary":"Done"}'`;
export const APPROVE = `questline-tool verdict_submit '{"verdict":"approve","summary":"Fine"}'`;

export class MemoryHub implements Hub {
  queue: Duty[] = [];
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

function repositoryAt(origin: string, files: Record<string, string>) {
  const identity = ["-c", "user.name=writer", "-c", "user.email=writer@example.com"];
  const git = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: origin, env: { PATH: SYSTEM_PATH }, encoding: "utf8" }).trim();
  function commit(changes: Record<string, string | null>) {
    for (const [path, content] of Object.entries(changes)) {
      mkdirSync(dirname(join(origin, path)), { recursive: true });
      if (content === null) rmSync(join(origin, path));
      else writeFileSync(join(origin, path), content);
    }
    git("add", "--all");
    git("commit", "--quiet", "--message", "Change");
    return git("rev-parse", "HEAD");
  }
  mkdirSync(origin, { recursive: true });
  git("init", "--quiet");
  return { origin, git, commit, base: commit(files), remove: () => rmSync(origin, { recursive: true, force: true }) };
}

export function workerRig(files: Record<string, string> = { "README.md": "Hello\n" }) {
  const dir = temporaryDirectory();
  for (const name of ["temp", "home"]) mkdirSync(join(dir, name));
  const sibling = (name: string, contents: Record<string, string>) => repositoryAt(join(dir, `${name}.git`), contents);
  const { origin, git, commit, base } = sibling("acme/app", files);

  const rig = {
    dir,
    origin,
    base,
    commit,
    git,
    sibling,
    hub: new MemoryHub(),
    log: "",
    assign(kind: AssignmentKind, fields?: AssignmentFields) {
      rig.hub.queue.push(assignmentOf(kind, fields, base));
    },
    chore(kind: Chore["kind"], { onto = base, ...fields }: AssignmentFields & { onto?: string }) {
      const { id, rules, secrets, commit: head, parent } = assignmentOf("plan", fields, base);
      rig.hub.queue.push({ id, kind, rules, secrets, commit: head, parent, onto });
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
        scripts: { bridge: join(ACTION_DIR, "bridge.cjs"), tool: join(ACTION_DIR, "questline-tool.cjs") },
        write: (text) => (rig.log += text),
        ...options,
      });
      return rig.hub.finishes.map(({ outcome }) => outcome);
    },
  };
  return rig;
}
