// The terminal of a local run: lines, one spinner below them, and one question at a time. In a pipe, only lines.
import { createInterface, type Interface, type Key } from "node:readline";
import { styleText } from "node:util";
import { oneLine } from "../../core/text.ts";
import { printable } from "../terminal.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const ERASE_LINE = "\r\u001B[2K";
/** While this is on, a terminal marks where pasted text starts and ends. */
const [MARK_PASTES, UNMARK_PASTES] = ["\u001B[?2004h", "\u001B[?2004l"];

export type Style = Parameters<typeof styleText>[0];

export class Screen {
  /** Whether a person is typing, as against a script that has written its answers beforehand. */
  readonly isInteractive = process.stdin.isTTY;
  readonly #animates = process.stdout.isTTY && process.env.TERM !== "dumb";
  /** A question must be seen even when the output goes to a file. */
  readonly #questions = this.isInteractive && !process.stdout.isTTY ? process.stderr : process.stdout;
  readonly #input: Interface;
  readonly #lines: AsyncIterator<string> | undefined;
  readonly #timer: NodeJS.Timeout | undefined;
  #output: NodeJS.WriteStream = process.stdout;
  #isPasting = false;
  /** The lines of an answer so far. */
  #typed: string[] = [];
  #answer: ((line?: string) => void) | undefined;
  #isInputOver = false;
  #turn: Promise<unknown> = Promise.resolve();
  /** Lines that came while a question was open. */
  #held: string[] | undefined;
  #status = "";
  #frame = 0;

  constructor(onInterrupt: (signal?: "SIGINT") => void) {
    // A reader or terminal that has gone is a reason to stop, and never one to lose the work.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => onInterrupt());
    // Ctrl-C also ends a `tee`, and the person must still learn where the work is.
    process.stdout.on("error", () => (this.#output = process.stderr));
    const output = this.isInteractive ? this.#questions : undefined;
    this.#input = createInterface({ input: process.stdin, output, prompt: "", historySize: 0, crlfDelay: Infinity });
    this.#input.on("SIGINT", () => onInterrupt("SIGINT")).on("error", () => {});
    process.stdin.on("keypress", (_text, key?: Key) => {
      if (key?.name?.startsWith("paste-")) this.#isPasting = key.name === "paste-start";
    });
    if (this.isInteractive) this.#input.on("line", (line) => this.#take(line));
    else this.#lines = this.#input[Symbol.asyncIterator]();
    this.#input.on("close", () => {
      this.#isInputOver = true;
      if (this.isInteractive) this.#answer?.();
    });
    if (this.#animates) this.#timer = setInterval(() => this.#spin(), FRAME_MS).unref();
  }

  print(text: string, style?: Style): void {
    const line = `${styled(text, style, this.#output)}\n`;
    if (this.#held) this.#held.push(line);
    else this.#output.write((this.#animates ? ERASE_LINE : "") + line);
  }

  /** What the spinner says. With nothing, there is none. */
  status(text: string): void {
    this.#status = oneLine(printable(text));
  }

  /** Resolves to nothing when the input has ended, or once `signal` is aborted. */
  ask(text: string, prompt: string, signal: AbortSignal): Promise<string | undefined> {
    const asked = this.#turn.then(() => (signal.aborted ? undefined : this.#ask(text, prompt, signal)));
    this.#turn = asked;
    return asked;
  }

  close(): void {
    clearInterval(this.#timer);
    if (this.#animates) process.stdout.write(ERASE_LINE);
    this.#input.close();
    process.stdin.destroy();
  }

  async #ask(text: string, prompt: string, signal: AbortSignal): Promise<string | undefined> {
    const out = this.#questions;
    const held: string[] = (this.#held = []);
    const { promise: answered, resolve } = Promise.withResolvers<string | undefined>();
    const giveUp = (): void => resolve(undefined);
    signal.addEventListener("abort", giveUp);
    out.write(`${this.#animates ? ERASE_LINE : ""}${text && `\n${printable(text)}\n`}`);
    const shown = `${styled(prompt, ["bold", "yellow"], out)} `;
    if (this.#lines || this.#isInputOver) {
      out.write(shown);
      void Promise.resolve(this.#lines?.next()).then((next) => resolve(next?.value as string | undefined), giveUp);
    } else {
      // What was typed before the question was shown is no answer to it.
      if (this.#input.terminal) for (const name of ["e", "u"]) this.#input.write(null, { ctrl: true, name });
      this.#answer = resolve;
      this.#typed = [];
      if (this.#input.terminal) out.write(MARK_PASTES);
      this.#input.setPrompt(shown);
      this.#input.prompt();
    }
    const answer = await answered;
    signal.removeEventListener("abort", giveUp);
    this.#input.setPrompt("");
    if (this.#input.terminal) out.write(UNMARK_PASTES);
    if (this.#lines || answer === undefined) out.write(`${printable(answer ?? "")}\n`);
    this.#answer = this.#held = undefined;
    this.#output.write(held.join(""));
    return answer?.trim();
  }

  /** A line break in pasted text belongs to the answer. Only one that is typed sends it. */
  #take(line: string): void {
    this.#typed.push(line);
    if (this.#isPasting) this.#input.setPrompt("");
    else this.#answer?.(this.#typed.splice(0).join("\n"));
  }

  #spin(): void {
    if (this.#held || !this.#status) return;
    // Wrapping is off meanwhile, because a line that wrapped could not be erased.
    const frame = FRAMES[this.#frame++ % FRAMES.length];
    process.stdout.write(
      `${ERASE_LINE}\u001B[?7l${styled(`${frame} ${this.#status}`, "dim", process.stdout)}\u001B[?7h`,
    );
  }
}

function styled(text: string, style: Style | undefined, stream: NodeJS.WriteStream): string {
  return style ? styleText(style, printable(text), { stream }) : printable(text);
}

export function isYes(answer: string | undefined): boolean {
  return /^y(es)?$/i.test(answer ?? "");
}

export function isNo(answer: string | undefined): boolean {
  return /^no?$/i.test(answer ?? "");
}
