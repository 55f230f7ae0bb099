// The part of the workflow that follows from the config and the agents.
import { hash } from "node:crypto";
import { isReserved, secretNameProblem } from "../../agents/access.ts";
import { SECRET_NAMES } from "../../agents/adapters/index.ts";
import { workflowSecrets } from "../../agents/workflow-secrets.ts";
import type { Team } from "../../core/rules.ts";
import type { WorkflowOptions } from "./work-job.ts";

export type Settings = Required<Pick<WorkflowOptions, "label" | "runs_on" | "toolchains" | "services" | "secrets">>;

export function settingsOf({ config, agents }: Team): Settings {
  const { label, runs_on, toolchains, services } = config;
  // In the step's `env`, a reserved name would steer the worker itself or hand it the App's key.
  const allowed = agents.map(({ secrets }) => ({ secrets: secrets.filter((name) => !secretNameProblem(name)) }));
  const secrets = workflowSecrets(config, allowed).filter((name) => !isReserved(name) && !SECRET_NAMES.includes(name));
  return { label, runs_on, toolchains, services, secrets: secrets.toSorted() };
}

export function digestOf(settings: Settings): string {
  return `sha256:${hash("sha256", JSON.stringify(settings))}`;
}
