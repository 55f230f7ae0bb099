// The config's `verify`: which commands a change needs, and whose fault a failure is.
import * as z from "zod";
import { amount, Command, Glob } from "./config-values.ts";
import { pathMatcher } from "./paths.ts";
import { listOf } from "./schema.ts";

const MINUTES = { s: 1 / 60, m: 1, h: 60 };

const Minutes = z.preprocess((value) => {
  const [, number, unit] = (typeof value === "string" && /^([\d.]+) *(s|m|h)(ec|in)?$/.exec(value.trim())) || [];
  return unit ? Number(number) * MINUTES[unit as keyof typeof MINUTES] : value;
}, amount(350));

const Folder = z
  .string({ error: "must be a folder of the repository" })
  .trim()
  .overwrite((path) => path.replace(/^\.\/+|\/+$/g, "") || ".")
  .refine((path) => !/^\/|(^|\/)\.\.(\/|$)/.test(path), "must be a folder of the repository, from its root");

export const Check = z.strictObject({
  run: Command,
  /** With any, it runs only for a change that touches one. Those that start with `!` are exceptions. */
  paths: listOf(Glob, 200).optional(),
  cwd: Folder.optional(),
  timeout: Minutes.optional(),
});
export type Check = z.infer<typeof Check>;

export const VerifyEntry = z.union([Command, Check], {
  error:
    "must be a shell command or `{run, paths, cwd, timeout}`; put it in quotes if it holds `: ` or is just `true` or a number",
});
export type VerifyEntry = z.infer<typeof VerifyEntry>;

export function checksOf(entries: readonly VerifyEntry[]): Check[] {
  return entries.map((entry) => (typeof entry === "string" ? { run: entry } : entry));
}

export function isScoped(entries: readonly VerifyEntry[]): boolean {
  return checksOf(entries).some(({ paths }) => paths?.length);
}

export function checksFor(entries: readonly VerifyEntry[], touched: readonly string[]): Check[] {
  return checksOf(entries).filter((check) => !check.paths?.length || touched.some(concerns(check)));
}

/** A glob that matches too little would skip tests unseen, so each counts in every way that it may have been meant. */
function concerns({ paths = [], cwd = "." }: Check): (path: string) => boolean {
  const wanted = paths.filter((glob) => !glob.startsWith("!"));
  const readings = (glob: string): string[] => [
    glob,
    ...(cwd === "." ? [] : [`${cwd}/${glob.replace(/^\.?\/+/, "")}`]),
    ...(/^\*[^/]*$/.test(glob) ? [`**/${glob}`] : []),
  ];
  const isWanted = pathMatcher(wanted.length > 0 ? wanted.flatMap(readings) : ["**"]);
  const isExcepted = pathMatcher(paths.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])));
  return (path) => isWanted(path) && !isExcepted(path);
}

/** As people and agents are shown it. */
export function nameOf({ run, cwd = "." }: Check): string {
  const folder = /^[\w./@+-]+$/.test(cwd) ? cwd : `'${cwd.replaceAll("'", "'\\''")}'`;
  return cwd === "." ? run : `cd ${folder} && ${run}`;
}

const MAX_LINES = 20_000;
const FAILING = /fail|error|exception|panic|not ok|[✗✘✕✖×●]/i;
/** A test that passed, whatever its name, and the totals, which change with every new test. */
const PASSING = /^\W*(ok|pass)\b|[✓✔√]|\b0 (tests? )?(passed|passing)\b|\bPASSED\b|^\W*(# )?subtest:/i;
/** How many things a summary says went wrong. Some tools list each in words that show no failure. */
const TOTAL =
  /\b(\d+) (?:\w+ )?(?:fail|error|problem|offen[cs]e|violation)|\b(?:fail\w*|errors)[:= ] *(\d+)\b(?![.:]\d)/gi;
/** A line about one place in a file, whose numbers are no totals. */
const PLACED = /\d[:,]\d|\.\w+:\d/;
/** Counts, line numbers, times and addresses. A digit within a name is part of it. */
const NUMBER = /\b(0x[\da-f]+|\d[\d.:_TZ-]*) ?(m?s\b)?/gi;
/** How test runners name a test that failed: after a mark and perhaps a running number, or before `FAILED`. */
const FAILED_TEST =
  /^\W*?(?:(?:FAIL(?:ED)?\b|ERROR(?= \S+::)|not ok|[✗✘✕✖×●])[\s\]:]*(?:\d+ (?:- )?)?|\d+\) )(.+)|^(.+) FAILED$/;
/** What changes beside a test's name: times, addresses and its place in the file. */
const UNSTEADY = /\b0x[\da-f]+|\b\d[\d.]* ?(?:[mµn]?s|m|secs?|seconds)\b|(?<=\.\w+)(?::\d+)+/gi;

/** With its numbers, which may be all that tells two cases of one test apart. What follows a dash is the error. */
function failedTest(line: string): string | undefined {
  const [, after, before] = FAILED_TEST.exec(line.trim()) ?? [];
  const name = (after ?? before)?.split(" - ")[0];
  return name?.search(TOTAL) === -1 ? name.replace(UNSTEADY, "0") : undefined;
}

/** What one run of a command said, reduced to what two runs with the same faults have in common. */
export class Symptoms {
  readonly #failing = new Map<string, number>();
  readonly #other = new Set<string>();
  #total = 0;
  #isTooLong = false;
  ending = "";

  add(line: string): void {
    const start = line.slice(0, 500);
    if (!PLACED.test(start))
      for (const [, before, after] of start.matchAll(TOTAL)) this.#total += Number(before ?? after);
    const text = start
      .replace(NUMBER, "0")
      .replace(/([^\w\s])\1+/g, "$1")
      .replace(/\s+/g, " ")
      .trim();
    if (!text || PASSING.test(text)) return;
    const name = failedTest(start);
    if (name === undefined && !FAILING.test(text)) {
      if (this.#other.size < MAX_LINES) this.#other.add(text);
      return;
    }
    this.#isTooLong ||= this.#failing.size >= MAX_LINES;
    const key = `${text}\n${name?.match(/\d+/g)?.join() ?? ""}`;
    if (!this.#isTooLong) this.#failing.set(key, (this.#failing.get(key) ?? 0) + 1);
  }

  /** One broken test on the base must not excuse those that a change breaks. In doubt, the failure is the change's. */
  isExplainedBy(base: Symptoms): boolean {
    if (this.ending !== base.ending || this.#isTooLong || this.#total > base.#total) return false;
    if (this.#failing.size > 0)
      return [...this.#failing].every(([text, times]) => times <= (base.#failing.get(text) ?? 0));
    const isSame = this.#other.size === base.#other.size && [...this.#other].every((text) => base.#other.has(text));
    return base.#failing.size === 0 && isSame;
  }
}
