import * as z from "zod";
import { cut, fold, oneLine } from "./text.ts";

export const Sha = z.string().regex(/^[0-9a-f]{40}$/);

export const Revision = z.object({ commit: Sha, tree: Sha });
export type Revision = z.infer<typeof Revision>;

/** People and models both write a single item where a list is meant. */
export function listOf<Item extends z.ZodType>(item: Item, max: number): z.ZodType<z.output<Item>[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item).max(max));
}

export function keyword<const Word extends string>(words: readonly [Word, ...Word[]]): z.ZodType<Word> {
  return z.preprocess((value) => (typeof value === "string" ? fold(value) : value), z.enum(words));
}

export function prose(max: number): z.ZodType<string> {
  return z
    .string()
    .trim()
    .min(1, "must not be empty")
    .overwrite((text) => cut(text.toWellFormed(), max));
}

export function line(max: number): z.ZodType<string> {
  return z
    .string()
    .overwrite((text) => cut(oneLine(text.toWellFormed()), max))
    .min(1, "must not be empty");
}

/** Models send `null` for what they leave out. */
export function optional<Value extends z.ZodType>(value: Value): z.ZodOptional<z.ZodType<z.output<Value> | undefined>> {
  return z.preprocess((given) => given ?? undefined, value.optional()).optional();
}

export function explain(error: z.ZodError): string[] {
  return error.issues.slice(0, 20).map(({ path, message }) => `${z.core.toDotPath(path) || "arguments"}: ${message}`);
}
