// The top-level fields of another product's agent file, read as leniently as that product reads them.
import { isMapping, keyName, parseYaml, type Path, type YamlMistake } from "../../core/yaml.ts";

export interface Fields {
  /** By `keyName`. */
  values: Map<string, unknown>;
  lineOf: (path: Path) => number;
}

const KEY = /^([ \t]*)["']?([A-Za-z][\w-]*)["']?[ \t]*:(.*)$/s;
/** Missing one of these would widen the agent, so they count even where the indentation is off. */
const BOUNDING = ["tools", "disallowedtools", "permissionmode"];
const READ = [...BOUNDING, "name", "description", "skills"];

export const UNCLOSED = "The front matter never ends. Close it with a line of `---`.";

export function strictFields(text: string): Fields | YamlMistake {
  const yaml = parseYaml(text);
  if ("message" in yaml) return yaml;
  const value = yaml.value ?? {};
  if (!isMapping(value))
    return { line: 1, message: "This must hold `key: value` pairs, with a space after each colon." };
  return { values: new Map(Object.entries(value).map(([key, inner]) => [keyName(key), inner])), lineOf: yaml.lineOf };
}

/** Front matter often has an unquoted `: ` or `*`, or a description that runs on unindented. Each field then stands alone. */
export function lenientFields(text: string, read: string[] = READ): Fields | YamlMistake {
  const strict = strictFields(text);
  if ("values" in strict) return strict;
  const found = new Map<string, { line: number; lines: string[] }>();
  const rows = text.split("\n").map((row) => ({ row, match: KEY.exec(row) }));
  const topLevel = new Set(rows.flatMap(({ match }) => (match && !match[1] ? [keyName(match[2])] : [])));
  let current: string[] = [];
  for (const [index, { row, match }] of rows.entries()) {
    const key = keyName(match?.[2]);
    if (!match || (match[1] && (topLevel.has(key) || !BOUNDING.includes(key)))) {
      current.push(row);
      continue;
    }
    if (found.has(key) && BOUNDING.includes(key)) {
      return { line: index + 1, message: "This key appears twice. Keep one of them." };
    }
    current = [match[3] ?? ""];
    if (!found.has(key)) found.set(key, { line: index + 1, lines: current });
  }
  if (!read.some((key) => topLevel.has(key))) return strict;
  const values = [...found].map(([key, { lines }]) => [key, read.includes(key) ? valueOf(key, lines) : true] as const);
  return { values: new Map(values), lineOf: ([key]) => found.get(keyName(key))?.line ?? 1 };
}

function valueOf(key: string, lines: string[]): unknown {
  const alone = strictFields(`value: ${lines.join("\n")}`);
  if ("values" in alone && alone.values.size === 1) return alone.values.get("value");
  const kept = key === "description" ? lines : lines.map((line) => line.replace(/(^|\s)#.*/s, ""));
  return kept.join("\n").trim();
}
