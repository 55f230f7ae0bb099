// The built command, run as a user runs it.
import { resolve } from "node:path";
import { execa, type Options } from "execa";
import { onTestFinished } from "vitest";
import type { Story } from "./story.ts";

export const CLI = resolve("dist/cli/questline.js");

export function questline(args: string[], options: Pick<Options, "cwd" | "env" | "input" | "detached"> = {}) {
  const env = { PATH: process.env.PATH, ...options.env };
  const run = execa(process.execPath, [CLI, ...args], {
    ...options,
    env,
    extendEnv: false,
    reject: false,
    timeout: 80_000,
  });
  onTestFinished(async () => {
    run.kill();
    await run;
  });
  return run;
}

/** What a person sets to point the command at the stand-in. */
export function userEnv({ github }: Story, role: keyof Story["github"]["tokens"] = "admin") {
  return { GITHUB_API_URL: github.apiUrl, GH_TOKEN: github.tokens[role] };
}
