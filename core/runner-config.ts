// The config's keys about the machine that a repository's commands need.
import * as z from "zod";
import { flag, SecretName, Word } from "./config-values.ts";
import { listOf } from "./schema.ts";

/** The sandbox's user cannot listen below these, and the worker's own servers there start after them. */
const PORTS = { min: 1_024, max: 61_099 };
const PORT_ADVICE = `must be a port from ${PORTS.min} to ${PORTS.max}, or one with the container's after it, such as \`"8080:80"\``;

/** Text that is written into the workflow, where GitHub would evaluate an expression. */
const Plain = Word.pipe(
  z
    .string()
    .trim()
    .max(1_000)
    .refine((text) => !text.includes("${{"), "must be plain text, without a `${{ }}` expression"),
);
const matching = (pattern: RegExp, error: string): z.ZodType<string> => Plain.pipe(z.string().regex(pattern, error));

const Version = matching(/^[\w<>=^~*][\w.+*<>=^~/ |,-]{0,59}$/, "must be a version, such as `22` or `3.12`").optional();
export const Toolchains = z.strictObject({
  node: Version,
  pnpm: Version,
  yarn: Version,
  python: Version,
  uv: Version,
  go: Version,
  java: Version,
  rust: Version,
});
export type Toolchains = z.infer<typeof Toolchains>;

/** Always `PORT:CONTAINER_PORT` once read: given a bare port, GitHub would choose the runner's at random. */
const Port = matching(/^[1-9]\d{0,4}(:[1-9]\d{0,4})?(\/tcp)?$/, PORT_ADVICE).pipe(
  z
    .string()
    .overwrite((text) => text.replace("/tcp", "").replace(/^\d+$/, "$&:$&"))
    .refine(
      (text) => runnerPort(text) >= PORTS.min && runnerPort(text) <= PORTS.max && Number(text.split(":")[1]) <= 65_535,
      PORT_ADVICE,
    ),
);

export function runnerPort(mapping: string): number {
  return Number.parseInt(mapping, 10);
}

export const ServiceConfig = z
  .strictObject({
    /** Without one, the service is already on the runner, or an earlier step starts it. */
    image: matching(/^\w[\w./:@-]*$/, "must be a container image, such as `postgres:17`").optional(),
    ports: listOf(Port, 20).default([]),
    env: z.record(z.string().regex(/^[A-Za-z_][\w.-]*$/), z.union([Plain, z.boolean().transform(String)])).default({}),
    /** For `docker create`, such as a health check. */
    options: Plain.optional(),
  })
  .refine(({ ports }) => ports.length > 0, "needs `ports`, such as `ports: [5432]`");
export type ServiceConfig = z.infer<typeof ServiceConfig>;

export const Registry = z.preprocess(
  (value) => (typeof value === "string" ? { secret: value } : value),
  z
    .strictObject({
      secret: SecretName.refine((name) => !/^GITHUB_/i.test(name), "must be a secret of your own, not `GITHUB_...`"),
      /** With one, the secret is the password of HTTP Basic. Otherwise it is a bearer token. */
      user: matching(/^[^:\s]+$/, "must be a user name, without `:` or spaces").optional(),
      /** Carries the secret as it is, in place of `Authorization`. */
      header: matching(/^[A-Za-z][\w-]*$/, "must be the name of an HTTP header").optional(),
      /** The secret goes only to these paths and those below them. */
      paths: listOf(matching(/^\/[^\s?#*]*$/, "must be the start of a URL's path, such as `/npm/`"), 20).default([]),
      /** The registry has no TLS. */
      http: flag.default(false),
    })
    .refine(({ user, header }) => !user || !header, "takes `user` or `header`, not both"),
);
export type Registry = z.infer<typeof Registry>;

export const RUNNER_KEYS = {
  runs_on: listOf(matching(/^[^\r\n]+$/, "must be a runner's label"), 20)
    .default([])
    .describe("The runner's label, or all the labels that it must have; GitHub's Ubuntu runner when empty"),
  toolchains: Toolchains.prefault({}).describe("The versions that the workflow installs"),
  services: z
    .record(z.string().regex(/^[a-z][a-z0-9_-]{0,39}$/), ServiceConfig)
    .default({})
    .describe("Databases and other servers by name, which the sandbox reaches on localhost"),
  registries: z
    .record(
      z
        .string()
        .regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:[1-9]\d{0,4})?$/)
        .refine((host) => URL.canParse(`https://${host}`)),
      Registry,
    )
    .default({})
    .describe("Private package registries by host, each with the name of the secret that opens it"),
};
