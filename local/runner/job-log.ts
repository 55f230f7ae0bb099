import type { Job } from "../model/records.ts";

const MAX_LOG_CHARACTERS = 32 << 20;
const MAX_ANNOTATIONS = { job: 50, levelInStep: 10 };
const LEVELS = ["error", "warning", "notice"];
const SHOWN = new Set(["group", "endgroup"]);
const DISABLED = new Set(["set-env", "add-path"]);
const SILENT = [
  "add-mask",
  "stop-commands",
  "set-output",
  "save-state",
  "debug",
  "echo",
  "add-matcher",
  "remove-matcher",
];
const COMMANDS = new Set([...LEVELS, ...SHOWN, ...DISABLED, ...SILENT]);

/** What one step's commands can change. */
export interface StepEffects {
  outputs: Record<string, string>;
  state: Record<string, string>;
  hasFailed?: boolean;
}

/** A job's log, which masks secrets and obeys commands as GitHub's runner does. */
export class JobLog {
  readonly #job: Job;
  readonly #now: () => number;
  readonly #onLine: (line: string) => void;
  #masks: string[] = [];
  #resumeToken: string | undefined;
  #size = 0;
  #stepStart = 0;

  constructor(job: Job, now: () => number, onLine: (line: string) => void) {
    this.#job = job;
    this.#now = now;
    this.#onLine = onLine;
  }

  addMask(secret: string): void {
    const forms = [...secret.split(/[\r\n]/).map((line) => line.trim()), Buffer.from(secret).toString("base64")];
    this.#masks = [...new Set([...this.#masks, ...forms.filter(Boolean)])].sort((a, b) => b.length - a.length);
  }

  mask(text: string): string {
    return this.#masks.reduce((masked, secret) => masked.replaceAll(secret, "***"), text);
  }

  write(text: string): void {
    for (const line of this.mask(text).split("\n")) {
      if (this.#size > MAX_LOG_CHARACTERS) return;
      this.#size += line.length + 32;
      const shown = this.#size > MAX_LOG_CHARACTERS ? "##[warning]The log is too long. The rest is left out." : line;
      this.#job.log.push({ at: this.#now(), text: shown });
      this.#onLine(shown);
    }
  }

  /** Takes one line that a step printed. */
  read(line: string, effects: StepEffects): void {
    const command = [/^\s*::([^ :]+)(?: (.*?))?::(.*)$/s, /##\[([^ \]]+)(?: ([^\]]*))?](.*)$/s]
      .map((form) => form.exec(line)?.slice(1) ?? [])
      .find(([name = ""]) => (this.#resumeToken ? name === this.#resumeToken : COMMANDS.has(name.toLowerCase())));
    if (!command) return this.write(line);
    if (this.#resumeToken) {
      this.#resumeToken = undefined;
      return;
    }
    const [name = "", properties = "", escaped = ""] = command;
    const data = escaped.replaceAll(/%(0D|0A|25)/g, decodeURIComponent);
    const pairs = [...properties.matchAll(/(?:^|[,;])\s*(\w+)=([^,;]*)/g)].map(([, key = "", value = ""]) => [
      key.toLowerCase(),
      value.replaceAll(/%(0D|0A|25|3A|2C)/g, decodeURIComponent),
    ]);
    this.#obey(name.toLowerCase(), Object.fromEntries(pairs), data, effects);
  }

  /** Logs an error, warning or notice, and puts it on the job's check run while there is room. */
  annotate(kind: string, message: string, { file, line, endline, title }: Record<string, string> = {}): void {
    const { annotations, log } = this.#job;
    const level = kind === "error" ? "failure" : kind;
    this.write(`##[${kind}]${message}`);
    const alike = annotations.slice(this.#stepStart).filter((it) => it.annotation_level === level);
    if (annotations.length >= MAX_ANNOTATIONS.job || alike.length >= MAX_ANNOTATIONS.levelInStep) return;
    // With no file, GitHub points at a line of the log.
    const start = Number.parseInt(line ?? "") || (file ? 1 : log.length);
    annotations.push({
      path: file || ".github",
      start_line: start,
      end_line: Number.parseInt(endline ?? "") || start,
      annotation_level: level,
      message: this.mask(message),
      title: this.mask(title ?? ""),
    });
  }

  endStep(): void {
    this.#stepStart = this.#job.annotations.length;
    this.#resumeToken = undefined;
  }

  #obey(name: string, properties: Record<string, string>, data: string, effects: StepEffects): void {
    const { name: key = "" } = properties;
    if (name === "add-mask") this.addMask(data);
    if (this.#size <= MAX_LOG_CHARACTERS) this.#job.commands.push({ name, data: this.mask(data) });
    if (name === "stop-commands") this.#resumeToken = data;
    if (name === "set-output") effects.outputs[key] = data;
    if (name === "save-state") effects.state[key] = data;
    if (LEVELS.includes(name)) this.annotate(name, data, properties);
    if (SHOWN.has(name)) this.write(`##[${name}]${data}`);
    if (DISABLED.has(name)) {
      effects.hasFailed = true;
      this.write(`##[error]The \`${name}\` command is disabled.`);
    }
  }
}
