// What the worker needs to know about an agent CLI. An adapter does no I/O.
import type { Assignment, Failure } from "../../core/messages.ts";
import type { AgentTool } from "../../core/roles.ts";
import type { Protocol, Target } from "../../core/target.ts";

export const RULES = "{repo}";
/** The name of our MCP server. */
export const SERVER = "questline";
/** A call that waits for another agent takes up to ten minutes. */
export const TOOL_CALL_MS = 12 * 60_000;

export type Secrets = Readonly<Record<string, string | undefined>>;

/** One way to log in to a model provider. */
export interface Credential {
  /** The account's name in a target's key. */
  provider: string;
  /** Who makes its models. */
  vendor: string;
  /** The names of its models. */
  models: RegExp;
  /** What it speaks. */
  protocols: Protocol[];
  /** The variable that holds the key: the real one in the job, a placeholder in the sandbox. */
  secret: string;
  /** The variable that names the provider's address: the upstream in the job, the key proxy in the sandbox. */
  baseUrlVariable: string;
  defaultBaseUrl: string;
  /** The key is sent as a bearer token, whatever the protocol's own way. */
  isBearer?: boolean;
}

/** How a CLI in the sandbox reaches a provider. */
export interface Login {
  protocol: Protocol;
  /** The key proxy. OpenAI's paths follow it without `/v1`; the others' with their version. */
  url: string;
  /** A placeholder. */
  key: string;
  /** The two as the variables that the provider's own SDK reads. */
  env: Record<string, string>;
  isAddOn: boolean;
}

export interface PinnedPackage {
  name: string;
  version: string;
  /** The program that it installs. `--version` must print the version. */
  program: string;
}

export interface Launch {
  assignment: Assignment;
  /** With the chosen model. */
  target: Target;
  /** Exactly one, unless the adapter is `generic`. */
  logins: Login[];
  prompt: string;
  /** All that the agent may use in this assignment. */
  tools: AgentTool[];
  /** For the CLI to start, by name. They speak over stdio. */
  mcpServers: Record<string, { command: string; args: string[] }>;
  /** The path of the pinned package's program. */
  program?: string;
  /** The tool server, as the sandbox sees it. */
  mcpUrl: string;
  /** Set when a person confirms each tool call that does more than read: where a held one is posted. */
  confirmUrl?: string;
  /** A folder for all of the CLI's own state, which `setup` could not have guessed. A resume needs the same one. */
  state: string;
  /** The id from a `session` event, to go on with that conversation. Only for an adapter that `resumes`. */
  resume?: string;
  /** The work tree. */
  tree: string;
  /** Other folders that the agent must be able to read. */
  readable: string[];
  /** Our client for the Agent Client Protocol, as a command. */
  acpClient: string[];
  /** A read-only checkout of the default branch, when `needsRules` asked for one. */
  rules?: string;
  /** Where each of the quest's other repositories is, read-only. */
  directories: Record<string, string>;
}

export interface Invocation {
  argv: string[];
  env: Record<string, string>;
  stdin: string;
  /** To write before the start, by their paths within `state`. */
  files?: Record<string, string>;
}

export interface Stop {
  failure: Failure;
  detail: string;
  /** When a limit ends, in milliseconds since the epoch, if the CLI said so. */
  resetAt?: number;
}

/** One of a subscription's windows. */
export interface UsageLimit {
  name: string;
  usedPercent?: number;
  resetAt?: number;
}

/** What the CLI says of its use. A field that is absent is unchanged, or unknown. */
export interface ReportedUsage {
  /** Since the last event that had it, so these add up. */
  tokens?: number;
  /** The same. */
  costUsd?: number;
  /** For the whole conversation, with the runs before a resume. A CLI reports this or `costUsd`. */
  sessionCostUsd?: number;
  contextTokens?: number;
  contextWindow?: number;
  limits?: UsageLimit[];
}

export type AgentEvent =
  /** Worth showing in the log and the check run. */
  | { type: "activity"; text: string; isToolCall?: true }
  /** For the log alone. */
  | { type: "output"; text: string }
  | { type: "model"; model: string }
  | { type: "session"; id: string }
  | ({ type: "usage" } & ReportedUsage)
  /** What the agent said; the last one is its last words. With `continues`, it is the next piece of the one before. */
  | { type: "text"; text: string; continues?: boolean }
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
  /** Its own logins, in order of preference. */
  credentials: Credential[];
  /** What it speaks, in order of preference. */
  protocols: Protocol[];
  /** It runs the target's `argv`, which gets every key that the job has and may need none. */
  generic?: boolean;
  /** It has no default model. */
  needsModel?: boolean;
  /** Whether it takes `Launch.resume`. */
  resumes: boolean;
  /** Whether it heeds `Launch.confirmUrl`. */
  holdsCalls?: boolean;
  /** The variables that would log the CLI in or configure it, which no agent's secret may set. */
  variables?: RegExp;
  /** How its agent calls the hub's tools. */
  door: "mcp" | "shell";
  /** What a task can require of it. A target may declare more. */
  capabilities: string[];
  /** What the CLI leaves in the work tree that is no part of a change, as gitignore patterns. */
  gitExcludes?: string[];
  /** Why it cannot keep an agent to these tools, if that is so. */
  cannotEnforce?(tools: AgentTool[], target: Target): string | undefined;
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

/** A target's `argv`, starting with the program of its `package` if it has one. */
export function ownArgv(argv: string[], program: string | undefined, rules: string | undefined): string[] {
  return withRules(program ? argv.with(0, program) : argv, rules);
}

/** For an exit that the CLI did not explain. */
export function classifyByCode({ code, output }: Exit): Stop {
  const said = output.trim() && ` Its last output:\n${output.trim()}`;
  if (code === 0) return { failure: "no_result", detail: `The agent exited with code 0.${said}` };
  const how = code === undefined ? "was ended by a signal" : `exited with code ${code}`;
  return { failure: "crash", detail: `The agent ${how}.${said}` };
}
