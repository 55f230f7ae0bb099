// Tables as GitHub reads them. markdown-it's own rule wants a pipe in the header, and takes lines that begin other blocks.
import type { StateBlock } from "markdown-it";
import type { Part, Passage } from "./parts.ts";

const DELIMITER = /^[ \t]*:?-+:?[ \t]*$/;
/** Under a line of text, these make a heading or begin a list. */
const NOT_A_ROW = /^-+[ \t]*$|^-[ \t]/;
/** A tag alone on its line begins a block of HTML, which ends a table though it would not end a paragraph. */
const LONE_TAG =
  /^<(?:[a-z][a-z\d-]*(?:[ \t]+[a-z_:][\w.:-]*(?:[ \t]*=[ \t]*(?:[^\s"'=<>`]+|'[^']*'|"[^"]*"))?)*[ \t]*\/?|\/[a-z][a-z\d-]*[ \t]*)>[ \t]*$/i;

export function readTable(
  state: StateBlock,
  found: { parts: Part[]; passages: Passage[] },
  first: number,
  endLine: number,
  silent: boolean,
): boolean {
  const isRow = (line: number): boolean => {
    const indent = state.sCount[line]! - state.blkIndent;
    return line < endLine && !state.isEmpty(line) && indent >= 0 && indent < 4;
  };
  if (!isRow(first + 1)) return false;
  const rule = rowAt(state, first + 1);
  if (!/^[-:| \t]+$/.test(rule.text) || NOT_A_ROW.test(rule.text)) return false;
  const columns = cellsOf(rule);
  if (!columns.every(({ text }) => DELIMITER.test(text))) return false;
  const header = cellsOf(rowAt(state, first));
  if (columns.length === 0 || header.length !== columns.length) return false;
  if (silent) return true;

  const interrupters = state.md.block.ruler.getRules("blockquote");
  for (const cell of header) found.passages.push(cell);
  let line = first + 2;
  for (; isRow(line) && !interrupters.some((begins) => begins(state, line, endLine, true)); line++) {
    const row = rowAt(state, line);
    if (LONE_TAG.test(row.text)) break;
    const cells = cellsOf(row);
    for (const cell of cells.slice(0, columns.length)) found.passages.push(cell);
    const surplus = cells[columns.length];
    if (surplus) found.parts.push({ type: "surplusCells", start: surplus.start, end: state.eMarks[line]! });
  }
  state.line = line;
  return true;
}

function rowAt(state: StateBlock, line: number): Passage {
  const start = state.bMarks[line]! + state.tShift[line]!;
  return { start, text: state.src.slice(start, state.eMarks[line]) };
}

function cellsOf(row: Passage): Passage[] {
  let next = row.start;
  const cells = row.text.split(/(?<!\\)\|/).map((text) => {
    const start = next;
    next += text.length + 1;
    return { start, text };
  });
  if (/^[ \t]*$/.test(cells.at(-1)!.text)) cells.pop();
  return row.text.startsWith("|") ? cells.slice(1) : cells;
}
