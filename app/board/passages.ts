// The hub explains itself in Markdown, for GitHub. The board shows the same words as plain text in a few fixed shapes.
import MarkdownIt from "markdown-it";
import { visibleCharacters } from "../../core/visible-text.ts";
import type { Passage } from "./model.ts";

/** No HTML and no images. No emphasis either, so that an agent's asterisks stay as it typed them. */
const markdown = new MarkdownIt("zero").enable([
  "fence",
  "blockquote",
  "list",
  "escape",
  "entity",
  "backticks",
  "link",
]);

/** Only links to somewhere under `url` stay links. */
export function passagesOf(text: string, url: string): Passage[] {
  const passages: Passage[] = [];
  const depth = { blockquote: 0, li: 0 };
  for (const { type, tag, nesting, content, children } of markdown.parse(visibleCharacters(text), {})) {
    if (tag === "blockquote" || tag === "li") depth[tag] += nesting;
    if (type === "fence") passages.push({ kind: "output", parts: [{ text: content.trimEnd() }] });
    if (type !== "inline") continue;
    const kind = depth.blockquote > 0 ? "quote" : depth.li > 0 ? "item" : "text";
    const parts: Passage["parts"] = [];
    let link: string | undefined;
    for (const child of children ?? []) {
      const href = String(child.attrGet("href"));
      if (child.tag === "a") link = href.startsWith(`${url}/`) ? href : undefined;
      else if (child.type === "code_inline") parts.push({ text: child.content, isCode: true, url: link });
      else parts.push({ text: kind === "quote" ? child.content : withoutBold(child.content), url: link });
    }
    if (kind !== "quote") dropOpeningBold(parts);
    passages.push({ kind, parts });
  }
  return passages;
}

function withoutBold(text: string): string {
  return text.replace(/(?<!\S)\*\*(\w+:?)\*\*/g, "$1");
}

/** The hub opens a paragraph with a title or a headline in bold, which may hold code and asterisks of its own. */
function dropOpeningBold(parts: Passage["parts"]): void {
  const [first] = parts;
  const last = parts.findLast(({ text, isCode }) => !isCode && text.includes("**"));
  if (!first || !last || first.isCode || !first.text.startsWith("**")) return;
  first.text = first.text.slice(2);
  last.text = last.text.replace(/^(.*)\*\*/s, "$1");
}

export function plainOf(text: string): string {
  return passagesOf(text, "")
    .flatMap(({ parts }) => parts.map((part) => part.text))
    .join("");
}
