// Turns YAML text into a value within fixed bounds, and remembers the line of each part.
import { Composer, type CST, isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, Parser } from "yaml";
import { LIMITS } from "./limits.ts";

export type Path = readonly PropertyKey[];

export interface ParsedYaml {
  /** Numbers stay as they were typed, so that the branch `1.10` is not `1.1`. */
  value: unknown;
  /** Of the deepest part of the path that the text has. */
  lineOf: (path: Path) => number;
}

export interface YamlMistake {
  line: number;
  message: string;
}

class Mistake extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

export const NOT_UTF8 = "The file is not UTF-8 text. Save it as UTF-8.";
const TOO_DEEP = `The values are nested more than ${LIMITS.yamlDepth} deep. Check the brackets and indentation.`;
const QUOTE_REPO = 'YAML takes `{repo}` for the start of a mapping. Put it in quotes, as in `"{repo}/agent.js"`.';

/** `max_parallel`, `Max-Parallel` and `maxParallel` are one key. */
export function keyName(key: unknown): string {
  return String(isScalar(key) ? key.value : key)
    .toLowerCase()
    .replace(/[\s_-]/g, "");
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseYaml(typed: string): ParsedYaml | YamlMistake {
  // Text pasted from a web page has no-break spaces where YAML needs plain ones.
  const text = typed
    .replace(/\r\n?/g, "\n")
    .replace(/\u00A0(?<=(?:^ {0,64}-?|\w:)\u00A0)[ \u00A0]*/gm, (spaces) => " ".repeat(spaces.length));
  if (text.includes("\0")) return { line: 1, message: NOT_UTF8 };
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  try {
    // The library's own check for repeated keys takes quadratic time.
    const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: "error", resolveKnownTags: false });
    const [document, ...others] = composer.compose(tokensOf(text, lines), true, text.length);
    const [error] = document?.errors ?? [];
    if (error) {
      const [offset] = error.pos;
      throw new Mistake(offset, syntaxAdvice(error.code, error.message, text.split("\n")[lineAt(offset) - 1] ?? ""));
    }
    const second = others.find(({ contents }) => !isScalar(contents) || contents.value !== null);
    if (second) throw new Mistake(second.range[0], "This starts a second YAML document. Remove the `---`.");
    weigh(document?.contents, { anchors: new Map(), aliases: 0 });
    const value: unknown = document?.toJS({ maxAliasCount: -1 });
    return { value, lineOf: (path) => lineAt(offsetOf(document?.contents, path)) };
  } catch (error) {
    if (error instanceof Mistake) return { line: lineAt(error.offset), message: error.message };
    // `toJS` refuses a `<<` that merges anything but mappings.
    return { line: lineAt(Math.max(0, text.indexOf("<<"))), message: `${String(error)}. Write the values out.` };
  }
}

/** Stops at the first token that is too deep, before anything recurses over it. */
function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > LIMITS.yamlDepth) throw new Mistake(parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

/** A node's size with its aliases written out. The library's alias limit does not see through `<<`. */
function weigh(node: unknown, seen: { anchors: Map<string, number>; aliases: number }): number {
  if (!isNode(node)) return 0;
  const refuse = (message: string, at: unknown = node): never => {
    throw new Mistake((isNode(at) && at.range?.[0]) || 0, message);
  };
  if (isAlias(node)) {
    if (++seen.aliases > LIMITS.yamlAliases) refuse(`There are over ${LIMITS.yamlAliases} aliases. Write some out.`);
    const advice = `The alias \`*${node.source}\` has no anchor above it. Add one, or quote text that starts with *.`;
    return seen.anchors.get(node.source) ?? refuse(advice);
  }
  if (node.anchor) seen.anchors.delete(node.anchor);
  let size = 1;
  if (isScalar(node)) {
    if (typeof node.value === "number") node.value = node.source;
    size += node.source?.length ?? 0;
  } else if (isSeq(node)) {
    for (const item of node.items) size += weigh(item, seen);
  } else {
    const keys = new Set<string>();
    for (const { key, value } of node.items) {
      if (node.flow && node.items.length === 1 && !value && keyName(key) === "repo") refuse(QUOTE_REPO);
      size += weigh(key, seen) + weigh(value, seen);
      if (!isScalar(key)) refuse("A key must be plain text. Put this in quotes.", key);
      if (keys.has(keyName(key))) refuse("This key appears twice. Keep one of them.", key);
      keys.add(keyName(key));
    }
  }
  if (size > LIMITS.yamlChars) refuse("The aliases here stand for too much text. Write the values out.");
  if (node.anchor) seen.anchors.set(node.anchor, size);
  return size;
}

function syntaxAdvice(code: string, message: string, line: string): string {
  if (code === "TAB_AS_INDENT") return "YAML does not allow tabs as indentation. Use spaces.";
  if (/(^|[\s[,=])\{repo\}/.test(line.replace(/"[^"]*"|'[^']*'/g, ""))) return QUOTE_REPO;
  if (line.startsWith("```")) return "This is a Markdown fence. Keep only the YAML inside it.";
  if (code === "BAD_ALIAS") return "YAML takes `*` for an alias. Quote text that starts with *.";
  const quote = code === "BLOCK_AS_IMPLICIT_KEY" ? " Text that holds `: ` must be in quotes." : "";
  return `This is not valid YAML: ${message}. Check the indentation, brackets and quotes here.${quote}`;
}

function offsetOf(root: unknown, path: Path): number {
  let node = root;
  let offset = 0;
  for (const step of path) {
    // A single item may stand for a list of one.
    if (step === 0 && !isSeq(node)) continue;
    const pair = isMap(node) ? node.items.find(({ key }) => keyName(key) === keyName(step)) : undefined;
    const place = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(place)) break;
    offset = place.range?.[0] ?? offset;
    node = pair ? pair.value : place;
  }
  return offset;
}
