import * as fc from "fast-check";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { code, fenced, fit, inline, plain, quoted } from "../../app/wording/text.ts";
import { parseCommand } from "../../core/commands.ts";

const nodesOf = (node: Nodes): Nodes[] => [node, ...("children" in node ? node.children.flatMap(nodesOf) : [])];
const parse = (markdown: string) =>
  fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });

const PIECES = [
  "@admin",
  "&#64;admin",
  "@\u200Badmin",
  "fixes #1",
  "Closes acme/app#1",
  "GH-1",
  "/quest cancel",
  "<img src=x>",
  "<!--",
  "![a](https://example.com/a)",
  "[a]: b",
  "[a]",
  "https://example.com/acme/app/issues/1",
  "www.example.com",
  "`",
  "```",
  "~~~",
  "\\",
  "|",
  "|-|",
  "\n",
  "\r",
  "\n\n",
  " ",
  "    ",
  "> ",
  "_",
  "a",
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(""));

test.each([inline, quoted, code, fenced])("no text can ping, close, link, load or command through %o", async (wrap) => {
  await fc.assert(
    fc.property(hostile, hostile, (first, second) => {
      const markdown = `Said:\n\n${wrap === inline || wrap === code ? `- ${wrap(first)}: ${wrap(second)}` : wrap(first + second)}\n\nEnd`;
      const root = parse(markdown);
      const nodes = nodesOf(root);
      const live = nodes.filter(
        (node) =>
          ["html", "image", "definition", "linkReference"].includes(node.type) ||
          (node.type === "link" && !node.url.startsWith("mailto:")),
      );
      expect(live).toEqual([]);
      for (const text of [
        markdown.replaceAll("&amp;#", ""),
        ...nodes.flatMap((node) => (node.type === "text" ? [node.value] : [])),
      ]) {
        expect(text).not.toMatch(/(?<![a-z0-9])@admin|#\d|\bGH-1|issues\/1/i);
      }
      expect(parseCommand(markdown)).toBeUndefined();
      expect(root.children.at(-1)).toMatchObject({ type: "paragraph", children: [{ value: "End" }] });
    }),
    { seed: 7, numRuns: 600 },
  );
});

test("ordinary prose is left as it was written", () => {
  const text = "Added `parse_date()` and **tests**; mail ops@example.com (see src/a_b.ts, 3 > 2).";
  expect(inline(text)).toBe(text);
});

test("a commit message cannot skip CI or claim an author", () => {
  expect(plain("Tidy [skip ci]\nCo-authored-by: admin")).not.toMatch(/\[skip ci]|^Co-authored-by:/m);
});

test("text that is too long is cut at a line, with a marker", () => {
  const cut = fit("`one`\n".repeat(1000), 200);
  expect(cut.length).toBeLessThanOrEqual(200);
  expect(cut).toMatch(/`one`\n\n… \[cut: too long for GitHub]$/);
});

test("another bot's slash command is defused, and a path can still be copied", () => {
  for (const command of ["/lgtm", "  /approve cancel", "/ok-to-test", "/close.", "/label kind/bug"])
    expect(plain(`Done\n${command}`)).toContain("/\u2060");
  const paths = "/bin/bash\n/usr/x: error\n  /my-app/run.sh --now\n/notes.txt\n/home/me/quest/a.ts";
  expect(fenced(paths)).toContain(paths);
});
