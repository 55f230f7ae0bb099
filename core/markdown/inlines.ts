// Finds the links, images and HTML in a passage. Emphasis hides nothing, so it is not parsed.
import markdownIt, { type Env, type StateInline } from "markdown-it";
import { MAX_DEPTH, type Part, type Passage, TooDeep } from "./parts.ts";

type Rule = (state: StateInline, silent: boolean) => boolean;

interface Reading extends Env {
  footnotes: ReadonlySet<string>;
  parts: Part[];
  /** Links and images that are being read. */
  depth: number;
  /** Brackets that are open and begin no link. */
  brackets: number;
  /** What is left of the looking ahead that keeps the time linear. */
  steps: number;
}

const STEPS_PER_CHARACTER = 50;
const FOOTNOTE = /\[(\^[^\s[\]]+)\]/y;
const WORD = /[a-z\d]+|[^\n\\`<![\]a-z\d]+/iy;
/** GitHub links a bare address outside brackets, and a backtick or backslash in it then means nothing. */
const ADDRESS = /(?:https?:\/\/|(?<![^\s*_~(])www\.)[a-z\d][a-z\d.-]*(?![\w.-])[^ \t\n<]*/iy;

const parser = markdownIt({ html: true, maxNesting: Infinity });
parser.validateLink = () => true;
parser.normalizeLink = (url) => url;
const { ruler, ruler2 } = parser.inline;

const readingOf = (state: StateInline): Reading => state.env as Reading;

function stockRule(name: string): Rule {
  const stock = markdownIt().inline.ruler;
  stock.enableOnly(name);
  return stock.getRules("")[0]!;
}

function matchAt(pattern: RegExp, state: StateInline): RegExpExecArray | null {
  pattern.lastIndex = state.pos;
  return pattern.exec(state.src);
}

function linkRule(type: "link" | "image"): Rule {
  const rule = stockRule(type);
  return (state, silent) => {
    const start = state.pos;
    if (silent || state.src[start] !== (type === "link" ? "[" : "!")) return silent && rule(state, true);
    const reading = readingOf(state);
    const [tokens, parts] = [state.tokens.length, reading.parts.length];
    if (++reading.depth > MAX_DEPTH) throw new TooDeep();
    const isMatch = rule(state, false);
    reading.depth--;
    if (!isMatch) return false;

    const token = state.tokens.slice(tokens).find((each) => each.type !== "text")!;
    const isLink = type === "link";
    // Nothing in an image's text is shown, so a reference there does not bring out its definition.
    if (!isLink) reading.parts.length = parts;
    const textEnd = parser.helpers.parseLinkLabel(state, isLink ? start : start + 1, isLink);
    const url = String(token.attrGet(isLink ? "href" : "src"));
    reading.parts.push({ type, id: token.meta?.label as string | undefined, url, start, textEnd, end: state.pos });
    return true;
  };
}

const stockHtml = stockRule("html_inline");
ruler.at("html_inline", (state, silent) => {
  const start = state.pos;
  const isMatch = stockHtml(state, silent);
  if (isMatch && !silent) readingOf(state).parts.push({ type: "html", start, end: state.pos });
  return isMatch;
});
ruler.at("link", linkRule("link"));
ruler.at("image", linkRule("image"));
ruler.at("text", (state, silent) => {
  const { depth, brackets } = readingOf(state);
  const match = (!silent && depth + brackets === 0 && matchAt(ADDRESS, state)) || matchAt(WORD, state);
  if (match) state.pos += match[0].length;
  return match !== null;
});
ruler.push("bracket", (state, silent) => {
  if (silent) return false;
  const reading = readingOf(state);
  const note = matchAt(FOOTNOTE, state);
  const id = note && parser.utils.normalizeReference(note[1]!);
  if (id && reading.footnotes.has(id))
    reading.parts.push({ type: "footnoteReference", id, start: state.pos, end: state.pos + note[0].length });
  if (state.src[state.pos] === "[") reading.brackets++;
  if (state.src[state.pos] === "]" && reading.brackets > 0) reading.brackets--;
  return false;
});
ruler.disable(["linkify", "newline", "strikethrough", "emphasis", "entity"]);
ruler2.enableOnly([]);

const skipToken = parser.inline.skipToken.bind(parser.inline);
parser.inline.skipToken = (state) => {
  const reading = readingOf(state);
  if (--reading.steps < 0 || ++reading.depth > MAX_DEPTH) throw new TooDeep();
  skipToken(state);
  reading.depth--;
};

const scout = markdownIt({ html: true }).disable(["link", "image"]);

/** Where a link or an image may begin: not in code, in HTML or after a backslash. */
function openersIn(text: string): number[] {
  const state = new scout.inline.State(text, scout, {}, []);
  const openers: number[] = [];
  for (; state.pos < text.length; scout.inline.skipToken(state)) {
    if (text[state.pos] === "[" || text.startsWith("![", state.pos)) openers.push(state.pos);
  }
  return openers;
}

export function readInlines({ start, text }: Passage, references: Env["references"], footnotes: Set<string>): Part[] {
  if (!/[<[]/.test(text)) return [];
  const steps = STEPS_PER_CHARACTER * text.length;
  const reading: Reading = { references, footnotes, parts: [], depth: 0, brackets: 0, steps };
  const state = new parser.inline.State(text, parser, reading, []);
  // The parser recurses at each open bracket, and a coloured log has thousands. From the last to the first, each finds
  // the answer for the next one remembered.
  for (const index of openersIn(text).reverse()) {
    state.pos = index;
    parser.inline.skipToken(state);
  }
  state.pos = 0;
  parser.inline.tokenize(state);
  return reading.parts.map((part) => ({
    ...part,
    start: start + part.start,
    end: start + part.end,
    ...("textEnd" in part && { textEnd: start + part.textEnd }),
  }));
}
