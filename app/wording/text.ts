// Makes users' and agents' text safe to post: it can ping nobody, close nothing, load nothing and pose as no command.
import { oneLine } from "../../core/text.ts";
import { visibleCharacters } from "../../core/visible-text.ts";

/** A word joiner shows as nothing, and breaks the patterns that GitHub and other bots act on. */
const BREAK = "\u2060";
/** GitHub counts characters for comments and, in practice, bytes for check runs. */
export const BODY_CHARS = 60_000;
export const CHECK_CHARS = 20_000;

/** For titles and commit messages, which are not Markdown. Code gets it too: a squash merge reads a body as plain text. */
export function plain(text: string): string {
  return visibleCharacters(text)
    .replace(
      /(?<![A-Za-z0-9])@(?=[A-Za-z0-9])|#(?=\d)|(?<![A-Za-z0-9])gh-(?=\d)|\/(?:issues|pull)\/(?=\d)/gi,
      `$&${BREAK}`,
    )
    .replace(
      // A slash command is one word. A path goes on, as in /bin/bash or /notes.txt.
      /^([ \t]*\/)(?=\w[\w-]*(?![\w/-]|\.\w))|(?<![\w.-])(\/)(?=quest\b)|(\[)(?=(?:skip|ci|no|actions) (?:ci|skip|actions)\])/gim,
      `$1$2$3${BREAK}`,
    )
    .replace(/^(skip-checks|co-authored-by|signed-off-by|questline-quest)(?=:)/gim, `$1${BREAK}`);
}

const KEPT_AS_CODE = /(`[^`|\n]+`|(?:\b(?:https?:\/\/|www\.))[^\s`|<>]*[^\s`|<>.,;:!?)])/i;

/** Emphasis, lists and simple code spans still render. Links show their address as code, and HTML shows as typed. */
function escaped(text: string): string {
  return plain(text)
    .split(KEPT_AS_CODE)
    .map((part, index) => {
      if (index % 2 === 1) return part.startsWith("`") ? part : `\`${part}\``;
      return part
        .replace(/&(?=#|\w+;)/g, "&amp;")
        .replace(/[\\[]/g, "\\$&")
        .replaceAll("<", "&lt;")
        .replaceAll("`", "&grave;")
        .replace(/~(?=~~)|:(?=\/\/)|www(?=\.)/gi, `$&${BREAK}`);
    })
    .join("");
}

export function inline(text: string): string {
  return escaped(oneLine(text));
}

/** As a block quote, so that nothing in it can pass for the hub's own words. */
export function quoted(text: string): string {
  return escaped(text.replace(/\r\n?/g, "\n").trim()).replace(/^/gm, "> ");
}

export function code(text: string): string {
  const content = plain(oneLine(text));
  const ticks = "`".repeat(longestTicks(content) + 1);
  return ticks.length > 1 ? `${ticks} ${content} ${ticks}` : `\`${content || " "}\``;
}

export function fenced(text: string): string {
  const content = plain(text.replace(/\p{Cc}\[[\d;]*m/gu, "")).trimEnd();
  const fence = "`".repeat(Math.max(3, longestTicks(content) + 1));
  return `${fence}text\n${content}\n${fence}`;
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Cuts at the end of a line, because half a code span would be live Markdown. */
export function fit(markdown: string, max: number): string {
  if (markdown.length <= max) return markdown;
  const note = "\n\n… [cut: too long for GitHub]";
  return markdown.slice(0, Math.max(0, markdown.lastIndexOf("\n", max - note.length))) + note;
}
