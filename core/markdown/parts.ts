/** A piece of Markdown that can hold hidden text, and where it lies in the source. */
export type Part = { start: number; end: number } & (
  | { type: "html" | "fenceInfo" | "surplusCells" }
  | { type: "definition"; id: string; url: string }
  | { type: "footnote" | "footnoteReference"; id: string }
  /** `id` names the definition that it uses, if any. `textEnd` is at the bracket that closes its text. */
  | { type: "link" | "image"; id: string | undefined; url: string; textEnd: number }
);

/** The text of a paragraph, heading or cell. Quote marks are blanked, so that its offsets match the source's. */
export interface Passage {
  start: number;
  text: string;
}

export class TooDeep extends Error {}

/** The parser recurses. Each quote is one level, and each list two. */
export const MAX_DEPTH = 100;
