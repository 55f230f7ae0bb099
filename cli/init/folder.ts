// A project's folder, as detection reads it.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod";
import { messageOf } from "../../action/outcome.ts";
import { CONFIG_PATH } from "../../core/names.ts";
import type { Toolchains } from "../../core/runner-config.ts";
import { UserError } from "../user-error.ts";

/** How to install and test what one package manager looks after. */
export interface Project {
  manager: string;
  setup: string[];
  verify: string[];
  toolchains: Toolchains;
  notes?: string[];
}

export class Folder {
  readonly names: string[];
  readonly #dir: string;

  constructor(dir: string) {
    this.#dir = dir;
    this.names = readdirSync(dir).sort();
  }

  has(...names: string[]): boolean {
    return names.some((name) => this.names.includes(name));
  }

  isFolder(name: string): boolean {
    return statSync(join(this.#dir, name), { throwIfNoEntry: false })?.isDirectory() ?? false;
  }

  /** Of all the named files that exist. */
  text(...names: string[]): string {
    const files = names.filter((name) => statSync(join(this.#dir, name), { throwIfNoEntry: false })?.isFile());
    return files.map((name) => new TextDecoder().decode(readFileSync(join(this.#dir, name)))).join("\n");
  }

  /** An absent file reads as an empty mapping. */
  data<Data>(name: string, parse: (text: string) => unknown, schema: z.ZodType<Data>): Data {
    try {
      return schema.parse(this.has(name) ? parse(this.text(name)) : {});
    } catch (error) {
      const [cause] =
        error instanceof Error && "issues" in error ? ["it is not a mapping"] : messageOf(error).split("\n");
      throw new UserError(
        `${join(this.#dir, name)} cannot be read: ${cause}. Fix it, or write ${CONFIG_PATH} yourself. Nothing was changed.`,
      );
    }
  }

  /** The version in a file such as `.nvmrc`, or else in asdf's `.tool-versions`. */
  version(tool: string, ...files: string[]): string | undefined {
    const own = /^[ \t]*([^\s#]+)/m.exec(this.text(...files));
    return (own ?? new RegExp(`^(?:${tool})[ \\t]+([^\\s#]+)`, "m").exec(this.text(".tool-versions")))?.[1];
  }

  /** How to call a wrapper such as `gradlew`, which a commit from Windows leaves without its mode. */
  wrapper(name: string): string | undefined {
    if (!this.has(name)) return undefined;
    return statSync(join(this.#dir, name)).mode & 0o100 ? `./${name}` : `bash ${name}`;
  }
}
