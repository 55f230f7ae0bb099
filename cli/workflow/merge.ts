// Carries the difference between two generated workflows over to the one that the user has edited.
import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isNode, isPair, isScalar, isSeq, type Node, parseDocument, YAMLMap } from "yaml";
import { isMapping } from "../../core/yaml.ts";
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

/** A key of a mapping, or a step. */
interface Entry {
  key: string;
  value: unknown;
  item: unknown;
}

export function isActionStep(step: unknown): step is Record<string, unknown> {
  return isMapping(step) && (step.id === STEP_ID || (isMapping(step.with) && "attempt" in step.with));
}

/** `base` is what was generated last time. */
export function mergeWorkflow(base: string, next: string, edited: string): Merged {
  const [live, fresh] = [parseDocument(edited), parseDocument(next)];
  const before: unknown = live.toJS();
  const merger = new Merger(live, fresh);
  merger.entries(parseDocument(base).toJS(), fresh.contents, live.contents, "");
  const { notes } = merger;
  if (isDeepStrictEqual(before, live.toJS())) return { text: edited, notes };
  const indentSeq = !/^( +)steps:.*\r?\n\1- /m.test(edited);
  const indent = /^jobs:.*\r?\n( +)/m.exec(edited)?.[1]?.length;
  const text = live.toString({ lineWidth: 0, flowCollectionPadding: false, indentSeq, indent });
  return { text: text.replaceAll(/\r?\n/g, edited.includes("\r\n") ? "\r\n" : "\n"), notes };
}

class Merger {
  readonly notes: string[] = [];
  readonly #live: Document;
  readonly #fresh: Document;

  constructor(live: Document, fresh: Document) {
    this.#live = live;
    this.#fresh = fresh;
  }

  /** Changes `live`, a mapping or a list of steps, in place. */
  entries(base: unknown, next: unknown, live: unknown, path: string): void {
    if (!isMap(live) && !isSeq(live)) return;
    const items: unknown[] = live.items;
    const was = new Map(Array.isArray(base) ? base.map((step) => [stepKey(step), step]) : Object.entries(base ?? {}));
    const wanted = entriesOf(next, this.#fresh);
    const present = entriesOf(live, this.#live);
    // The user may have a second step like one of ours, such as a checkout of their own.
    const find = (key: string): Entry | undefined => {
      const alike = present.filter((entry) => entry.key === key);
      return alike.find(({ value }) => isDeepStrictEqual(value, was.get(key))) ?? alike[0];
    };

    for (const [key, old] of was) {
      const own = find(key);
      if (!own || wanted.some((entry) => entry.key === key)) continue;
      if (this.#remove(old, own, `${path}.${key}`)) items.splice(items.indexOf(own.item), 1);
    }
    // From the end, so that a new entry goes just before the one of ours that follows it.
    let following: unknown;
    for (const entry of wanted.toReversed()) {
      const { key } = entry;
      const own = find(key);
      if (own) {
        const merged = this.#value(was.get(key), entry, own, `${path}.${key}`);
        if (isPair(own.item)) own.item.value = merged;
      } else if (this.#add(was.get(key), entry, `${path}.${key}`)) {
        items.splice(following ? items.indexOf(following) : items.length, 0, entry.item);
      } else continue;
      following = (own ?? entry).item;
    }
  }

  #value(base: unknown, next: Entry, own: Entry, path: string): unknown {
    const [fresh, live] = [nodeOf(next), nodeOf(own)];
    if (isDeepStrictEqual(base, next.value) || isDeepStrictEqual(own.value, next.value)) return live;
    if ((isMap(fresh) && isMap(live)) || (next.key === "steps" && isSeq(live))) {
      this.entries(typeof base === "object" ? base : {}, fresh, live, path);
      return live;
    }
    if (!isDeepStrictEqual(base, own.value)) {
      if (!ASKED_FOR.test(path)) {
        this.#note(path, `keeps your value. This version would write ${JSON.stringify(next.value)}`);
        return live;
      }
      this.#note(path, `is now ${JSON.stringify(next.value)}, in place of your ${JSON.stringify(own.value)}`);
    }
    if (!isNode(fresh) || !isNode(live)) return fresh;
    // The comment on a `uses` names the version of its commit.
    const comment = next.key === "uses" ? fresh.comment : (live.comment ?? fresh.comment);
    return Object.assign(fresh, { comment, commentBefore: live.commentBefore, anchor: live.anchor });
  }

  /** Whether the entry is to go. */
  #remove(base: unknown, own: Entry, path: string): boolean {
    const live = nodeOf(own);
    if (isDeepStrictEqual(base, own.value)) return true;
    if (COLLECTIONS.includes(own.key) && isMap(live)) {
      this.entries(base, new YAMLMap(), live, path);
      return live.items.length === 0;
    }
    const isStep = !isPair(own.item);
    const fate = isStep ? "stays, since you edited it" : `is removed. You had made it ${JSON.stringify(own.value)}`;
    this.#note(path, `is no longer needed, and ${fate}`);
    return !isStep;
  }

  /** Whether an entry that the user's file lacks is to be put in. What they took out stays out. */
  #add(base: unknown, next: Entry, path: string): boolean {
    const fresh = nodeOf(next);
    if (base === undefined) return true;
    if (COLLECTIONS.includes(next.key) && isMap(fresh)) {
      for (const key of Object.keys(base ?? {})) fresh.delete(key);
      return fresh.items.length > 0;
    }
    if (!isDeepStrictEqual(base, next.value)) this.#note(path, "has changed, but stays out, since you removed it");
    return false;
  }

  #note(path: string, text: string): void {
    this.notes.unshift(`\`${path.slice(1)}\` ${text}.`);
  }
}

function entriesOf(node: unknown, document: Document): Entry[] {
  const valueOf = (part: unknown): unknown => (isNode(part) ? (part as Node).toJS(document) : null);
  if (isSeq(node)) return node.items.map((item) => ({ key: stepKey(valueOf(item)), value: valueOf(item), item }));
  if (!isMap(node)) return [];
  return node.items.map((item) => ({
    key: String(isScalar(item.key) ? item.key.value : item.key),
    value: valueOf(item.value),
    item,
  }));
}

function nodeOf({ item }: Entry): unknown {
  return isPair(item) ? item.value : item;
}

/** What stays the same when a step's version or inputs change. */
function stepKey(step: unknown): string {
  if (isActionStep(step)) return STEP_ID;
  const { uses, id, name, run } = isMapping(step) ? step : {};
  return typeof uses === "string" ? uses.replace(/@.*/, "") : String(id ?? name ?? run);
}
