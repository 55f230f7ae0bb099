// Each command's code loads only when it runs, so that --help is instant.
import { Command, InvalidArgumentError, Option } from "commander";
import packageJson from "../package.json" with { type: "json" };
import { addDoctor } from "./doctor/command.ts";
import { addInit } from "./init/command.ts";
import type { BoardOptions, UsageOptions } from "./board/board.ts";
import type { LocalOptions } from "./local.ts";
import type { RunOptions } from "./run/run.ts";
import { addUninstall } from "./uninstall/command.ts";
import { UserError } from "./user-error.ts";
import type { TeamOptions } from "./validate.ts";

const program = new Command("questline")
  .description("Label an issue, and get one pull request that cannot merge until security approves that commit.")
  .version(packageJson.version)
  .showHelpAfterError("Run with --help to see the options.");

program
  .command("demo")
  .description("run a whole quest on a sample repository, with a scripted agent and no account or key")
  .action(async () => (await import("./demo/demo.ts")).demo());

addInit(program);
addDoctor(program);

program
  .command("local")
  .description("serve a copy of a repository on a GitHub stand-in, with a hub and runners, until it is signalled")
  .option("--repo <dir>", "the repository whose default branch is copied; it is never changed", ".")
  .option("--org <dir>", "a repository to serve as the organisation's .github")
  .addOption(
    new Option("--mode <mode>", "how the hub runs: as a server, or as a job of the workflow")
      .choices(["app", "actions"])
      .default("app"),
  )
  .option("--ci", "also run the repository's push and pull_request workflows, with no sandbox")
  .option("--latency <ms>", "added to each API call that Questline makes", milliseconds, 0)
  .option("--secret <name>", "pass this environment variable on as a repository secret; can be repeated", collect)
  .option("--json", "print {apiUrl, hubUrl, repo, cloneUrl, tokens} as the first line")
  .action(async (options: LocalOptions) => (await import("./local.ts")).local(options));

program
  .command("run")
  .description("run a quest on this repository with your own model key, and leave the result on a new branch")
  .argument("<task>", "what you want done, in quotes")
  .option("--knowledge-file <file>", "text that every agent but security is given for this task")
  .option("--confirm", "ask before each tool call that can change something, where the agent's CLI can hold one")
  .option("--secret <name>", "pass this environment variable on as a repository secret; can be repeated", collect)
  .option("--no-sandbox", "let agents and the repository's commands read and change all that you can")
  .showHelpAfterError(
    'Put the task in quotes, and after -- if it starts with a dash: questline run -- "--quiet is ignored".\nRun with --help to see the options.',
  )
  .action(async (task: string, options: RunOptions) => (await import("./run/run.ts")).run(task, options));

program
  .command("serve")
  .description("run the hub; on its first start it registers its GitHub App")
  .option("--port <port>", "where to listen (default: PORT, or 3000)")
  .option("--host <host>", "where to listen (default: HOST, or 127.0.0.1)")
  .addHelpText(
    "after",
    `
Settings, from the environment or .env, where a registration saves them:
  APP_ID            the App's id
  PRIVATE_KEY_PATH  its private key's file (or the key itself, in PRIVATE_KEY)
  WEBHOOK_SECRET    its webhook secret
  QUESTLINE_URL     this hub's public address
  GITHUB_API_URL    for GitHub Enterprise (default: https://api.github.com)
  LOG_LEVEL         debug, info (default), warn or error`,
  )
  .action(async (options: { port?: string; host?: string }) => (await import("./serve/serve.ts")).serve(options));

program
  .command("board")
  .description("show this repository's quests, with those that need you first; it takes your GitHub token, and no hub")
  .option("--repo <owner/name>", "another repository than the remote `origin`")
  .addOption(new Option("--md", "print Markdown").conflicts("json"))
  .option("--json", "print {quests, counts, problems}")
  .option("--watch", "keep it up to date")
  .addOption(new Option("--web", "serve the board's pages on this machine").conflicts(["md", "json", "watch"]))
  .addOption(
    new Option("--port <port>", "for --web (default: a free one)")
      .argParser(portNumber)
      .implies({ web: true })
      .conflicts(["md", "json", "watch"]),
  )
  .action(async (options: BoardOptions) => (await import("./board/board.ts")).board(options));

program
  .command("usage")
  .description("total tokens, cost and runner minutes by agent, model and outcome, gate reviews included")
  .option("--repo <owner/name>", "another repository than the remote `origin`")
  .option("--since <when>", "7d, 4w, 2027-01, 2027-01-31 or all (default: 30d)")
  .option("--json", "print {since, total, by, days, problems}")
  .action(async (options: UsageOptions) => (await import("./board/board.ts")).usage(options));

teamCommand("validate", "check the config and agent files, and exit 1 on an error")
  .option("--json", "print {agents, problems}")
  .action(async (dir: string, options: TeamOptions) => (await import("./validate.ts")).validate(dir, options));

teamCommand("config", "show each effective value, and the layer that it came from")
  .option("--json", "print {settings, policies, knowledge, problems}")
  .action(async (dir: string, options: TeamOptions) => (await import("./config.ts")).config(dir, options));

addUninstall(program);

function teamCommand(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument("[dir]", "the repository's root", ".")
    .option("--org <dir>", "a checkout of the owner's .github repository");
}

function milliseconds(value: string): number {
  if (!/^\d{1,5}$/.test(value.trim()))
    throw new InvalidArgumentError("Give a whole number of milliseconds below 100000.");
  return Number(value);
}

function portNumber(value: string): number {
  if (!/^\d+$/.test(value.trim()) || Number(value) > 65_535)
    throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(value);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
