import type { Adapter, AgentEvent, ReportedUsage, Stop } from "../../agents/adapters/adapter.ts";
import type { AgentWork } from "../job.ts";
import { OutputTail } from "../run.ts";
import { LONGEST_WAIT_MS } from "./meter.ts";
import { parseSelfReport, withExitCode } from "./self-report.ts";
import type { StatusFacts } from "./status.ts";

const OUTPUT_CHARS = 3_000;
const MAX_LIMITS = 8;

/** Passes on what one agent run prints, and keeps the little that matters afterwards. */
export class Transcript {
  session: string | undefined;
  /** Of the whole conversation. */
  sessionCostUsd: number;
  readonly #work: AgentWork;
  readonly #adapter: Adapter;
  readonly #reportsItself: boolean;
  readonly #output = new OutputTail(OUTPUT_CHARS);
  #latest: Pick<ReportedUsage, "contextTokens" | "contextWindow"> = {};
  #limits: NonNullable<ReportedUsage["limits"]> = [];
  #reported: Stop | undefined;

  constructor(work: AgentWork, adapter: Adapter, earlierCostUsd: number) {
    this.#work = work;
    this.#adapter = adapter;
    this.#reportsItself = Boolean(adapter.generic) && adapter.door === "shell";
    this.sessionCostUsd = earlierCostUsd;
  }

  read(line: string): void {
    const events = (this.#reportsItself && parseSelfReport(line)) || this.#adapter.parseLine(line);
    for (const event of events) this.#take(event, line);
  }

  /** The agent's own account of an exit without a result. */
  classify(code: number | undefined): Stop {
    const stop = this.#adapter.classifyExit({ code, output: this.#output.text, reported: this.#reported });
    return this.#reportsItself ? (this.#reported ?? withExitCode(stop, code)) : stop;
  }

  facts(): StatusFacts {
    const { meter, reporter } = this.#work;
    const { contextTokens = meter.contextTokens ?? null, contextWindow = null } = this.#latest;
    return {
      cli: this.#adapter.cli,
      model: reporter.target.model ?? null,
      context: { tokens: contextTokens, window: contextWindow },
      usage: meter.usage,
      limits: this.#limits.length > 0 ? this.#limits : meter.limits.slice(0, MAX_LIMITS),
    };
  }

  #take(event: AgentEvent, line: string): void {
    const { job, assignment, reporter, notes, halt } = this.#work;
    switch (event.type) {
      case "model":
        return void (reporter.target.model = event.model);
      case "session":
        return void (this.session = event.id);
      case "text":
        return notes.hear(event.text, event.continues);
      case "usage":
        return this.#use(event);
      case "stop": {
        const { failure, resetAt = 0 } = (this.#reported = event.stop);
        if (failure === "rate_limit" && resetAt - Date.now() > LONGEST_WAIT_MS) halt.stop(event.stop);
        return;
      }
      default: {
        // Again, if the CLI's own encoding has come off.
        const text = event.text === line ? line : job.redactor.text(event.text);
        this.#output.add(text);
        if (event.type === "activity" && event.isToolCall) job.log.toolCall(assignment.agent.name, text);
        else job.log.quote(text);
        if (event.type === "activity") reporter.activity(text);
      }
    }
  }

  #use({ tokens, costUsd, sessionCostUsd, limits = [], ...context }: ReportedUsage): void {
    const more = sessionCostUsd === undefined ? costUsd : Math.max(0, sessionCostUsd - this.sessionCostUsd);
    this.sessionCostUsd += more ?? 0;
    const { contextTokens = this.#latest.contextTokens, contextWindow = this.#latest.contextWindow } = context;
    this.#latest = { contextTokens, contextWindow };
    const byName = new Map([...this.#limits, ...limits].map((limit) => [limit.name, limit]));
    this.#limits = [...byName.values()].slice(-MAX_LIMITS);
    this.#work.meter.claim({ tokens, costUsd: more });
  }
}
