// One `.github/questline.yml`, before it is layered with others.
import * as z from "zod";
import { Config, Policy, type Target } from "./config.ts";
import type { Problem } from "./rules.ts";
import { quoted, type Reading, readSettings, type Report } from "./settings-file.ts";
import type { Path } from "./yaml.ts";

export const ConfigFile = Config.extend({
  policy: Policy.optional().describe("Bounds that this file, repositories, agents and issues can only tighten"),
  knowledge: z.string().trim().default("").describe("What every agent is told about the organisation or repository"),
  _extends: z
    .string()
    .trim()
    .regex(
      /^([\w.-]+\/)?[\w.-]+(:\.github\/questline(\/[\w.-]+)?\.ya?ml)?$/,
      "must be `repo`, `owner/repo` or `repo:.github/questline/NAME.yml`",
    )
    .optional()
    .describe("A repository of the same owner, whose config this one builds on"),
});
export type ConfigFile = z.infer<typeof ConfigFile>;

export type TargetCheck = (targets: Target[]) => { path: Path; message: string }[];

export function readConfig(file: string, text: string, check: TargetCheck): Reading<ConfigFile> {
  const reading = readSettings(file, text, ConfigFile);
  const problems = checkTargets(reading.value?.targets ?? [], check, reading.report);
  return problems.length > 0 ? { ...reading, value: undefined, problems } : reading;
}

export function checkTargets(targets: Target[], check: TargetCheck, report: Report): Problem[] {
  return check(targets).map(({ path, message }) =>
    report("error", ["targets", ...path], `${quoted(["targets", ...path])}: ${message}.`),
  );
}
