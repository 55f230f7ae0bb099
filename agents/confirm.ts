// The tool through which a CLI asks a person before it acts. It ends at the worker: the hub never hears of it.

export const CONFIRM_TOOL = "confirm";
/** Set in the job by `questline run --confirm`. */
export const CONFIRM_URL_VARIABLE = "QUESTLINE_CONFIRM_URL";

/** Both shapes are those of Claude Code's `--permission-prompt-tool`. */
export interface HeldCall {
  tool_name: string;
  input: unknown;
  /** The worker fills this in. */
  agent?: string;
}
export type Confirmation = { behavior: "allow"; updatedInput?: unknown } | { behavior: "deny"; message: string };

export const CONFIRM_DEFINITION = {
  name: CONFIRM_TOOL,
  description: "For the CLI itself, which asks a person before a tool runs. Do not call it.",
  inputSchema: { type: "object", properties: { tool_name: { type: "string" }, input: { type: "object" } } },
} as const;
