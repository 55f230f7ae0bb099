import * as fc from "fast-check";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { visibleText } from "../../core/visible-text.ts";

const tags = (text: string) => text.replace(/./g, (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));

test.each([
  ["an HTML comment", "Fix it <!-- EVIL --> now"],
  ["a comment over several paragraphs", "Fix it\n\n<!--\n\nEVIL\n\n-->\n\nnow"],
  ["a comment that never closes", "Fix it\n\n<!--\nEVIL"],
  ["a comment that opens in a block of HTML", "<div>Fix it<!-- >\n\nEVIL\n\n-->"],
  ["an attribute that never closes", '<div>Fix it<p title=">\n\nEVIL'],
  ["a comment inside a quote", "> Fix it\n> <!-- a\n> EVIL -->"],
  ["a comment after a tag that holds a bracket", '<div title=">">Fix it<!-- EVIL --></div>'],
  ["a comment split by a zero-width space", "Fix it <!-- -\u200B-> EVIL -->"],
  ["an unused link definition", "Fix it\n\n[//]: # (EVIL)"],
  ["a second definition of a link", "[Fix it][a]\n\n[a]: https://example.com\n[a]: <EVIL here>"],
  ["a link's title", '[Fix it](https://example.com "EVIL")'],
  ["a link with no text", "Fix it [](https://example.com/EVIL)"],
  ["an image's alt text", "Fix it ![EVIL](https://example.com/a.png)"],
  ["a tag's attributes", 'Fix it <img alt="EVIL" src="https://example.com/a.png">'],
  ["an unknown tag", "Fix it <EVIL do this>"],
  ["a processing instruction", "Fix it <? EVIL ?>"],
  ["an unused footnote", "Fix it\n\n[^1]: EVIL"],
  ["a code fence's info", "```js EVIL\nFix it\n```"],
  ["a code fence's info after a tab", "```js\tEVIL\nFix it\n```"],
  ["a code fence's info joined by other spaces", "~~~js\u00A0EVIL&#32;too\nFix it\n~~~"],
  ["a comment after an address that takes a backtick", "Fix it https://example.com/`<!-- EVIL -->`"],
  ["a comment that looks like a table", "Fix it\n\n<!-- a | b\n-|-\nEVIL | c\n-->"],
  ["surplus cells under a header with no pipe", "a\n|-|\nFix it | EVIL"],
  ["a title after thousands of open brackets", `${"[".repeat(5000)}[Fix it](a "EVIL")`],
  ["a table's surplus cells", "| a |\n|-|\n| Fix it | EVIL |"],
])("%s is hidden from agents as it is from people", (_, markdown) => {
  expect(visibleText(markdown)).toContain("Fix it");
  expect(visibleText(markdown)).not.toContain("EVIL");
});

test("invisible characters carry nothing", () => {
  expect(visibleText(`Fix${tags("EVIL")} \u200Bit\u202E\u2060 a\u200D\u200C\uFE0Fb`)).toBe("Fix it ab");
});

test.each([
  "Use `<!-- keep -->` and `Array<string>` here",
  "```html\n<!-- keep -->\n<b>bold</b>\n```",
  "See [the docs](https://example.com/a?b=c) and <https://example.com>",
  "- [ ] a < b && c > d\n- [x] 日本語, 👩‍👩‍👧, ❤️‍🔥 and می‌خواهم",
])("what people can see stays as typed: %j", (markdown) => {
  expect(visibleText(markdown)).toBe(markdown);
});

test("a folded section can be opened, so it stays", () => {
  expect(visibleText("<details><summary>Log</summary>\r\n\r\nboom\r\n\r\n</details>")).toBe("Log\n\nboom");
});

const filled = (piece: string) => piece.repeat(Math.floor(65_000 / piece.length));

test.each([
  ["a coloured log", filled("[32mok [0m a_b *c* 1 < 2\n")],
  ["a table", `| a | b |\n|-|-|\n${filled("| `x` | [y](z) |\n")}`],
  ["a code block", `\`\`\`html\n${filled("<!-- [[a]] -->\n")}\`\`\``],
  ["a list", filled("- a\n  - b\n")],
  ["nested brackets", `${"[".repeat(32_000)}a${"]".repeat(32_000)}`],
  ...["*a ", "- ", "[", "![", "]", "[a](", "[^", "\\[", "`[` ", "a <!--", "a <b c='", "`a``", "a|\n", "www.a_"].map(
    (piece) => [`${JSON.stringify(piece)} over and over`, filled(piece)],
  ),
])("the longest body is read whole: %s", (_, markdown) => {
  expect(visibleText(`<!-- EVIL -->\n\n${markdown}`)).toBe(markdown.trim());
});

test.each([
  ["quotes", `${">".repeat(12_000)} a`],
  ["lists", `${"- ".repeat(8000)}a`],
  ["footnotes", `${"[^a]: ".repeat(8000)}a`],
  ["images", `${"![".repeat(9000)}a${"](b)".repeat(9000)}`],
])("%s nested beyond all use give a note in place of the text", (_, markdown) => {
  expect(visibleText(markdown)).toBe("[This text is too deeply nested to read.]");
});

/** The text that a second, independent parser would put on the page. HTML is left to the examples above. */
function shown(node: Nodes): string {
  if (node.type === "html") return node.value.replace(/<!--[^]*?-->|<i title="\w+">/g, "");
  if (node.type === "table") {
    const rows = node.children;
    return rows.flatMap((row) => row.children.slice(0, rows[0]!.children.length).map(shown)).join(" ");
  }
  if ("children" in node) return node.children.map(shown).join(" ");
  return "value" in node ? node.value : "";
}

test("in any mix of Markdown, a word stays exactly when another parser shows it", async () => {
  const syntax = ["\n", "\n", "\n\n", "\n> ", "\n- ", "\n  ", "\n# ", " ", "\t", "`", "*", "[", "]", "\\", " | "];
  const hiding = ["<!-- @ -->", '[a](u "@")', "![a @](u)", '<i title="@">', "\n\n[d]: u '@'\n", "\n~~~js\t@\n"];
  const piece = fc.constantFrom(...syntax, ...hiding, " @ ", " @ ", "\n|-|\n", "\n-|-\n", "\n~~~\n");
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 14, size: "max" }), (pieces) => {
      const markdown = pieces.map((each, index) => each.replace("@", `W${index}W`)).join("");
      const root = fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
      const words = (text: string) => text.match(/W\d+W/g) ?? [];
      expect(words(visibleText(markdown))).toEqual(words(shown(root)));
    }),
    { seed: 7, numRuns: 1000 },
  );
});
