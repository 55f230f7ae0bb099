// Reads YAML against a schema as people write it, and says where it is wrong.
import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import type { Problem } from "./rules.ts";
import { cut, fold } from "./text.ts";
import { isMapping, keyName, type ParsedYaml, parseYaml, type Path, type YamlMistake } from "./yaml.ts";

/** Makes a problem at the line of a value. */
export type Report = (severity: Problem["severity"], path: Path, message: string) => Problem;

export interface Reading<Value> {
  /** Absent when there are problems. */
  value?: Value;
  /** What the file itself states, unchecked, under the schema's spelling of each key. */
  stated: unknown;
  problems: Problem[];
  report: Report;
}

/** By `keyName`, what other products call a top-level key, and what it is called here. */
export type Synonyms = ReadonlyMap<string, string>;

const MAX_PROBLEMS = 10;
const BOOLEAN = /^(?:(true|yes|on)|false|no|off)$/;

export function reporter(file: string, lineOf: (path: Path) => number = () => 1): Report {
  return (severity, path, message) => ({ file, line: lineOf(path), severity, message: cut(message, 500) });
}

export function readSettings<Value>(
  file: string,
  text: string,
  schema: z.ZodType<Value>,
  synonyms?: Synonyms,
): Reading<Value> {
  return checkSettings(file, parseYaml(text), schema, synonyms);
}

export function checkSettings<Value>(
  file: string,
  yaml: ParsedYaml | YamlMistake,
  schema: z.ZodType<Value>,
  synonyms?: Synonyms,
): Reading<Value> {
  if ("message" in yaml) {
    const report = reporter(file, () => yaml.line);
    return { stated: {}, problems: [report("error", [], yaml.message)], report };
  }
  const report = reporter(file, yaml.lineOf);
  const stated = tidy(yaml.value ?? {}, schema);
  const { data: value, error } = schema.safeParse(stated);
  const problems = (error?.issues ?? [])
    .slice(0, MAX_PROBLEMS)
    .flatMap((issue) => describe(issue, schema, synonyms))
    .map(([path, message]) => report("error", path, message))
    .sort((a, b) => a.line - b.line);
  return { value, stated, problems: problems.slice(0, MAX_PROBLEMS), report };
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((inner, key) => (isMapping(inner) ? inner[String(key)] : undefined), value);
}

export function quoted(path: Path): string {
  return `\`${z.core.toDotPath(path)}\``;
}

/** " Did you mean `x`?", when one of the known words is near enough. */
export function suggestion(word: string, known: readonly string[]): string {
  const nearest = known.length > 0 && word.length <= 100 ? closest(word, known) : undefined;
  return nearest && distance(word, nearest) <= Math.max(2, word.length / 3) ? ` Did you mean \`${nearest}\`?` : "";
}

/** The schema inside any defaults and conversions. */
export function unwrapped(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodPipe) return unwrapped(schema.out);
  const isWrapper =
    schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return isWrapper ? unwrapped(schema.unwrap()) : schema;
}

/** The long form of a value that also has a short one. */
function mappingIn(schema: z.core.$ZodType): z.core.$ZodType | undefined {
  const mappings = schema instanceof z.ZodUnion ? schema.options.filter((option) => option instanceof z.ZodObject) : [];
  return mappings.length === 1 ? mappings[0] : undefined;
}

/** Keys match however they are spelled, one with nothing after it is absent, and a bare name is a target's `cli`. */
function tidy(value: unknown, wrapped: z.core.$ZodType): unknown {
  const schema = unwrapped(wrapped);
  if (schema instanceof z.ZodArray) {
    if (!Array.isArray(value)) return tidy(value, schema.element);
    return value.filter((item) => item !== null).map((item) => tidy(item, schema.element));
  }
  const boolean = schema instanceof z.ZodBoolean && typeof value === "string" && BOOLEAN.exec(fold(value));
  if (boolean) return boolean[1] !== undefined;
  if (schema instanceof z.ZodObject && "cli" in schema.shape && typeof value === "string") return { cli: value };
  if (!isMapping(value)) return value;
  const entries = Object.entries(value);
  const mapping = mappingIn(schema);
  if (mapping) return tidy(value, mapping);
  if (schema instanceof z.ZodRecord) {
    // A variable's name keeps its case.
    const named = (key: string): string => (z.safeParse(schema.keyType, key).success ? key : fold(key));
    return Object.fromEntries(entries.map(([key, inner]) => [named(key), tidy(inner, schema.valueType)]));
  }
  if (!(schema instanceof z.ZodObject)) return value;
  const known = new Map(Object.keys(schema.shape).map((key) => [keyName(key), key]));
  return Object.fromEntries(
    entries.flatMap(([given, inner]) => {
      const key = known.get(keyName(given));
      if (!key) return [[given, inner]];
      return inner === null ? [] : [[key, tidy(inner, schema.shape[key])]];
    }),
  );
}

function describe(issue: z.core.$ZodIssue, schema: z.ZodType, synonyms?: Synonyms): [Path, string][] {
  const { path } = issue;
  if (issue.code === "unrecognized_keys") {
    return issue.keys
      .slice(0, MAX_PROBLEMS)
      .map((key) => [[...path, key], `Unknown key \`${cut(key, 100)}\`. ${keyAdvice(key, path, schema, synonyms)}`]);
  }
  // A `verify` entry that has its `run` was meant as a mapping, and not as a command that lacks its quotes.
  const isNear = (issues: z.core.$ZodIssue[]): boolean =>
    issues.every((each) => each.code === "unrecognized_keys" || (each.path.length > 0 && each.path[0] !== "run"));
  const [meant] = issue.code === "invalid_union" && path[0] === "verify" ? issue.errors.filter(isNear) : [];
  if (meant) return meant.flatMap((each) => describe({ ...each, path: [...path, ...each.path] }, schema));
  const say = (message: string): [Path, string][] => [
    [path, `${path.length > 0 ? quoted(path) : "The file"}${message}.`],
  ];
  if (issue.code === "invalid_value") return say(` must be one of: ${issue.values.join(", ")}`);
  if (issue.code === "invalid_key" && path[0] === "registries") {
    return say(" must be named `host` or `host:port`, without `https://`, a path or `*`");
  }
  if (issue.code === "invalid_key") return say(" must be named with letters, digits, `-` and `_`, from a letter on");
  if (issue.code === "invalid_type" && (issue.expected === "object" || issue.expected === "record")) {
    return say(" must hold `key: value` pairs, with a space after each colon");
  }
  if (issue.code === "invalid_type" && issue.message.startsWith("Invalid input") && issue.expected === "string") {
    return say(" must be text; put it in quotes, or after `|` on lines of its own");
  }
  return say(`${issue.message.startsWith("must") ? " " : ": "}${issue.message}`);
}

function keyAdvice(key: string, parent: Path, root: z.ZodType, synonyms?: Synonyms): string {
  const meant = parent.length === 0 && synonyms?.get(keyName(key));
  if (meant) return `Did you mean \`${meant}\`?`;
  const [outer, ...inner] = cut(key, 100).split(".");
  if (outer && inner.length > 0) {
    return `YAML has no dotted keys. Nest it: \`${outer}:\` on one line, and \`${inner.join(".")}:\` indented below it.`;
  }
  const all = keyPaths(root, []);
  const here = parent.filter((step) => typeof step === "string");
  const siblings = all
    .filter((path) => path.length === here.length + 1 && here.every((step, at) => [step, "*"].includes(path[at] ?? "")))
    .map((path) => path.at(-1) ?? "");
  const home = all.find((path) => keyName(path.at(-1)) === keyName(key))?.slice(0, -1);
  if (parent.length === 0 && home?.join() === "targets") {
    return "Write it under `targets`, as in `targets: [{ cli: claude, model: opus }]`.";
  }
  if (home)
    return `It belongs ${home.length > 0 ? `under \`${home.join(".")}\`` : "at the top"}: check its indentation.`;
  return suggestion(fold(key), siblings).trim() || `Remove it. The keys here are: ${siblings.join(", ")}.`;
}

/** Every key that a schema has, with `*` for a name that the user chooses. */
function keyPaths(wrapped: z.core.$ZodType, path: string[]): string[][] {
  const schema = unwrapped(wrapped);
  if (schema instanceof z.ZodArray) return keyPaths(schema.element, path);
  const mapping = mappingIn(schema);
  if (mapping) return keyPaths(mapping, path);
  if (schema instanceof z.ZodRecord) return keyPaths(schema.valueType, [...path, "*"]);
  if (!(schema instanceof z.ZodObject)) return [];
  const keys = Object.keys(schema.shape);
  return [...keys.map((key) => [...path, key]), ...keys.flatMap((key) => keyPaths(schema.shape[key], [...path, key]))];
}
