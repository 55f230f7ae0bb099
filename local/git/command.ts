import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";

/** Git's whole environment, so that nothing in the user's own configuration changes what it does. */
export function gitEnvironment(): Record<string, string> {
  return {
    PATH: process.env.PATH ?? "",
    LC_ALL: "C",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
  };
}

export interface GitOptions {
  input?: string | Uint8Array;
  /** Exit code 1 is this command's way of saying "no". */
  mayDecline?: boolean;
}

/** Runs git in `dir` and gives its output, or undefined when it declined. */
export async function git(dir: string, args: string[], options: GitOptions = {}): Promise<string | undefined> {
  const { input, mayDecline } = options;
  const result = await execa("git", args, {
    cwd: dir,
    env: gitEnvironment(),
    extendEnv: false,
    reject: false,
    // Out of reach of Ctrl-C, after which work is still being saved.
    detached: true,
    stripFinalNewline: false,
    input: input ?? "",
  });
  if (!result.failed) return result.stdout;
  if (mayDecline && result.exitCode === 1) return undefined;
  throw new Error(`git ${args[0]} failed: ${result.stderr?.trim() || result.shortMessage}`);
}

/** Lays out an empty git directory, which is quicker than `git init`. */
export async function createGitDirectory(dir: string, branch: string, config: string): Promise<void> {
  const folders = ["objects/pack", "objects/info", "refs/heads", "refs/tags"];
  await Promise.all(folders.map((folder) => mkdir(join(dir, folder), { recursive: true })));
  await writeFile(join(dir, "HEAD"), `ref: refs/heads/${branch}\n`);
  await writeFile(join(dir, "config"), `[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n${config}`);
}
