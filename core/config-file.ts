// Reads `.github/questline.yml` as people write it, and says where it is wrong.
import { closest, distance } from "fastest-levenshtein";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import * as z from "zod";
import { Config, DEFAULT_CONFIG, type Target } from "./config.ts";
import type { Problem } from "./facts.ts";
import { LIMITS } from "./limits.ts";
import { cut, fold } from "./text.ts";

type Path = readonly PropertyKey[];
export type TargetCheck = (targets: Target[]) => { path: Path; message: string }[];

export interface ConfigReading {
  config: Config;
  problems: Problem[];
}

export function oversizedConfig(file: string): ConfigReading {
  const message = `The file is larger than ${LIMITS.configBytes / 1024} KiB. Move long commands into scripts.`;
  return { config: DEFAULT_CONFIG, problems: [{ file, line: 1, message }] };
}

export function readConfig(file: string, text: string, checkTargets: TargetCheck): ConfigReading {
  if (text.length > LIMITS.configBytes) return oversizedConfig(file);
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true, uniqueKeys: sameKey });
  normalise(document);
  // Even a broken file says which label to answer to, so that the problem is reported where someone is waiting.
  const label = Config.shape.label.safeParse(document.get("label")).data ?? DEFAULT_CONFIG.label;
  const broken = (found: [offset: number, message: string][]): ConfigReading => ({
    config: { ...DEFAULT_CONFIG, label },
    problems: found
      .map(([offset, message]) => ({ file, line: lines.linePos(offset).line || 1, message: cut(message, 500) }))
      .sort((a, b) => a.line - b.line)
      .slice(0, 10),
  });
  const at = (path: Path, message: string): [number, string] => [offsetOf(document, path), message];

  if (text.includes("\0")) return broken([[0, "The file is not UTF-8 text. Save it as UTF-8."]]);
  const [error] = document.errors;
  if (error) return broken([[error.pos[0], syntaxAdvice(error.code, error.message)]]);

  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: 100 }) ?? {};
  } catch (cause) {
    return broken([
      [
        0,
        `${cause instanceof Error ? cause.message : "An alias is wrong"}. Write the values out, or quote text that starts with *.`,
      ],
    ]);
  }
  const parsed = Config.safeParse(value);
  if (!parsed.success) return broken(parsed.error.issues.flatMap(describe).map(([path, message]) => at(path, message)));
  const problems = checkTargets(parsed.data.targets).map(({ path, message }) =>
    at(["targets", ...path], `\`${z.core.toDotPath(["targets", ...path])}\`: ${message}.`),
  );
  return problems.length > 0 ? broken(problems) : { config: parsed.data, problems: [] };
}

function keyName(key: unknown): string {
  return fold(String(isScalar(key) ? key.value : key)).replaceAll("-", "_");
}

function sameKey(a: unknown, b: unknown): boolean {
  return keyName(a) === keyName(b);
}

/** Keys match in any letter case, and a key with nothing after it is as good as absent. */
function normalise(document: Document): void {
  visit(document, {
    Pair(_, pair) {
      if (!isScalar(pair.key) || typeof pair.key.value !== "string") return undefined;
      pair.key.value = keyName(pair.key);
      const known = KEYS.includes(keyName(pair.key));
      return known && isScalar(pair.value) && pair.value.value === null ? visit.REMOVE : undefined;
    },
  });
}

const KEYS = [...new Set(keysIn(z.toJSONSchema(Config, { io: "input", unrepresentable: "any" })))];

function keysIn(schema: unknown): string[] {
  if (typeof schema !== "object" || !schema) return [];
  const own = "properties" in schema ? Object.keys(schema.properties ?? {}) : [];
  return [...own, ...Object.values(schema).flatMap(keysIn)];
}

function describe(issue: z.core.$ZodIssue): [Path, string][] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.slice(0, 10).map((key) => [[...issue.path, key], `Unknown key \`${key}\`. ${keyAdvice(key)}`]);
  }
  const name = issue.path.length > 0 ? `\`${z.core.toDotPath(issue.path)}\`` : "The file";
  if (issue.code === "invalid_value") return [[issue.path, `${name} must be one of: ${issue.values.join(", ")}.`]];
  if (issue.code === "invalid_type" && issue.expected === "object") {
    return [[issue.path, `${name} must hold \`key: value\` pairs, with a space after each colon.`]];
  }
  return [[issue.path, `${name}${issue.message.startsWith("must") ? " " : ": "}${issue.message}.`]];
}

function keyAdvice(key: string): string {
  const nearest = closest(key, KEYS);
  if (nearest === key) return "It belongs at another level: check its indentation.";
  if (distance(key, nearest) <= Math.max(2, key.length / 3)) return `Did you mean \`${nearest}\`?`;
  return `Remove it. The top-level keys are: ${Object.keys(Config.shape).join(", ")}.`;
}

function syntaxAdvice(code: string, message: string): string {
  if (code === "TAB_AS_INDENT") return "YAML does not allow tabs as indentation. Use spaces.";
  if (code === "DUPLICATE_KEY") return "This key appears twice. Keep one of them.";
  if (code === "MULTIPLE_DOCS") return "The file holds several YAML documents. Remove the `---` between them.";
  return `This is not valid YAML: ${message}. Check the indentation, brackets and quotes here.`;
}

/** The place of the deepest part of the path that the file has. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    // A single item may stand for a list of one.
    if (step === 0 && !isSeq(node)) continue;
    const pair = isMap(node) ? node.items.find(({ key }) => keyName(key) === step) : undefined;
    const place = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(place)) break;
    offset = place.range?.[0] ?? offset;
    node = pair ? pair.value : place;
  }
  return offset;
}
