// A label approves what the maintainer could see. Whatever GitHub does not show is removed before an agent reads it.
import { readBlocks } from "./markdown/blocks.ts";
import { readInlines } from "./markdown/inlines.ts";
import { type Part, TooDeep } from "./markdown/parts.ts";

/** Joiners and the emoji selector stay where they shape a script or an emoji, but never in runs that could carry text. */
const INVISIBLE = /(?<![^\p{ASCII}\p{DI}]|\p{Emoji}\uFE0F)\p{DI}|(?!\u200C|\u200D|\uFE0F)\p{DI}|[^\P{Cc}\t\n\r]/gu;
const HIDDEN_HTML = new RegExp(
  [
    /<!--[^]*?-->/,
    /<(?:script|style)\b[^]*?<\/(?:script|style)\s*>/,
    /<(?!!--)[?!][^>]*>/,
    /<\/?[a-z](?:"[^"]*"|'[^']*'|[^"'>])*>/,
    /(?<unclosed><[a-z/?!][^]*)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);
/** A fence's info is never shown. The name of a language is too short to say much, and helps to read the code. */
const LANGUAGE = /^[ \t]*[\w+#.-]{1,24}(?!\S)/;
export const TOO_DEEP = "[This text is too deeply nested to read.]";

interface Edit {
  start: number;
  end: number;
  text: string;
}

export function visibleCharacters(text: string): string {
  return text.replace(INVISIBLE, "");
}

export function visibleText(markdown: string): string {
  // Invisible characters go last: GitHub parses with them in place, and one can keep a comment from closing.
  const source = markdown.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const parts = partsOf(source.replaceAll("\0", "\uFFFD"));
  if (!parts) return TOO_DEEP;
  const unclaimed = new Set(parts.flatMap(referenceOf));
  const edits = parts.flatMap((part) => editsFor(part, source, unclaimed)).sort((a, b) => a.start - b.start);

  let visible = "";
  let position = 0;
  for (const { start, end, text } of edits) {
    if (start < position) continue;
    visible += source.slice(position, start) + text;
    position = end;
  }
  return visibleCharacters(visible + source.slice(position)).trim();
}

/** In document order. */
function partsOf(source: string): Part[] | undefined {
  try {
    const { parts, passages, references } = readBlocks(source);
    const footnotes = new Set(parts.flatMap((part) => (part.type === "footnote" ? [part.id] : [])));
    const inlines = passages.flatMap((passage) => readInlines(passage, references, footnotes));
    return [...parts, ...inlines].sort((a, b) => a.start - b.start);
  } catch (error) {
    if (error instanceof TooDeep) return undefined;
    throw error;
  }
}

function referenceOf(part: Part): string[] {
  const isReference = part.type === "link" || part.type === "image" || part.type === "footnoteReference";
  return isReference && part.id ? [part.id] : [];
}

/** `unclaimed` holds the references that have no definition yet: only the first one of a name is shown. */
function editsFor(part: Part, source: string, unclaimed: Set<string>): Edit[] {
  const { start, end } = part;
  const typed = source.slice(start, end);
  const replace = (text: string): Edit[] => [{ start, end, text }];
  switch (part.type) {
    case "html": {
      // What is still open at the end of the block swallows the rest of the page.
      const isOpen = [...typed.matchAll(HIDDEN_HTML)].some(({ groups }) => groups?.unclosed);
      return [{ start, end: isOpen ? source.length : end, text: typed.replace(HIDDEN_HTML, (tag) => imageIn(tag)) }];
    }
    case "definition":
      return replace(unclaimed.delete(part.id) ? `${typed.split("]:", 1)[0]}]: ${address(part.url)}` : "");
    case "footnote":
      return unclaimed.delete(part.id) ? [] : replace("");
    case "image": {
      if (!part.id) return replace(`![](${address(part.url)})`);
      const label = source.slice(part.textEnd + 2, end - 1) || source.slice(start + 2, part.textEnd);
      return replace(`![][${label}]`);
    }
    case "link":
      if (part.textEnd === start + 1) return replace("");
      return part.id ? [] : [{ start: part.textEnd, end, text: `](${address(part.url)})` }];
    case "fenceInfo":
      return replace(LANGUAGE.exec(typed)?.[0] ?? "");
    case "surplusCells":
      return replace("");
    default:
      return [];
  }
}

function imageIn(tag: string): string {
  const url = /^<img\b/i.test(tag) ? /\ssrc="(https?:[^"\s]*)"/i.exec(tag)?.[1] : undefined;
  return url ? `![](${url})` : "";
}

/** An address may hold spaces inside angle brackets, and with them a whole sentence. */
function address(url: string): string {
  return url.split(/\s/, 1)[0] ?? "";
}
