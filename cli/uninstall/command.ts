// The options of `questline uninstall`. Its code loads only when it runs.
import type { Command } from "commander";
import type { UninstallOptions } from "./uninstall.ts";

export function addUninstall(program: Command): void {
  program
    .command("uninstall")
    .description("remove the rulesets, stop the quests, save unmerged work as patches, and remove the rest")
    .argument("[dir]", "your clone of the repository", ".")
    .option("--dry-run", "say what would change, and change nothing")
    .option("--save-to <dir>", "where the patches and the ledgers go", "questline-unmerged")
    .option("-y, --yes", "do not ask first, which it does at a terminal")
    .addHelpText("after", "\nIt needs no hub, and an admin's token, from GH_TOKEN or `gh auth login`.")
    .action(async (dir: string, options: UninstallOptions) => (await import("./uninstall.ts")).uninstall(dir, options));
}
