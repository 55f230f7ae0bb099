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
