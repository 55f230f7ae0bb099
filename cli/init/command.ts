// The options of `questline init`. Its code loads only when it runs.
import { type Command, Option } from "commander";
import type { InitOptions } from "./options.ts";

export function addInit(program: Command): void {
  const notForOrg = ["mode", "hub", "uses", "appId", "requireGate"];
  program
    .command("init")
    .description("install Questline in a repository, or upgrade it there and keep your edits")
    .argument("[dir]", "the repository's root", ".")
    .addOption(
      new Option("--mode <mode>", "the hub is your server, or a job (default: as installed, else actions)").choices([
        "app",
        "actions",
      ]),
    )
    .option("--hub <url>", "your hub's address, which implies --mode app")
    .option("--app-id <id>", "your App's id, for the rulesets; in actions mode, also to act as that App")
    .option("--no-app-id", "in actions mode, go back to GITHUB_TOKEN alone")
    .option("--uses <action>", "a published Action, as owner/repo@sha, in place of a copy in the repository")
    .option("--no-uses", "go back to the copy")
    .option("-y, --yes", "accept each change offered on GitHub, except requiring the gate")
    .option("--require-gate", "also require questline/gate on the default branch")
    .option("--dry-run", "say what would change, and change nothing")
    .addOption(new Option("--org", "prepare the organisation's .github repository instead").conflicts(notForOrg))
    .addHelpText("after", "\nLabels and rulesets need an admin's token, from GH_TOKEN or `gh auth login`.")
    .action(async (dir: string, options: InitOptions) => (await import("./init.ts")).init(dir, options));
}
