import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CLI, nodeTime } from "./measure.ts";

const PROMPT = "Read the code that the task touches before changing it, and keep to its conventions.\n".repeat(40);

/** Milliseconds for `questline validate` on agent files of 3.5 kB, half of them native and half imported. */
export function validateTime(files: number): number {
  const root = mkdtempSync(join(tmpdir(), "questline-bench-"));
  const native = join(root, ".github/questline/agents");
  const imported = join(root, ".claude/agents");
  try {
    for (const folder of [native, imported]) mkdirSync(folder, { recursive: true });
    for (let n = 0; n < files; n += 2) {
      const fields = `role: qa\nobjective: Tests area ${n}.\ntools: [read, grep, edit]\npaths: [test/${n}]`;
      writeFileSync(join(native, `tester-${n}.yml`), `${fields}\nsystem_prompt: |\n${PROMPT.replace(/^/gm, "  ")}`);
      const front = `name: expert-${n}\ndescription: Knows area ${n}.\ntools: Read, Grep, Bash`;
      writeFileSync(join(imported, `expert-${n}.md`), `---\n${front}\n---\n${PROMPT}`);
    }
    const said = execFileSync(process.execPath, [CLI, "validate", root], { encoding: "utf8" });
    if (!said.startsWith(`${files + 8} agents`)) throw new Error(`Not every agent loaded: ${said}`);
    return nodeTime(CLI, "validate", root);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
