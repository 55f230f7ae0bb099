// Shows the jobs' logs as they come. The worker has set others' text off with `| `, so none can pass for a banner.
import type { Screen } from "./screen.ts";

const FAILED_LINES = 30;
const NOT_NEWS = /^(The hub accepted|Skipping |This job is no longer needed)/;

interface Acting {
  title: string;
  name: string;
  task: string | undefined;
  step: string;
  /** The end of a running command's output, which is shown only if it fails. */
  output?: string[];
  isOver: boolean;
}

export class Narrator {
  readonly #screen: Screen;
  readonly #acting = new Map<number, Acting>();
  #idle = "Starting";

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** What the spinner says while no agent acts. */
  idle(text: string): void {
    this.#idle = text;
    this.#showStatus();
  }

  read(job: number, line: string): void {
    const acting = this.#acting.get(job);
    const title = /^##\[group\](?:#\d+ (.*)|((?:merge|verify) \w{7}))$/.exec(line)?.slice(1).find(Boolean);
    if (acting?.isOver && /^[✔✖] /.test(line)) {
      this.#acting.delete(job);
      this.#screen.print(line.replace(/ #\d+/, ""), line.startsWith("✔") ? "green" : "red");
    } else if (acting && !acting.isOver) {
      if (line === "##[endgroup]") acting.isOver = true;
      else this.#within(acting, line);
    } else if (title) {
      const [, name = "", task] = /^([^: ]*)(?:: \w+ (\S+),)?/.exec(title) ?? [];
      this.#acting.set(job, { title, name, task, step: "", isOver: false });
      this.#screen.print(`\n▶ ${title}`, ["bold", "cyan"]);
    } else if (line.startsWith("##[error]") && !/stopped by SIG|exit code/.test(line)) {
      this.#screen.print(line.replace("##[error]", "A job failed: "), "red");
    }
    this.#showStatus();
  }

  #within(acting: Acting, line: string): void {
    const { name, task, output } = acting;
    const hasTwin = [...this.#acting.values()].some((other) => other !== acting && other.name === name);
    const who = hasTwin && task ? `${name} (${task})` : name;
    if (line.startsWith("| ")) {
      if (!output) this.#screen.print(`  ${who} ${line}`, "dim");
      else if (output.push(line) > FAILED_LINES) output.shift();
      return;
    }
    if (line.startsWith("That failed")) for (const each of output ?? []) this.#screen.print(`  ${who} ${each}`, "dim");
    acting.output = /^Running (setup|verify)/.test(line) ? [] : undefined;
    if (NOT_NEWS.test(line)) return;
    const isCall = line.startsWith(`${name} → `);
    acting.step = isCall ? line.slice(name.length + 3) : line;
    this.#screen.print(isCall ? `  ${who} → ${acting.step}` : `  ${who}: ${line}`, isCall ? undefined : "dim");
  }

  #showStatus(): void {
    const all = [...this.#acting.values()].filter(({ isOver }) => !isOver);
    const [only] = all;
    const several = all.length > 1 && all.map(({ title }) => title).join(" · ");
    this.#screen.status(several || (only ? `${only.name}: ${only.step || "starting"}` : this.#idle));
  }
}
