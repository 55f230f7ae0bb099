import * as z from "zod";
import { TOOL_ARGUMENTS, type ToolName } from "../core/tools.ts";

const DESCRIPTIONS: Record<ToolName, string> = {
  plan_submit: "Submit the whole plan. If it is refused, fix every reason given and submit it again.",
  task_complete:
    "Report that the task is done. Its files are then saved, verified and reviewed; a report-only task's summary is posted. In a revision, answer each review thread in `replies`.",
  verdict_submit:
    "Submit your verdict on the change, with a finding for each problem. One that is still open keeps its `id`.",
  task_update:
    "Note your progress. People see it live, and if you are stopped, the next agent goes on from these notes and your files.",
  board_read: "See every task in the repository's open quests: its agent, state and leases, and who waits on whom.",
  agents_stop: "Stop an agent that you spawned. Its unfinished tasks are dropped.",
  agents_request_spawn:
    "Ask your lead, or people if the quest has no lead, for another dev or reviewer. You do not wait for it.",
  msg_send:
    "Leave a message for another agent of this quest. It reads it on its next turn, and is woken if it is idle.",
  msg_reply: "Answer a message in your inbox.",
  inbox_read: "Read your new messages. They also come with every other tool's result, under `inbox`.",
  ask: 'Ask another agent and wait for its reply. With `to: "human"`, your work is saved and your run ends; it goes on when a person has answered, so ask all that you need at once.',
  lease_acquire:
    "Tell the other agents that you are changing these paths. It is refused while another holds one, and blocks no edit.",
  lease_release: "Give leases up. They end with your assignment anyway.",
  task_create:
    "Add a task to the quest, for work that the request needs and that does not belong in your assignment. You do not wait for it, and you still finish your own.",
  task_assign: "Give a task that has not begun to another agent, by its name or role.",
  agents_spawn:
    "Create a dev or reviewer for this quest alone, when no agent of the team fits. Tasks can then name it. It holds no permission that you lack.",
  skill_propose:
    "Propose a new SKILL.md for one of your own skills, when you learned something that will hold for later work. People decide on it in the pull request; until then the skill stays as it is.",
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
