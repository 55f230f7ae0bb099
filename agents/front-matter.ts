// The worker needs two fields, and must start quickly, so it loads no YAML parser. `applyTo: **/*.ts` is not YAML anyway.
const FRONT_MATTER = /^\uFEFF?---[ \t]*\r?\n(.*?)\n---/s;

/** A top-level field's value as written, with its further lines. Empty when there is none. */
export function frontMatterField(text: string, key: "applyTo" | "description"): string {
  const fields = FRONT_MATTER.exec(text)?.[1] ?? "";
  const value = new RegExp(String.raw`^${key}:(.*(?:\r?\n[ \t-].*)*)`, "m").exec(fields)?.[1] ?? "";
  return value.trim().replace(/^[>|][+-]?\s+/, "");
}
