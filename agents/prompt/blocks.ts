export const LISTED_FILES = 500;
const LIST_CHARS = 30_000;

/** A part of a prompt. One that is not text is left out. */
export type Part = string | false | undefined;

export function joinParts(parts: Part[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** The fence is longer than any run of backticks in the text, so the text cannot close it. */
export function fence(text: string, label = ""): string {
  let length = 3;
  for (const [run] of text.matchAll(/`{3,}/g)) length = Math.max(length, run.length + 1);
  const marks = "`".repeat(length);
  return `${marks}${label}\n${text}\n${marks}`;
}

/** Others' text, as data. */
export function section(heading: string, text: string | undefined): Part {
  return text && `# ${heading}\n\n${fence(text)}`;
}

/** The maintainers' text. It is fenced too, or a code block that it leaves open would undo the next fence. */
export function instructions(heading: string, text: string): Part {
  return text.trim() && `# ${heading}\n\n${fence(text.trim(), "instructions")}`;
}

/** The first of a list, one to a line, and how many more there are. */
export function firstOf(lines: string[], max: number): string {
  let room = LIST_CHARS;
  const shown = lines.slice(0, max).filter((line) => (room -= line.length + 1) >= 0);
  const more = lines.length - shown.length;
  return [...shown, ...(more > 0 ? [`and ${more} more`] : [])].join("\n");
}
