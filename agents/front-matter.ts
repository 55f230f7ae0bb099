// The worker needs two fields, and must start quickly, so it loads no YAML parser. `applyTo: **/*.ts` is not YAML anyway.
const FRONT_MATTER = /^(\s*)---[ \t]*\r?(?=\n)(.*?)\n---+[ \t]*(?:\r?\n|$)/s;

/** `fields` has blank lines in place of all before it, so that its line numbers are the file's. */
export function splitFrontMatter(text: string): { fields: string; body: string } | undefined {
  const [all, before = "", fields = ""] = FRONT_MATTER.exec(text) ?? [];
  return all ? { fields: before.replace(/[^\n]/g, "") + fields, body: text.slice(all.length) } : undefined;
}

/** A top-level field's value as written, with its further lines. Empty when there is none. */
export function frontMatterField(text: string, key: "applyTo" | "description"): string {
  const fields = splitFrontMatter(text)?.fields ?? "";
  const value = new RegExp(String.raw`^${key}:(.*(?:\r?\n[ \t-].*)*)`, "m").exec(fields)?.[1] ?? "";
  return value.trim().replace(/^[>|][+-]?\s+/, "");
}
