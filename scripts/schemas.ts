// The JSON Schemas for editors. `npm run schemas` writes them to schemas/.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { AgentFile } from "../agents/loader/native.ts";
import { ConfigFile } from "../core/config-file.ts";
import { isMapping } from "../core/yaml.ts";

/** Adds the short forms that the loader takes: one item for a list, a bare name for a target, and a secret's for a registry. */
function withShortForms(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withShortForms);
  if (!isMapping(schema)) return schema;
  const inner = Object.fromEntries(Object.entries(schema).map(([key, value]) => [key, withShortForms(value)]));
  const { description, ...rest } = inner;
  if (rest.type === "array" && "maxItems" in rest && !("minItems" in rest)) {
    return { description, anyOf: [rest, rest.items] };
  }
  const isNamed = isMapping(rest.properties) && ("cli" in rest.properties || "header" in rest.properties);
  return isNamed ? { anyOf: [inner, { type: "string" }] } : inner;
}

function schemaOf(title: string, schema: z.ZodType): unknown {
  return withShortForms({ title, ...z.toJSONSchema(schema, { io: "input", target: "draft-7" }) });
}

export const SCHEMAS = {
  "config.schema.json": schemaOf("Questline config", ConfigFile),
  "agent.schema.json": schemaOf("Questline agent", AgentFile),
};

if (import.meta.main) {
  const folder = join(import.meta.dirname, "../schemas");
  mkdirSync(folder, { recursive: true });
  for (const [name, schema] of Object.entries(SCHEMAS)) writeFileSync(join(folder, name), JSON.stringify(schema));
}
