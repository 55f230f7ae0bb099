import { KEY_NAMES } from "../agents/adapters/index.ts";

const RUNNER_TOKENS = ["ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_RUNTIME_TOKEN"];
/** A gateway's dummy key, such as `none`, is also an ordinary word. */
const MIN_LENGTH = 8;

/** Without a sandbox an agent can read the job's secrets. This keeps their plain values from travelling further. */
export class Redactor {
  readonly #secrets: string[];

  constructor(env: NodeJS.ProcessEnv, token: string) {
    const values = [...KEY_NAMES, ...RUNNER_TOKENS].map((name) => env[name]?.trim() ?? "");
    this.#secrets = [...values, token].filter((value) => value.length >= MIN_LENGTH);
  }

  text(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  }

  message<Message extends object>(message: Message): Message {
    const json = JSON.stringify(message, (_key, value: unknown) =>
      typeof value === "string" ? this.text(value) : value,
    );
    return JSON.parse(json) as Message;
  }

  /** Undefined when the bytes hold no secret. */
  bytes(bytes: Buffer): Buffer | undefined {
    if (!this.#secrets.some((secret) => bytes.includes(secret))) return undefined;
    return Buffer.from(this.text(bytes.toString("latin1")), "latin1");
  }
}
