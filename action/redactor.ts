import { KEY_NAMES } from "../agents/adapters/index.ts";

const RUNNER_TOKENS = ["ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_RUNTIME_TOKEN"];
/** A gateway's dummy key, such as `none`, is also an ordinary word. */
const MIN_KEY_LENGTH = 8;
/** Anything shorter turns up in ordinary text and code, which removing it would wreck. */
export const MIN_SECRET_LENGTH = 6;
const MASK = "***";

/** Keeps secrets' values from leaving the job by accident. An agent that means to can always find another encoding. */
export class Redactor {
  readonly #jobSecrets = new Set<string>();
  readonly #values = new Set<string>();
  /** Longest first, so that a part is not replaced before the whole. */
  #forms: string[] = [];

  constructor(env: NodeJS.ProcessEnv, token: string) {
    for (const name of [...KEY_NAMES, ...RUNNER_TOKENS]) this.addJobSecret(env[name]);
    this.addJobSecret(token);
  }

  /** One that no agent may be given, under any name. */
  addJobSecret(secret = ""): void {
    const value = secret.trim();
    if (value.length < MIN_KEY_LENGTH) return;
    this.#jobSecrets.add(value);
    this.add(value);
  }

  add(secret: string): void {
    const value = secret.trim();
    if (value.length < MIN_SECRET_LENGTH || this.#values.has(value)) return;
    this.#values.add(value);
    this.#forms = [...new Set([...this.#forms, ...formsOf(value)])].toSorted((a, b) => b.length - a.length);
  }

  holdsJobSecret(text: string): boolean {
    return [...this.#jobSecrets].some((secret) => text.includes(secret));
  }

  text(text: string): string {
    return masked(text, this.#forms);
  }

  message<Message extends object>(message: Message): Message {
    const json = JSON.stringify(message, (_key, value: unknown) => {
      if (typeof value === "string") return this.text(value);
      if (!value || typeof value !== "object" || Array.isArray(value)) return value;
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [this.text(key), inner]));
    });
    return JSON.parse(json) as Message;
  }

  /** Undefined when the bytes hold no secret. What `published` holds already, such as the password `postgres`, is none. */
  bytes(bytes: Buffer, published?: Buffer): Buffer | undefined {
    const found = this.#forms.filter((form) => bytes.includes(form) && !published?.includes(form));
    if (found.length === 0) return undefined;
    const raw = found.map((form) => Buffer.from(form).toString("latin1"));
    return Buffer.from(masked(bytes.toString("latin1"), raw), "latin1");
  }
}

function masked(text: string, forms: string[]): string {
  return forms.reduce((rest, form) => rest.replaceAll(form, MASK), text);
}

export function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const hex = bytes.toString("hex");
  const base64 = [bytes.toString("base64"), ...[0, 1, 2].map((offset) => base64Within(bytes, offset))];
  return [
    value,
    // Output is read a line at a time. A key's first and last lines are the same in every key.
    ...value
      .split(/[\r\n]+/)
      .flatMap((line) => (/^\s*-----(BEGIN|END) [A-Z ]+-----\s*$/.test(line) ? [] : line.trim())),
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ "": value }).toString().slice(1),
    hex,
    hex.toUpperCase(),
    ...base64,
    ...base64.map((form) => form.replaceAll("+", "-").replaceAll("/", "_")),
    // The lines that the `base64` command prints.
    ...(base64Within(bytes, 0).match(/.{1,76}/g) ?? []),
  ].filter((form) => form.length >= MIN_SECRET_LENGTH);
}

/** The characters that these bytes alone decide, when they follow `offset` others and more may follow them. */
function base64Within(bytes: Buffer, offset: number): string {
  const all = Buffer.concat([Buffer.alloc(offset), bytes]);
  return all.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((all.length * 4) / 3));
}
