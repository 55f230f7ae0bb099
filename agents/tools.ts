import * as z from "zod";
import { TOOL_ARGUMENTS, type ToolName } from "../core/tools.ts";

const DESCRIPTIONS: Record<ToolName, string> = {
  plan_submit: "Submit the whole plan. If it is refused, fix every reason given and submit it again.",
  task_complete: "Report that the task is done. The files in the work tree are then saved, verified and reviewed.",
  verdict_submit: "Submit your verdict on the change, with a finding for each problem.",
};

export interface ToolDefinition {
  name: ToolName;
  description: string;
  inputSchema: { type: "object"; [keyword: string]: unknown };
}

export function defineTool(name: ToolName): ToolDefinition {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(TOOL_ARGUMENTS[name], {
    // Providers differ in the regular expressions that they accept in a schema. The hub checks these anyway.
    override: ({ jsonSchema }) => delete jsonSchema.pattern,
  });
  return { name, description: DESCRIPTIONS[name], inputSchema: { ...schema, type: "object" } };
}
