// What the organisation, the repository and the issue know that the agent should.
import type { Assignment } from "../../core/messages.ts";
import { cut, oneLine } from "../../core/text.ts";
import { frontMatterField } from "../front-matter.ts";
import { INSTRUCTION_LIMITS, type Instructions } from "../instructions.ts";
import { firstOf, instructions, type Part, section } from "./blocks.ts";

/** Skills that do not fit in this are given by their description. */
const INLINE_SKILL_CHARS = 40_000;
const DESCRIPTION_CHARS = 1_024;
const LISTED_FILES = 50;

export function knowledge({ knowledge: { organisation, repository, task } }: Assignment): Part[] {
  return [
    instructions("Knowledge from the organisation", organisation),
    instructions("Knowledge from the repository", repository),
    section("Knowledge from the issue, for this task", task.trim()),
  ];
}

export function instructionFiles({ given, leftOut, others }: Instructions): Part[] {
  const { fileChars } = INSTRUCTION_LIMITS;
  return [
    ...given.map(({ path, text, appliesTo }) => {
      const scope = appliesTo ? `, for ${appliesTo}` : "";
      const note = text.length > fileChars ? " (too long, so it is cut; read the rest in the file)" : "";
      return instructions(oneLine(`The default branch's ${path}${scope}${note}`), cut(text, fileChars));
    }),
    section(
      "Instruction files that were left out: there was no room, or they link to no file of the repository",
      firstOf(leftOut, LISTED_FILES),
    ),
    section("Instruction files for other paths; read one before you work there", firstOf(others, LISTED_FILES)),
  ];
}

export function skills(assignment: Assignment, folder: string): Part[] {
  let room = INLINE_SKILL_CHARS;
  return assignment.skills.map(({ name, files }) => {
    const text = files[0]?.text ?? "";
    const heading = oneLine(`Skill ${name}, whose files are in ${folder}/${name}`);
    if (text.length <= room) {
      room -= text.length;
      return instructions(heading, text);
    }
    const description = cut(oneLine(frontMatterField(text, "description") || text), DESCRIPTION_CHARS);
    return instructions(heading, `${description}\n\nThat only describes it. Read its SKILL.md when it fits your work.`);
  });
}

export function mcpInstructions({ mcpServers }: Assignment): Part[] {
  return Object.entries(mcpServers).map(([name, server]) => instructions(`MCP server ${name}`, server.instructions));
}
