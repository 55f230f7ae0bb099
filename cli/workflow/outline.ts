// A YAML file's entries and where each is in the text, so that one can be changed and every other byte left alone.
import { type Document, isCollection, isMap, isNode, isPair, isScalar, parseDocument } from "yaml";

/** A key with its value, or an item of a list. */
export interface Entry {
  /** Empty for an item. */
  key: string;
  value: unknown;
  /** From the key or the dash to the end of the last line. */
  start: number;
  end: number;
  column: number;
  /** Where the value is, if it is all on the first line. */
  inline?: { start: number; end: number };
  /** Only for a value that is written as a block. */
  children?: Entry[];
}

export function outline(text: string): Entry[] {
  const document = parseDocument(text);
  return entriesOf(document.contents, document, text) ?? [];
}

export function lineEnd(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end < 0 ? text.length : end;
}

function entriesOf(node: unknown, document: Document, text: string): Entry[] | undefined {
  if (!isCollection(node) || node.flow) return undefined;
  return node.items.map((item) => {
    const part = isPair(item) ? item.value : item;
    const [from = 0, to = 0] = (isNode(part) && part.range) || [];
    const key = isMap(node) && isPair(item) && isScalar(item.key) ? item.key : undefined;
    const start = key?.range?.[0] ?? dashBefore(text, from);
    const children = entriesOf(part, document, text);
    // A block's range takes in the blank lines and comments after it.
    const end = children?.at(-1)?.end ?? lineEnd(text, start + text.slice(start, to).trimEnd().length);
    return {
      key: key ? String(key.value) : "",
      value: isNode(part) ? (part.toJS(document) as unknown) : null,
      start,
      end,
      column: start - text.lastIndexOf("\n", start) - 1,
      inline: !children && to > from && end === lineEnd(text, start) ? { start: from, end: to } : undefined,
      children,
    };
  });
}

function dashBefore(text: string, offset: number): number {
  let dash = text.lastIndexOf("-", offset - 1);
  while (dash > 0 && text.slice(text.lastIndexOf("\n", dash), dash).trim()) dash = text.lastIndexOf("-", dash - 1);
  return dash;
}
