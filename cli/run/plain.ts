// The hub's Markdown, for a terminal.
import MarkdownIt from "markdown-it";

/** These paragraphs point at pages and refs of the stand-in, which is gone when the run ends. */
const ONLY_ON_GITHUB =
  /^(\*\*Next:|Closes #|\[See the work|Unfinished work that|- \[.*`git fetch origin|```sh\ngit fetch)/;

export function plainText(markdown: string): string {
  const kept = markdown.split("\n\n").filter((paragraph) => !ONLY_ON_GITHUB.test(paragraph));
  const blocks: string[] = [];
  let [quotes, lists, marker] = [0, 0, ""];
  for (const { type, content, children, nesting, hidden } of new MarkdownIt().parse(kept.join("\n\n"), {})) {
    if (type.startsWith("blockquote")) quotes += nesting;
    if (type.includes("_list_")) lists += nesting;
    if (type === "list_item_open") marker = "- ";
    if (/^(paragraph|heading|bullet_list)_close$/.test(type) && !hidden && lists === 0) blocks.push("");
    if (type !== "inline" && type !== "fence" && type !== "code_block") continue;
    const text = children?.map((each) => (each.type.endsWith("break") ? "\n" : each.content)).join("");
    const margin = (quotes > 0 || text === undefined ? "  | " : "") + "  ".repeat(Math.max(0, lists - 1));
    blocks.push((marker + (text ?? content.trimEnd())).replace(/^/gm, margin) + (text === undefined ? "\n" : ""));
    marker = "";
  }
  return blocks.join("\n").replaceAll("\u2060", "").trimEnd();
}

/** An agent's words, set off so that they cannot pass for a question or a result of ours. */
export function setOff(text: string): string {
  return text.trim().replace(/\r\n?/g, "\n").replace(/^/gm, "  | ");
}
