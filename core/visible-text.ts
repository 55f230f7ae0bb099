// A label approves what the maintainer could see. Whatever GitHub does not show is removed before an agent reads it.
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";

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
  const source = markdown.replace(/\r\n?/g, "\n");
  const nodes = flatten(fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
  const unclaimed = new Set(nodes.flatMap(referenceOf));
  const edits = nodes.flatMap((node) => editsFor(node, source, unclaimed)).sort((a, b) => a.start - b.start);

  let visible = "";
  let position = 0;
  for (const { start, end, text } of edits) {
    if (start < position) continue;
    visible += source.slice(position, start) + text;
    position = end;
  }
  return visibleCharacters(visible + source.slice(position)).trim();
}

/** In document order, and without recursion, since the nesting is the author's to choose. */
function flatten(root: Nodes): Nodes[] {
  const nodes: Nodes[] = [];
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    nodes.push(node);
    if ("children" in node) for (const child of node.children.toReversed()) stack.push(child);
  }
  return nodes;
}

function referenceOf(node: Nodes): string[] {
  if (node.type === "footnoteReference") return [`^${node.identifier}`];
  return node.type === "linkReference" || node.type === "imageReference" ? [node.identifier] : [];
}

/** `unclaimed` holds the references that have no definition yet: only the first one of a name is shown. */
function editsFor(node: Nodes, source: string, unclaimed: Set<string>): Edit[] {
  const start = startOf(node);
  const end = endOf(node);
  const replace = (text: string): Edit[] => [{ start, end, text }];
  switch (node.type) {
    case "html": {
      const html = source.slice(start, end);
      // What is still open at the end of the block swallows the rest of the page.
      const isOpen = [...html.matchAll(HIDDEN_HTML)].some(({ groups }) => groups?.unclosed);
      return [{ start, end: isOpen ? source.length : end, text: html.replace(HIDDEN_HTML, (tag) => imageIn(tag)) }];
    }
    case "definition":
      return replace(unclaimed.delete(node.identifier) ? `[${node.label}]: ${address(node.url)}` : "");
    case "footnoteDefinition":
      return unclaimed.delete(`^${node.identifier}`) ? [] : replace("");
    case "image":
      return replace(`![](${address(node.url)})`);
    case "imageReference":
      return replace(`![][${node.label}]`);
    case "link": {
      const last = node.children.at(-1);
      if (!last) return replace("");
      return source[start] === "[" ? [{ start: endOf(last), end, text: `](${address(node.url)})` }] : [];
    }
    case "code": {
      const hidden = node.meta ? source.indexOf(" ", source.indexOf(node.lang?.[0] ?? "", start)) : -1;
      const lineEnd = source.indexOf("\n", start);
      return hidden < 0 ? [] : [{ start: hidden, end: lineEnd < 0 ? end : lineEnd, text: "" }];
    }
    case "table":
      return node.children.flatMap((row) => {
        const surplus = row.children[node.children[0]?.children.length ?? 0];
        return surplus ? [{ start: startOf(surplus), end: endOf(row), text: "|" }] : [];
      });
    default:
      return [];
  }
}

function imageIn(tag: string): string {
  const url = /^<img\b/i.test(tag) ? /\ssrc="(https:[^"\s]*)"/i.exec(tag)?.[1] : undefined;
  return url ? `![](${url})` : "";
}

/** An address may hold spaces inside angle brackets, and with them a whole sentence. */
function address(url: string): string {
  return url.split(/\s/, 1)[0] ?? "";
}

function startOf(node: Nodes): number {
  return node.position?.start.offset ?? 0;
}

function endOf(node: Nodes): number {
  return node.position?.end.offset ?? 0;
}
