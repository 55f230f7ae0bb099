// The options of `questline doctor`. Its code loads only when it runs.
import { type Command, InvalidArgumentError } from "commander";
import type { DoctorOptions } from "./doctor.ts";

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .description("check the installation on GitHub, print the fix for each fault, and exit 1 if there is one")
    .option("--repo <owner/name>", "another repository than the remote `origin`")
    .option("--live", "also run a scripted quest there, with no model key, and clean up after it")
    .option("--timeout <minutes>", "how long --live waits for that quest", minutes, 15)
    .option("--json", "print {repository, mode, ok, findings}")
    .addHelpText("after", "\nSome checks need an admin's token, from GH_TOKEN or `gh auth login`.")
    .action(async (options: DoctorOptions) => (await import("./doctor.ts")).doctor(options));
}

function minutes(value: string): number {
  if (Number(value) > 0 && Number(value) <= 360) return Number(value);
  throw new InvalidArgumentError("Give a number of minutes above 0, and at most 360.");
}
