import { stripVTControlCharacters } from "node:util";
import { type UsageLimit, withRules } from "../../agents/adapters/adapter.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Usage } from "../../core/messages.ts";
import { cut, oneLine } from "../../core/text.ts";
import type { Work } from "../job.ts";
import { messageOf } from "../outcome.ts";
import { allowedEnvironment } from "../sandbox/environment.ts";

const COMMAND_MS = 1_500;
const INTERVAL_MS = 30_000;

/** What the config's `status_line` gets on stdin. What is not known is null. */
export interface StatusFacts {
  cli: string;
  model: string | null;
  context: { tokens: number | null; window: number | null };
  usage: Usage;
  limits: UsageLimit[];
}

function describeStatus({ cli, model, context: { tokens, window }, usage, limits }: StatusFacts): string {
  const share = tokens && window ? ` of ${short(window)} (${Math.round((100 * tokens) / window)}%)` : "";
  const parts = [
    model ?? cli,
    tokens && `context ${short(tokens)}${share}`,
    usage.tokens && `${short(usage.tokens)} tokens`,
    usage.tokens + (usage.costUsd ?? 0) && (usage.costUsd === null ? "cost unknown" : `$${usage.costUsd.toFixed(2)}`),
    ...limits.map(
      ({ name, usedPercent }) => usedPercent !== undefined && `${name} limit ${Math.round(usedPercent)}% used`,
    ),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Not `Intl`, whose data takes longer to load than a bare Node start. */
function short(amount: number): string {
  if (amount >= 1e6) return `${(amount / 1e6).toFixed(1)}M`;
  return amount >= 1e3 ? `${Math.round(amount / 1e3)}k` : String(amount);
}

/** One run's status line. The config's command runs when asked and the facts have changed, but seldom. */
export class StatusLine {
  readonly #work: Work;
  readonly #facts: () => StatusFacts;
  #custom: string | undefined;
  #given = "";
  #running: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #hasComplained = false;

  constructor(work: Work, facts: () => StatusFacts) {
    this.#work = work;
    this.#facts = facts;
  }

  get text(): string {
    return this.#custom ?? describeStatus(this.#facts());
  }

  start(): void {
    this.#refresh();
    this.#timer = setInterval(() => this.#refresh(), INTERVAL_MS).unref();
  }

  /** The last line stays on the check run, so it is brought up to date. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    if (this.#timer) this.#refresh();
    await this.#running;
  }

  #refresh(): void {
    const { job, assignment, reporter } = this.#work;
    const command = assignment.rules.config.status_line;
    if (!command) return;
    this.#running = this.#running.then(async () => {
      const given = JSON.stringify(job.redactor.message(this.#facts()));
      if (given === this.#given || job.signal.aborted) return;
      this.#given = given;
      try {
        this.#custom = await this.#run(command, given);
      } catch (error) {
        this.#custom = undefined;
        if (!this.#hasComplained) job.log.say(`Not using \`status_line\`: ${messageOf(error)}`);
        this.#hasComplained = true;
      }
      reporter.news();
    });
  }

  /** In the default branch's files, so that it runs none of a change's code. */
  async #run(command: string, stdin: string): Promise<string> {
    const { job, assignment, sandbox, workspace } = this.#work;
    const { SHELL = "sh" } = allowedEnvironment(job.options.env);
    const first = { stdout: "", stderr: "" };
    const { exitCode, timedOut } = await sandbox.run({
      argv: [SHELL, "-c", ...withRules([command], ".")],
      stdin: `${stdin}\n`,
      copy: { tree: await workspace.checkout(assignment.rules.commit), home: job.folder("status-home") },
      readOnlyTree: true,
      timeoutMs: COMMAND_MS,
      signal: job.signal,
      onLine: (stream, line) => (first[stream] ||= oneLine(stripVTControlCharacters(job.redactor.text(line)))),
    });
    if (timedOut) throw new Error(`it took over ${COMMAND_MS / 1000} s.`);
    if (exitCode !== 0) throw new Error(`it ended with exit code ${exitCode}. ${first.stderr}`);
    if (!first.stdout) throw new Error("it printed nothing.");
    return cut(first.stdout, LIMITS.activityChars);
  }
}
