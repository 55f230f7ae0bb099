// The task, as the issue that a maintainer would write.
import { readFileSync, statSync } from "node:fs";
import { textOf } from "../../agents/loader/source.ts";
import { LIMITS } from "../../core/limits.ts";
import { readTaskSettings } from "../../core/task-settings.ts";
import { cut, oneLine } from "../../core/text.ts";
import { visibleText } from "../../core/visible-text.ts";
import { UserError } from "../user-error.ts";
import { problemLine } from "../validate.ts";

const BODY_CHARS = 65_000;

export function requestFor(task: string, knowledgeFile?: string): { title: string; body: string } {
  const read = readTaskSettings(task);
  if ("problems" in read)
    throw new UserError(read.problems.map((problem) => problemLine({ ...problem, file: "the task" })).join("\n"));
  const text = read.body.trim();
  if (!text) throw new UserError('The task is empty. Say what you want done: questline run "Add a --quiet flag".');
  const knowledge = [read.settings.knowledge, knowledgeFile === undefined ? "" : knowledgeIn(knowledgeFile)];
  const settings = JSON.stringify({ ...read.settings, knowledge: knowledge.join("\n\n") });
  // JSON's escapes carry any character, and the backticks that could close the block.
  const body = `${asTyped(text)}\n\n\`\`\`questline\n${settings.replaceAll("`", "\\u0060")}\n\`\`\``;
  if (body.length > BODY_CHARS) throw tooLong();
  return { title: cut(oneLine(text.split("\n", 1)[0] ?? ""), LIMITS.titleChars), body };
}

/** The hub drops what GitHub would not show, such as `<div>`. At a prompt nothing is hidden, so all of it is meant. */
function asTyped(text: string): string {
  if (visibleText(`${text}\n\nend`) === `${text}\n\nend` && !/```|~~~/.test(text)) return text;
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return `${fence}\n${text}\n${fence}`;
}

function knowledgeIn(file: string): string {
  let text: string;
  try {
    if (statSync(file).size > 4 * BODY_CHARS) throw tooLong();
    text = textOf(readFileSync(file));
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UserError(`--knowledge-file: it cannot be read (${error.message}). Check the path.`);
  }
  if (text.includes("\0")) throw new UserError(`--knowledge-file: ${file} is not UTF-8 text. Save it as that.`);
  return text.replace(/\r\n?/g, "\n");
}

function tooLong(): UserError {
  return new UserError(
    `The task and its knowledge come to more than ${BODY_CHARS.toLocaleString("en-US")} characters. Commit long text, and name its path in the task.`,
  );
}
