import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Skill } from "../core/team.ts";

/** Gives each skill a folder in `dir`, and returns `dir`. */
export function writeSkills(dir: string, skills: Skill[]): string {
  for (const { name, source, files } of skills) {
    for (const { path, text, executable } of files) {
      const names = [name, ...path.split("/")];
      if (names.some((each) => /^\.{0,2}$|[/\0]/.test(each))) {
        throw new Error(`The skill in ${source} has a file outside its folder, ${name}/${path}. Rename or remove it.`);
      }
      const file = join(dir, ...names);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { mode: executable ? 0o755 : 0o644 });
    }
  }
  return dir;
}
