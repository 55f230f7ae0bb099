import type { Assignment } from "../../core/messages.ts";
import { type Part, section } from "./blocks.ts";

const REPLAN = `# Plan again

This quest has a plan already. The one that you submit now takes the place of every unfinished task below.

- To keep a task, repeat it with the same \`id\`; its work so far is kept. You may change its text, agent or dependencies.
- A task that you leave out is dropped. That goes for a \`proposed\` one too, which an agent asked for.
- For a \`failed\` task, read \`why\`, then split it, give it to another agent, or describe it better. Repeated unchanged,
  it goes to a person, which is right when only a person can help.
- Do not repeat a task that is done. \`depends_on\` may name one.
- If nothing more is needed, submit an empty list.`;

export function replan({ unfinished }: Assignment): Part[] {
  if (!unfinished) return [];
  return [
    REPLAN,
    section("Unfinished tasks, one to a line", unfinished.map((task) => JSON.stringify(task)).join("\n")),
  ];
}
