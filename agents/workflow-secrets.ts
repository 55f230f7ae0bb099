import type { Config } from "../core/config.ts";
import { SECRET_NAMES } from "./adapters/index.ts";

/** Every repository secret that the workflow must name for this team: a job sees no other. */
export function workflowSecrets(
  { providers, registries }: Pick<Config, "providers" | "registries">,
  agents: readonly { secrets: readonly string[] }[] = [],
): string[] {
  const named = [...Object.values(providers), ...Object.values(registries)].flatMap(({ secret }) => secret ?? []);
  return [...new Set([...SECRET_NAMES, ...named, ...agents.flatMap(({ secrets }) => secrets)])];
}
