import { visibleCharacters } from "./visible-text.ts";

const FENCE = /^ {0,3}(`{3,}|~{3,})/;
const COMMAND = /^\s*\/quest(\s.*)?$/is;
/** What mail programs put above the message that is being answered. */
const QUOTED_MAIL = /^(-{2,} ?original message ?-{2,}|_{20,})$/i;

/** Cheap enough to run on every comment of every repository. */
export function mayHoldCommand(body: string): boolean {
  return /\/quest/i.test(body);
}

/**
 * The first command in a comment, with its name in lower case. A command starts its line, and is not in a quote, a code
 * block or an HTML comment. Read line by line, because anyone can comment and a Markdown parser can be made slow.
 */
export function parseCommand(body: string): { name: string; text: string } | undefined {
  let fence: string | undefined;
  let hidden = false;
  let afterText = false;
  const lines = visibleCharacters(body).split(/\r\n|\r|\n/);
  for (const [index, line] of lines.entries()) {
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
      if (command) {
        const [, name = "", rest = ""] = /^(\S*)(.*)$/s.exec((command[1] ?? "").trim()) ?? [];
        const text = [rest, ...ownLines(lines.slice(index + 1))].join("\n").trim();
        return {
          name:
            name
              .slice(0, 50)
              .toLowerCase()
              .replace(/[.!,:]+$/, "") || "help",
          text,
        };
      }
      hidden = line.lastIndexOf("<!--") > line.lastIndexOf("-->");
      afterText = line.trim() !== "" && !indentedCode;
    }
  }
  return undefined;
}

/** Up to the signature or the quoted message of an email reply. */
function ownLines(lines: string[]): string[] {
  const end = lines.findIndex((line) => QUOTED_MAIL.test(line.trim()) || /^(-- |On .{5,300} wrote:\s*)$/.test(line));
  return end < 0 ? lines : lines.slice(0, end);
}

/** A comment that quotes something, as GitHub's "Quote reply" and mail programs do: the quote, and the writer's own words. */
export function parseReply(body: string): { name: ""; text: string; quote: string } | undefined {
  const lines = visibleCharacters(body).split(/\r\n|\r|\n/);
  const isQuote = (line: string): boolean => /^\s*>/.test(line);
  const own = ownLines(lines);
  const quote = [...own.filter(isQuote), ...lines.slice(own.length)].join("\n");
  return quote
    ? {
        name: "",
        text: own
          .filter((line) => !isQuote(line))
          .join("\n")
          .trim(),
        quote,
      }
    : undefined;
}
