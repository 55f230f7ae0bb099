import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WORKFLOW_PATH } from "../core/names.ts";
import { CLI, median, nodeTime } from "./measure.ts";

const FILES_PER_FOLDER = 100;

/** Milliseconds for `questline init` on an npm project with no remote: the first time, and with nothing to change. */
export function initTimes(files: number): { first: number; again: number } {
  const root = mkdtempSync(join(tmpdir(), "questline-bench-"));
  try {
    writeFileSync(join(root, "package.json"), '{"scripts": {"test": "node --test"}}');
    for (let n = 0; n < files; n++) {
      const folder = join(root, "src", String(Math.floor(n / FILES_PER_FOLDER)));
      if (n % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `${n}.js`), "export {};\n");
    }
    for (const args of [
      ["init", "--quiet"],
      ["add", "--all"],
    ])
      execFileSync("git", args, { cwd: root });
    const times = Array.from({ length: 11 }, () => {
      rmSync(join(root, ".github"), { recursive: true, force: true });
      const began = performance.now();
      execFileSync(process.execPath, [CLI, "init", root], { env: {} });
      return performance.now() - began;
    });
    if (!existsSync(join(root, WORKFLOW_PATH))) throw new Error("`init` wrote no workflow.");
    return { first: median(times), again: nodeTime(CLI, "init", root) };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
