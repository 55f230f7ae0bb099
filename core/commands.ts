import { visibleCharacters } from "./visible-text.ts";

const FENCE = /^ {0,3}(`{3,}|~{3,})/;
const COMMAND = /^\s*\/quest(?:\s+(\S*).*)?$/is;
/** What mail programs put above the message that is being answered. */
const QUOTED_MAIL = /^(-{2,} ?original message ?-{2,}|_{20,})$/i;

/** Cheap enough to run on every comment of every repository. */
export function mayHoldCommand(body: string): boolean {
  return /\/quest/i.test(body);
}

/**
 * The name of the first command in a comment, in lower case. A command starts its line, and is not in a quote, a code
 * block or an HTML comment. Read line by line, because anyone can comment and a Markdown parser can be made slow.
 */
export function parseCommand(body: string): string | undefined {
  let fence: string | undefined;
  let hidden = false;
  let afterText = false;
  for (const line of visibleCharacters(body).split(/\r\n|\r|\n/)) {
    const marker = FENCE.exec(line)?.[1];
    if (fence) {
      if (marker?.startsWith(fence) && line.trim() === marker) fence = undefined;
    } else if (hidden) {
      hidden = !line.includes("-->");
    } else if (marker) {
      fence = marker;
    } else if (QUOTED_MAIL.test(line.trim())) {
      return undefined;
    } else {
      const indentedCode: boolean = /^( {4}|\t)/.test(line) && !afterText;
      const command = indentedCode ? null : COMMAND.exec(line);
      if (command)
        return (
          (command[1] ?? "")
            .slice(0, 50)
            .toLowerCase()
            .replace(/[.!,]+$/, "") || "help"
        );
      hidden = line.lastIndexOf("<!--") > line.lastIndexOf("-->");
      afterText = line.trim() !== "" && !indentedCode;
    }
  }
  return undefined;
}
