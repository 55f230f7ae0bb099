// A user's repository and home, and `questline run` in it with a script on its input.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, vi } from "vitest";
import { CLI, questline } from "./command.ts";
import { folder } from "./folder.ts";
import { hasSandbox } from "./story.ts";

/** The paths of `files` start with `repo/`, `home/` or `bin/`. */
export async function project(files: Record<string, string>) {
  const dir = await folder();
  const write = async (more: Record<string, string>) => {
    for (const [path, text] of Object.entries(more)) {
      await mkdir(dirname(join(dir, path)), { recursive: true });
      await writeFile(join(dir, path), text, { mode: path.startsWith("bin/") ? 0o755 : 0o644 });
    }
  };
  await write({ "repo/README.md": "An app.\n", "tmp/.keep": "", ...files });
  const env = { PATH: `${dir}/bin:${process.env.PATH}`, HOME: join(dir, "home"), TMPDIR: join(dir, "tmp") };
  const options = { cwd: join(dir, "repo"), env, extendEnv: false };
  const sh = async (script: string) => (await execa("sh", ["-ec", script], options)).stdout;
  await sh(`git init -qb trunk; git config user.name Writer; git config user.email writer@example.com
    git add -A; git commit -qm Start`);
  const run = (args: string[], input = "", more = {}) => {
    const all = ["run", ...args, ...(hasSandbox || "bin/bwrap" in files ? [] : ["--no-sandbox"])];
    return questline(all, { cwd: options.cwd, env: { ...env, ...more }, input, detached: true });
  };
  /** The same on a terminal, in a line for the shell that has the command in place of `run`. */
  const onTerminal = (line: string) => {
    const script = `run() { "$NODE" "$CLI" run ${hasSandbox ? "" : "--no-sandbox"} "$@"; }; ${line}`;
    const started = execa("python3", ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", "bash", "-c", script], {
      ...options,
      env: { ...env, NODE: process.execPath, CLI, TERM: "xterm", NO_COLOR: "1" },
      timeout: 80_000,
    });
    let shown = "";
    started.stdout.on("data", (text) => (shown += String(text)));
    onTestFinished(async () => {
      started.kill();
      await started.catch(() => {});
    });
    const sees = (text: string) => vi.waitFor(() => expect(shown).toContain(text), 60_000);
    return { sees, type: (keys: string) => started.stdin.write(keys) };
  };
  return { dir, write, sh, run, onTerminal };
}
