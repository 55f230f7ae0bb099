// Carries the difference between two generated workflows over to the one that the user has edited.
import { isDeepStrictEqual as isSame } from "node:util";
import { parse } from "yaml";
import { isMapping } from "../../core/yaml.ts";
import { type Entry, lineEnd, outline } from "./outline.ts";
import { STEP_ID } from "./work-job.ts";

export interface Merged {
  text: string;
  /** The places that both sides changed, and what became of each. */
  notes: string[];
}

/** What follows from the config or an option. The user has just asked for its new value, so that wins. */
const ASKED_FOR = /\.(runs-on|uses|with\.(hub|[\w-]*version))$|\.services\./;
/** Each entry of these stands by itself, so the user's outlive ours. */
const COLLECTIONS = ["services", "env"];

interface Edit {
  start: number;
  end: number;
  text: string;
  column: number;
}

export function isActionStep(step: unknown): step is Record<string, unknown> {
  return isMapping(step) && (step.id === STEP_ID || (isMapping(step.with) && "attempt" in step.with));
}

/** `base` is what was generated last time. */
export function mergeWorkflow(base: string, next: string, edited: string): Merged {
  const live = edited.replaceAll("\r\n", "\n");
  const merger = new Merger(live, next);
  merger.entries(parse(base), outline(next), outline(live), "");
  const { edits, notes } = merger;
  if (edits.length === 0) return { text: edited, notes };
  let [text, done] = ["", 0];
  // Where several entries end on one line, what goes inside the innermost comes first.
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end || b.column - a.column)) {
    text += live.slice(done, edit.start) + edit.text;
    done = Math.max(done, edit.end);
  }
  text += live.slice(done);
  return { text: edited.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text, notes };
}

class Merger {
  readonly edits: Edit[] = [];
  readonly notes: string[] = [];
  readonly #live: string;
  readonly #next: string;

  constructor(live: string, next: string) {
    this.#live = live;
    this.#next = next;
  }

  /** Of one mapping, or one list of steps. */
  entries(base: unknown, wanted: Entry[], present: Entry[], path: string): void {
    const pairs = Array.isArray(base)
      ? base.map((step) => [stepName(step), step] as const)
      : Object.entries(base ?? {});
    const was = new Map<string, unknown>(pairs);
    // The user may have a second step like one of ours, such as a checkout of their own.
    const find = (name: string): Entry | undefined => {
      const alike = present.filter((entry) => nameOf(entry) === name);
      return alike.find(({ value }) => isSame(value, was.get(name))) ?? alike[0];
    };
    for (const [name, old] of was) {
      const own = find(name);
      if (own && !wanted.some((entry) => nameOf(entry) === name)) this.#remove(old, own, `${path}.${name}`);
    }
    let previous: Entry | undefined;
    for (const entry of wanted) {
      const name = nameOf(entry);
      const own = find(name);
      if (own) this.#change(was.get(name), entry, own, `${path}.${name}`);
      else if (present[0]) this.#add(was.get(name), entry, previous, present[0], `${path}.${name}`);
      previous = own ?? previous;
    }
  }

  #change(base: unknown, next: Entry, own: Entry, path: string): void {
    if (isSame(base, next.value) || isSame(own.value, next.value)) return;
    const isList = Array.isArray(own.value);
    if (next.children && own.children && isList === (next.key === "steps")) {
      const at = lineEnd(this.#live, own.start);
      const comment = /^[\w-]+:( #.*)/.exec(this.#next.slice(next.start, next.end))?.[1];
      if (comment && this.#live[at - 1] === ":") this.#edit(own, at, at, comment);
      return this.entries(typeof base === "object" ? base : {}, next.children, own.children, path);
    }
    if (!isSame(base, own.value)) {
      const [theirs, ours] = [own, next].map(({ value }) => JSON.stringify(value));
      if (!ASKED_FOR.test(path)) return this.#note(path, `keeps your value. Questline would write ${ours}`);
      this.#note(path, `is now ${ours}, in place of your ${theirs}`);
    }
    // A comment stays, unless it names the version of a commit.
    if (own.inline && next.inline && next.key !== "uses") {
      this.#edit(own, own.inline.start, own.inline.end, this.#next.slice(next.inline.start, next.inline.end));
    } else this.#edit(own, own.start, own.end, this.#textOf(next, own.column));
  }

  #remove(base: unknown, own: Entry, path: string): void {
    const isCollection = COLLECTIONS.includes(own.key) && isMapping(base);
    if (isCollection && own.children?.some(({ key }) => !(key in base)))
      return this.entries(base, [], own.children, path);
    if (!isSame(base, own.value)) {
      if (!own.key) return this.#note(path, "is no longer needed, and stays because you edited it");
      this.#note(path, `is no longer needed, and is removed. You had made it ${JSON.stringify(own.value)}`);
    }
    // The first key of a step shares its line with the dash, which the next key then takes over.
    if (this.#live.slice(own.start - own.column, own.start).trim()) {
      this.#edit(own, own.start, this.#live.length - this.#live.slice(own.end).trimStart().length, "");
    } else this.#edit(own, this.#live.slice(0, own.start).search(/(\n *)*$/), own.end, "");
  }

  /** What the user took out stays out. */
  #add(base: unknown, next: Entry, after: Entry | undefined, first: Entry, path: string): void {
    let text = this.#textOf(next, first.column);
    if (base !== undefined) {
      if (isSame(base, next.value)) return;
      const isCollection = COLLECTIONS.includes(next.key) && isMapping(base);
      const added = (isCollection && next.children?.filter(({ key }) => !(key in base))) || [];
      if (added.length === 0) return this.#note(path, "has changed, and stays out because you removed it");
      const lines = added.map((entry) => this.#textOf(entry, first.column + 2));
      text = [`${next.key}:`, ...lines].join(`\n${" ".repeat(first.column + 2)}`);
    }
    const gap = this.#next.endsWith("\n\n", next.start - next.column) ? "\n" : "";
    const newline = `${gap}\n${" ".repeat(first.column)}`;
    if (after) this.#edit(after, after.end, after.end, newline + text);
    else if (this.#live.slice(first.start - first.column, first.start).trim()) {
      this.#edit(first, first.start, first.start, text + newline);
    } else this.#edit(first, first.start - first.column - 1, first.start - first.column - 1, newline + text);
  }

  /** A generated entry, moved to the user's indentation. */
  #textOf({ start, end, column }: Entry, to: number): string {
    return this.#next.slice(start, end).replaceAll(`\n${" ".repeat(column)}`, `\n${" ".repeat(to)}`);
  }

  #edit({ column }: Entry, start: number, end: number, text: string): void {
    this.edits.push({ start, end, text, column });
  }

  #note(path: string, text: string): void {
    this.notes.push(`\`${path.slice(1)}\` ${text}.`);
  }
}

function nameOf({ key, value }: Entry): string {
  return key || stepName(value);
}

/** What stays the same when a step's version or inputs change. */
function stepName(step: unknown): string {
  if (isActionStep(step)) return STEP_ID;
  const { uses, id, name, run } = isMapping(step) ? step : {};
  return typeof uses === "string" ? uses.replace(/@.*/, "") : String(id ?? name ?? run);
}
