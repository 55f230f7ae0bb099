// markdown-it keeps no offsets, so its rules are wrapped to note them.
import markdownIt, { type Env, type StateBlock, type Token } from "markdown-it";
import footnotes from "markdown-it-footnote";
import { MAX_DEPTH, type Part, type Passage, TooDeep } from "./parts.ts";
import { readTable } from "./table.ts";

type Rule = (state: StateBlock, line: number, endLine: number, silent: boolean) => boolean;

export interface Blocks extends Env {
  parts: Part[];
  passages: Passage[];
  /** For each line that begins a block, where its innermost block begins. */
  starts: number[];
}

const parser = markdownIt({ html: true, maxNesting: Infinity });
parser.validateLink = () => true;
parser.normalizeLink = (url) => url;
const { ruler } = parser.block;

const blocksOf = (state: StateBlock): Blocks => state.env as Blocks;
const startOf = (state: StateBlock, line: number): number => state.bMarks[line]! + state.tShift[line]!;

function stockRule(name: string): Rule {
  const stock = markdownIt().use(footnotes).block.ruler;
  stock.enableOnly(name);
  return stock.getRules("")[0]!;
}

function noting(name: string, note: (state: StateBlock, line: number, start: number) => void): Rule {
  const rule = stockRule(name);
  return (state, line, endLine, silent) => {
    const start = startOf(state, line);
    const isMatch = rule(state, line, endLine, silent);
    if (isMatch && !silent) note(state, line, start);
    return isMatch;
  };
}

function notePassage(state: StateBlock, first: number, start: number): void {
  const [, end] = state.tokens.at(-2)!.map!;
  let text = "";
  for (let line = first; line < end; line++) {
    const from = startOf(state, line);
    text += " ".repeat(from - start - text.length) + state.src.slice(from, state.eMarks[line]! + 1);
  }
  blocksOf(state).passages.push({ start, text });
}

function noteFootnote(state: StateBlock, line: number, start: number): void {
  const id = parser.utils.normalizeReference(state.src.slice(start + 1, state.src.indexOf("]", start)));
  blocksOf(state).parts.push({ type: "footnote", id, start, end: state.eMarks[Math.max(line, state.line - 1)]! });
}

ruler.before("table", "start", (state, line) => {
  if (state.level > MAX_DEPTH) throw new TooDeep();
  blocksOf(state).starts[line] = startOf(state, line);
  return false;
});
const INTERRUPTS = { alt: ["paragraph", "reference", "blockquote"] };
ruler.before("reference", "footnote", noting("footnote_def", noteFootnote), INTERRUPTS);
ruler.at("heading", noting("heading", notePassage), INTERRUPTS);
ruler.at("lheading", noting("lheading", notePassage), { alt: ["reference"] });
ruler.at("paragraph", noting("paragraph", notePassage));
ruler.disable("table");
ruler.before("lheading", "github_table", (state, ...rest) => readTable(state, blocksOf(state), ...rest), {
  alt: ["paragraph", "reference"],
});

export function readBlocks(source: string): Blocks {
  const blocks: Blocks = { parts: [], passages: [], starts: [] };
  const tokens: Token[] = [];
  parser.block.parse(source, parser, blocks, tokens);
  const ends = [...source.matchAll(/\n|$/g)].map(({ index }) => index);

  for (const { type, map, meta, markup } of tokens) {
    if (!map) continue;
    const start = blocks.starts[map[0]]!;
    const end = ends[map[1] - 1]!;
    if (type === "html_block") blocks.parts.push({ type: "html", start, end });
    if (type === "fence") blocks.parts.push({ type: "fenceInfo", start: start + markup.length, end: ends[map[0]]! });
    if (type === "reference_definition") {
      const id = String(meta?.label);
      blocks.parts.push({ type: "definition", id, url: blocks.references?.[id]?.href ?? "", start, end });
    }
  }
  return blocks;
}
