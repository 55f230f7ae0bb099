// What the worker needs to know about an agent CLI. An adapter does no I/O.
import type { Target } from "../../core/config.ts";
import type { Assignment, Failure } from "../../core/messages.ts";
import type { AgentTool } from "../../core/roles.ts";

export const RULES = "{repo}";

export type Secrets = Readonly<Record<string, string | undefined>>;

/** One way to log in to a model provider. */
export interface Credential {
  /** The variable that holds the key: the real one in the job, a placeholder in the sandbox. */
  secret: string;
  /** The variable that names the provider's address: the upstream in the job, the key proxy in the sandbox. */
  baseUrlVariable: string;
  defaultBaseUrl: string;
  /** The key proxy adds this header to each request, with `prefix` and the key as its value. */
  header: string;
  prefix: string;
  /** What the key may be used for. */
  allowPaths: RegExp;
  /** The web tools that a request with this body would have the provider use, out of the sandbox's sight. */
  webUse(body: unknown): AgentTool[];
}

export interface PinnedPackage {
  name: string;
  version: string;
  /** The program that it installs. `--version` must print the version. */
  program: string;
}

export interface Launch {
  assignment: Assignment;
  target: Target;
  prompt: string;
  /** All that the agent may use in this assignment. */
  tools: AgentTool[];
  /** For the CLI to start, by name. They speak over stdio. */
  mcpServers: Record<string, { command: string; args: string[] }>;
  /** The path of the pinned package's program. */
  program?: string;
  /** The tool server, as the sandbox sees it. */
  mcpUrl: string;
  /** A writable path that does not exist yet, and that `setup` could not have guessed. */
  scratch: string;
  /** A read-only checkout of the default branch, when `needsRules` asked for one. */
  rules?: string;
  /** Where each of the quest's other repositories is, read-only. */
  directories: Record<string, string>;
}

export interface Invocation {
  argv: string[];
  env: Record<string, string>;
  stdin: string;
}

export interface Stop {
  failure: Failure;
  detail: string;
}

export type AgentEvent =
  /** Worth showing in the log and the check run. */
  | { type: "activity"; text: string }
  /** For the log alone. */
  | { type: "output"; text: string }
  | { type: "model"; model: string }
  /** The CLI's own account of why there may be no result. The last one counts. */
  | { type: "stop"; stop: Stop };

export interface Exit {
  /** Undefined when a signal ended the process. */
  code: number | undefined;
  /** The end of what it printed. */
  output: string;
  reported?: Stop;
}

export interface Adapter {
  cli: string;
  package?: PinnedPackage;
  /** In order of preference. */
  credentials: Credential[];
  /** The variables that would log the CLI in or configure it, which no agent's secret may set. */
  variables?: RegExp;
  /** How its agent calls the hub's tools. */
  door: "mcp" | "shell";
  /** What a task can require of it. A target may declare more. */
  capabilities: string[];
  /** What the CLI leaves in the work tree that is no part of a change, as gitignore patterns. */
  gitExcludes?: string[];
  /** What is wrong with the target as written, whatever the job. */
  check(target: Target): { key: keyof Target; message: string }[];
  /** Whether a job with these secrets can run it. */
  detect(secrets: Secrets): { usable: true } | { usable: false; reason: string };
  needsRules?(target: Target): boolean;
  buildInvocation(launch: Launch): Invocation;
  parseLine(line: string): AgentEvent[];
  /** Asked only when the agent ended by itself with no accepted closing call. */
  classifyExit(exit: Exit): Stop;
}

export function namesRules(argv: string[]): boolean {
  return argv.some((word) => word.includes(RULES));
}

export function withRules(argv: string[], rules: string | undefined): string[] {
  return argv.map((word) => word.replaceAll(RULES, () => rules ?? RULES));
}

/** For an exit that the CLI did not explain. */
export function classifyByCode({ code, output }: Exit): Stop {
  const said = output.trim() && ` Its last output:\n${output.trim()}`;
  if (code === 0) return { failure: "no_result", detail: `The agent exited with code 0.${said}` };
  const how = code === undefined ? "was ended by a signal" : `exited with code ${code}`;
  return { failure: "crash", detail: `The agent ${how}.${said}` };
}
