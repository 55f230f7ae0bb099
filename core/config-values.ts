// The kinds of value that settings are made of, as people write them.
import * as z from "zod";
import { alternativesOf } from "./globs.ts";
import { LIMITS } from "./limits.ts";

export const Command = z
  .string({ error: "must be a shell command; put it in quotes if it holds `: ` or is just `true` or a number" })
  .trim()
  .min(1, "must not be empty");

export const Host = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^(\*\.)?[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$/, "must be `host`, `*.host` or `host:port`, not a URL");

export const Word = z.union([z.string(), z.number().transform(String)], { error: "must be text" });

export const Name = Word.pipe(z.string().trim().toLowerCase().min(1).max(100));
export const Glob = z
  .string({ error: "must be a path or glob; put it in quotes if it starts with `*`" })
  .trim()
  .min(1)
  .max(LIMITS.globChars, { abort: true })
  .refine(alternativesOf, `must not stand for more than ${LIMITS.globAlternatives} globs; split it`)
  .refine((glob) => !/[?*+@!]\(|\|/.test(glob), "must use only `*`, `**`, `?`, `[a-z]` and `{a,b}`");
export const Argv = z.array(Word, { error: "must be a list, such as `[node, agent.js]`" }).min(1).max(200);

export const SecretName = Word.pipe(
  z
    .string()
    .trim()
    .regex(/^[A-Za-z_]\w*$/, "must be the name of a repository secret, not its value"),
);

export const RepositoryName = Name.pipe(z.string().regex(/^([\w.-]+\/)?[\w.-]+$/, "must be `name` or `owner/name`"));

export const whole = (min: number, max: number): z.ZodType<number> => {
  const error = `must be a whole number from ${min} to ${max}`;
  const number = z.number({ error }).int(error).min(min, error).max(max, error);
  return z.preprocess((value) => (typeof value === "string" ? Number(value) : value), number);
};
export const flag = z.boolean({ error: "must be `true` or `false`" });

export const amount = (max: number): z.ZodType<number> => {
  const error = `must be a number above 0 and up to ${max}`;
  return z.preprocess(
    (value) => (typeof value === "string" ? Number(value) : value),
    z.number({ error }).positive(error).max(max, error),
  );
};
