import type { Config, Policy } from "./config.ts";
import type { Agent, Skill } from "./team.ts";

export interface Problem {
  /** From the repository's root, after `owner/repo:` when it is in another repository. */
  file: string;
  line: number;
  severity: "error" | "warning";
  /** The cause, then the likely fix. */
  message: string;
}

export interface TeamCommand {
  name: string;
  description: string;
  /** An agent's name, or a role. */
  agent: string;
  prompt: string;
  source: string;
}

/** What a repository's files and its organisation's say, taken together. */
export interface Team {
  /** The defaults, the organisation's and the repository's layers, within every policy. */
  config: Config;
  /** For what the agent and task layers may still ask. */
  policies: Policy[];
  /** Always has an agent of each role. */
  agents: Agent[];
  /** The skills that some agent has. */
  skills: Skill[];
  /** The team's own `/quest NAME` commands. */
  commands: TeamCommand[];
  /** Empty where there is none. */
  knowledge: { organisation: string; repository: string };
  problems: Problem[];
  /**
   * The errors that leave the rules unknown, as a bad agent file does not. With any, nothing starts and no gate is green,
   * and of `config` only `label` is the repository's own.
   */
  blockers: Problem[];
}

/** The team as of one commit of the default branch. */
export interface Rules extends Team {
  commit: string;
  hasWorkflow: boolean;
  /** Whether the repository has workflows of its own, and so may be expected to run CI. */
  hasOtherWorkflows: boolean;
  mayWriteWorkflows: boolean;
}
