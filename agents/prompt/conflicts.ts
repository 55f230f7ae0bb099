import type { Assignment } from "../../core/messages.ts";
import { nameOf } from "../../core/verify.ts";
import { lockfilesAmong } from "../lockfiles.ts";
import { fence, type Part, section } from "./blocks.ts";

/** The labels on a merge's markers. No file is likely to hold them for another reason. */
export const SIDES = { quest: "quest-head", task: "this-task" } as const;

const RESOLVING = `# Resolve a merge conflict

This task's change was made while other work reached the quest or its base branch, and git could not combine the two.
When the base branch is merged, it is the other work, and all that the quest has changed counts as this task's. Your
work tree holds both. Make one result that keeps what each side meant; do not redo the task, and do not drop the other work.

- In a text file, the lines from \`<<<<<<< ${SIDES.quest}\` to \`=======\` are the other work, and those from there to
  \`>>>>>>> ${SIDES.task}\` are this task's. Rewrite each such place, and remove all three markers.
- A file whose name ends in \`~${SIDES.quest}\` or \`~${SIDES.task}\` is that side's version of a binary file or a link, or
  of a file whose name a folder has taken. Move it to where it belongs, or delete it.
- A listed file without markers was deleted, moved or given another mode by one side. Decide what it should be now.
- Never merge a lockfile or other generated file by hand: resolve its sources, and run its tool.
- Check the code that merged cleanly too: a name that one side changed may still be used by the other.

Verification fails while a marker or a \`~\` file is left. Your summary still describes the whole task. In conflict:`;

export function conflicts({ kind, task }: Assignment): Part {
  if (kind !== "implement" || !task?.conflicts?.length) return false;
  const commands = lockfilesAmong(task.conflicts).map(nameOf).join("\n");
  const regenerating = section("When you are done, Questline regenerates the lockfiles with these commands", commands);
  return [RESOLVING, fence(task.conflicts.join("\n")), regenerating].filter(Boolean).join("\n\n");
}
