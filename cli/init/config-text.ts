// The config files that `init` starts a repository and an organisation with.
import { Toolchains } from "../../core/runner-config.ts";
import { inline } from "../workflow/work-job.ts";
import type { Project } from "./folder.ts";

export function configText(projects: Project[]): string {
  const list = (key: "setup" | "verify", example: string): string => {
    const commands = projects.flatMap((project) => project[key]);
    if (commands.length === 0) return `# ${key}: [${example}]`;
    return [`${key}:`, ...commands.map((command) => `  - ${inline(command)}`)].join("\n");
  };
  // A project's files may hold anything where a version belongs.
  const versions = projects
    .flatMap(({ toolchains }) => Object.entries(toolchains))
    .filter(([name, version]) => Toolchains.safeParse({ [name]: version }).success);
  const toolchains = [...new Map(versions)].map(([name, version]) => `\n  ${name}: ${inline(version)}`).join("");
  return `# Questline reads this from the default branch. Every key is optional, and \`questline validate\` checks them.

# Installs the project, in the sandbox.
${list("setup", "make deps")}

# Must pass after each task. Add your linter and type check.
${list("verify", "make test")}

# These three go into the workflow, so run \`questline init\` again after a change.
${toolchains ? `toolchains:${toolchains}` : '# toolchains: {node: "24"}'}
# runs_on: [self-hosted, linux]
# services: {postgres: {image: "postgres:17", ports: [5432], env: {POSTGRES_PASSWORD: test}}}

# The agent CLIs, in order of preference. Without this, whichever has its key among the repository's secrets.
# targets: [claude, codex, opencode]
`;
}

export const ORGANISATION_CONFIG = `# Questline's config for every repository of this organisation. A repository's own config goes on top of it.
# Agents in .github/questline/agents/NAME.yml here are offered to all, and are on where \`enabled_agents\` lists them.

# What every agent is told.
# knowledge: |
#   We write commit subjects in the imperative.

# Defaults, which a repository can replace.
# targets: [claude, codex, opencode]
# runs_on: [self-hosted, linux]

# Bounds, which a repository can only tighten.
# policy:
#   sandbox: true
#   gate: {require: [security], scope: all}
#   budget: {monthly: {cost_usd: 1000}}
#   protected_paths: [CODEOWNERS]
`;
