import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Writes a git directory by hand, which is quicker than `git init` and takes no hooks from a template. */
export function writeGitDirectory(dir: string, files: Record<string, string>): void {
  for (const name of ["objects/pack", "refs/heads", "hooks"]) mkdirSync(join(dir, name), { recursive: true });
  for (const [name, content] of Object.entries({
    HEAD: "ref: refs/heads/work\n",
    ...files,
  })) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}
