import { field, items, type Token, written } from "./expressions.ts";

const WILDCARDS: Record<string, string> = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*" };

/** Not a shell's glob: `**` crosses folders anywhere, and `?` and `+` repeat the character before them. */
function matches(pattern: string, name: string): boolean {
  const source = pattern.replaceAll(/\*\*\/|\*\*?|\\.|[.^$(){}|]/g, (part) => WILDCARDS[part] ?? `\\${part.at(-1)}`);
  return new RegExp(`^${source}$`).test(name);
}

/** A key that holds one word or a list of them. */
export function listed(token: Token): string[] {
  return [token, ...items(token)].map(written).filter(Boolean);
}

/** The last pattern that matches decides. */
function isSelected(patterns: string[], name: string): boolean {
  return patterns.findLast((pattern) => matches(pattern.replace(/^!/, ""), name))?.startsWith("!") === false;
}

export function hasFilter(trigger: Token, key: string): boolean {
  return (field(trigger, key) ?? field(trigger, `${key}-ignore`)) !== undefined;
}

/** Whether any of the names gets through a trigger's `KEY` and `KEY-ignore`. */
export function passes(trigger: Token, key: "branches" | "tags" | "paths" | "workflows", names: string[]): boolean {
  const [wanted, ignored] = [listed(field(trigger, key)), listed(field(trigger, `${key}-ignore`))];
  return names.some((name) => (wanted.length === 0 || isSelected(wanted, name)) && !isSelected(ignored, name));
}
