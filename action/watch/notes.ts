import { LIMITS } from "../../core/limits.ts";
import { cut, oneLine, tail } from "../../core/text.ts";
import type { Redactor } from "../redactor.ts";

const LAST_WORDS_CHARS = 2_000;
/** Far more than is ever shown, so that no part of a secret that was cut in two is. */
const HELD_CHARS = 32_000;

/** What the next agent needs besides the files. */
export class Notes {
  /** Of those added in this run. */
  count = 0;
  readonly #redactor: Redactor;
  #text: string;
  #said = "";

  constructor(redactor: Redactor, earlier = "") {
    this.#redactor = redactor;
    this.#text = earlier;
  }

  add(note: string): void {
    this.count += 1;
    const line = cut(oneLine(this.#redactor.text(note)), LIMITS.activityChars);
    this.#text = tail(`${this.#text}\n- ${line}`.trim(), LIMITS.textChars);
  }

  hear(words: string, continues = false): void {
    this.#said = continues ? this.#said + words : words;
    if (this.#said.length > 2 * HELD_CHARS) this.#said = this.#said.slice(-HELD_CHARS);
  }

  get lastWords(): string {
    return tail(this.#redactor.text(this.#said).trim(), LIMITS.letterChars);
  }

  /** The oldest give way. */
  get text(): string | undefined {
    const words = tail(this.lastWords, LAST_WORDS_CHARS);
    return tail(`${this.#text}\n${words && `Last words: ${words}`}`.trim(), LIMITS.textChars) || undefined;
  }
}

/** Whether the last paragraph, or a list that ends the text, asks something. A `?` in code, JSON or a URL does not. */
export function isQuestion(words: string): boolean {
  const paragraphs = words.replace(/```[^]*?```|`[^`\n]*`|^\[?\{".*/gm, "code").split(/\n\s*\n/);
  const isList = /^\s*([-*]|\d+[.)]) /.test(paragraphs.at(-1) ?? "");
  const ending = paragraphs.slice(isList ? -2 : -1).join("\n");
  return /[\p{L}\p{N})"'*_][?؟][)"'*_]{0,3}(\s|$)|？/u.test(ending);
}
