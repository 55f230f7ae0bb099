// A tool's arguments in a fraction of the room that their JSON schema takes.
interface Schema {
  type?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  default?: unknown;
  description?: string;
}

export function signature(schema: object): string {
  const { type = "any", enum: words, anyOf, items, properties, required = [] } = schema as Schema;
  if (words) return words.map((word) => JSON.stringify(word)).join("|");
  if (anyOf) return anyOf.map(signature).join("|");
  if (items) return `[${signature(items)}]`;
  if (!properties) return type;
  const fields = Object.entries(properties).map(([name, field]) => {
    const mark = required.includes(name) && field.default === undefined ? "" : "?";
    const shape = signature(field);
    return `${name}${mark}${shape === "string" ? "" : `: ${shape}`}${field.description ? ` (${field.description})` : ""}`;
  });
  return `{${fields.join(", ")}}`;
}
