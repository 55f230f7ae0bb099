// `questline board` and `questline usage`.
import { setTimeout as sleep } from "node:timers/promises";
import { boardView, DEFAULT_SINCE, firstDay, type Survey, usageView } from "../../app/board/overview.ts";
import { signalled } from "../signals.ts";
import { UserError } from "../user-error.ts";
import { boardMarkdown, boardText, usageText } from "./print.ts";
import { openSource, type Source, told } from "./source.ts";

const WATCH_MS = 5000;
const CLEAR_SCREEN = "\u001B[H\u001B[2J";

export interface BoardOptions {
  repo?: string;
  md?: boolean;
  json?: boolean;
  watch?: boolean;
  web?: boolean;
  port?: number;
}

export interface UsageOptions {
  repo?: string;
  since?: string;
  json?: boolean;
}

export async function board(options: BoardOptions): Promise<void> {
  const source = await openSource(options.repo);
  if (options.web) return await (await import("./web.ts")).serveBoard(source, options.port ?? 0);
  const textOf = (found: Survey): string => {
    const view = boardView(found, Infinity);
    if (options.json) return JSON.stringify(view);
    return options.md ? boardMarkdown(source.name, view) : boardText(source.name, view, Date.now(), columns());
  };
  if (options.watch) await watch(source, textOf, process.stdout.isTTY && !options.json && !options.md);
  else console.log(textOf(await source.read()));
}

function columns(): number | undefined {
  return process.stdout.columns || undefined;
}

/** A screen is redrawn. A pipe gets the board again whenever it has changed. */
async function watch({ read }: Source, textOf: (found: Survey) => string, isScreen: boolean): Promise<void> {
  const stopping = new AbortController();
  void signalled().then(() => stopping.abort());
  // The reader of a pipe has had enough.
  process.stdout.on("error", () => stopping.abort());
  let found = await read();
  let printed = "";
  let trouble = "";
  while (!stopping.signal.aborted) {
    const now = JSON.stringify(boardView(found));
    if (isScreen) {
      const lines = textOf(found).split("\n");
      const room = Math.max(1, (process.stdout.rows || Infinity) - 4);
      const more = lines.length > room ? `${lines.length - room} more lines. ` : "";
      console.log(
        `${CLEAR_SCREEN}${lines.slice(0, room).join("\n")}\n\n${trouble || `${more}Watching. Ctrl-C stops.`}`,
      );
    } else if (trouble) console.error(trouble);
    else if (now !== printed) console.log(textOf(found));
    printed = now;
    try {
      await sleep(WATCH_MS, undefined, stopping);
      found = await read();
      trouble = "";
    } catch (error) {
      if (error instanceof UserError) trouble = error.message;
      else if (!stopping.signal.aborted) throw error;
    }
  }
}

export async function usage({ repo, since = DEFAULT_SINCE, json }: UsageOptions): Promise<void> {
  const first = await told(() => firstDay(since, Date.now()));
  const { name, read } = await openSource(repo);
  const view = usageView(await read(), first);
  console.log(json ? JSON.stringify(view) : usageText(name, view));
}
