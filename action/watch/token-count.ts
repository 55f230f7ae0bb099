// Reads a model's response as it passes, and keeps only numbers.
import type { Transform } from "node:stream";
import zlib from "node:zlib";

/** Anthropic's, OpenAI's two and Gemini's. OpenAI's and Gemini's cached tokens are within their input already. */
const INPUT = [
  "input_tokens",
  "cache_creation_input_tokens",
  "cache_read_input_tokens",
  "prompt_tokens",
  "promptTokenCount",
];
const OUTPUT = ["output_tokens", "completion_tokens", "candidatesTokenCount", "thoughtsTokenCount"];
const TOTAL = ["total_tokens", "totalTokenCount"];
/** Quotes within a model's text are escaped, so it cannot match. */
const FIELD = new RegExp(`"(${[...INPUT, ...OUTPUT, ...TOTAL].join("|")})"\\s{0,9}:\\s{0,9}(\\d{1,9})`, "g");
/** Longer than any match, so that one is found wherever a chunk ends. */
const OVERLAP = 64;
const BYTES_PER_TOKEN = 4;
/** About what a streamed event spends on anything but text. */
const EVENT_BYTES = 200;

export class TokenCount {
  readonly #requestBytes: number;
  /** Streams repeat a count as it grows. */
  readonly #highest = new Map<string, number>();
  #overlap = "";
  /** Since the last count that the response gave. */
  #unreported = { bytes: 0, events: 0 };
  #ending: "whole" | "cut" | undefined;

  constructor(requestBytes: number) {
    this.#requestBytes = requestBytes;
  }

  add(chunk: Buffer): void {
    const text = this.#overlap + chunk.toString("latin1");
    let from = this.#overlap.length;
    for (const { 0: match, 1: name = "", 2: digits, index } of text.matchAll(FIELD)) {
      if (index + match.length <= from) continue;
      this.#highest.set(name, Math.max(this.#highest.get(name) ?? 0, Number(digits)));
      this.#unreported = { bytes: 0, events: 0 };
      from = index + match.length;
    }
    this.#unreported.bytes += text.length - from;
    for (let at = text.indexOf("\ndata:", from - 5); at !== -1; at = text.indexOf("\ndata:", at + 1)) {
      this.#unreported.events += 1;
    }
    this.#overlap = text.slice(-OVERLAP);
  }

  end(isWhole: boolean): void {
    this.#ending = isWhole ? "whole" : "cut";
  }

  /** As reported, or zero. */
  get input(): number {
    return this.#sum(INPUT);
  }

  /** What the response has reported, plus an estimate of what it has not. */
  get tokens(): number {
    const reported = Math.max(this.#sum(TOTAL), this.input + this.#sum(OUTPUT));
    if (reported > 0 && this.#ending === "whole") return reported;
    const { bytes, events } = this.#unreported;
    const inputBytes = reported === 0 && this.#ending ? this.#requestBytes : 0;
    return reported + events + Math.ceil((inputBytes + Math.max(0, bytes - events * EVENT_BYTES)) / BYTES_PER_TOKEN);
  }

  #sum(names: string[]): number {
    return names.reduce((sum, name) => sum + (this.#highest.get(name) ?? 0), 0);
  }
}

/** Undefined for a plain body, and for an encoding that Node lacks, whose size still gives an estimate. */
export function decoderFor(contentEncoding = ""): Transform | undefined {
  const encoding = contentEncoding.trim().toLowerCase();
  if (/^(x-)?gzip$|^deflate$/.test(encoding)) return zlib.createUnzip();
  if (encoding === "br") return zlib.createBrotliDecompress();
  return encoding === "zstd" ? zlib.createZstdDecompress() : undefined;
}
