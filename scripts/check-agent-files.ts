// Checks that every agent definition in a folder of other people's files loads: node scripts/check-agent-files.ts DIR
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { loadTeam } from "../agents/loader/index.ts";

const [folder = "."] = process.argv.slice(2);
const files = globSync("**/*.{md,yml,yaml}", { cwd: folder }).filter((file) => basename(file) !== "README.md");
const loaded: boolean[] = [];
for (const file of files) {
  const bytes = readFileSync(join(folder, file));
  if (bytes.length === 0) continue;
  const home = file.endsWith(".agent.md")
    ? ".github/agents"
    : file.endsWith(".md")
      ? ".claude/agents"
      : ".kader/subagents";
  const path = `${home}/${basename(file)}`;
  const entries = [{ path, mode: "100644", size: bytes.length }];
  const { agents, problems } = await loadTeam({
    repository: { name: "acme/app", entries, read: async () => new Map([[path, bytes]]) },
  });
  const agent = agents.find(({ source }) => source === path);
  const isSound = Boolean(agent?.prompt) && problems.every(({ severity }) => severity === "warning");
  if (!isSound) console.error(`${file} does not load: ${JSON.stringify(problems)}`);
  loaded.push(isSound);
}
console.log(`${loaded.filter(Boolean).length} of ${loaded.length} agent definitions load.`);
if (loaded.length === 0 || loaded.includes(false)) process.exitCode = 1;
