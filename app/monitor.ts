// Health and metrics. Anyone may read them, so they hold counts and never a name.
import { Hono } from "hono";
import { Counter, Gauge, Registry } from "prom-client";
import { PROTOCOL } from "../core/messages.ts";
import { liveJobs } from "../core/transitions.ts";
import packageJson from "../package.json" with { type: "json" };
import type { Watch } from "./watch.ts";
import { WEBHOOK_PATH } from "./webhooks.ts";

export const HEALTH_PATH = "/healthz";

export class Monitor {
  readonly #registry = new Registry();
  readonly #served = this.#counter("http_requests_total", "Requests answered", ["kind", "status"]);
  readonly #sent = this.#counter("github_requests_total", "Requests to GitHub; status 0 got no answer", ["status"]);
  readonly #sweeps = this.#counter("sweeps_total", "Sweeps, by whether the installations were listed", ["result"]);
  #sweptAt = 0;
  #isReady = false;

  served(path: string, status: number): void {
    const kind = path === WEBHOOK_PATH ? "webhook" : path.startsWith("/worker/") ? "worker" : "other";
    this.#served.inc({ kind, status });
  }

  swept(isDone: boolean): void {
    this.#sweeps.inc({ result: isDone ? "ok" : "failed" });
    this.#isReady = isDone;
    if (isDone) this.#sweptAt = Date.now();
  }

  counting(send?: typeof fetch): typeof fetch {
    return async (input, init) => {
      let status = 0;
      try {
        const response = await (send ?? fetch)(input, init);
        status = response.status;
        return response;
      } finally {
        this.#sent.inc({ status });
      }
    };
  }

  routes(watches: () => Watch[]): Hono {
    const subjects = (): Watch["subjects"] => watches().flatMap((watch) => watch.subjects);
    const quests = (): Watch["quests"] => watches().flatMap((watch) => watch.quests);
    const jobs = (state: string): number =>
      subjects().flatMap(({ ledger }) => (ledger ? liveJobs(ledger).filter((job) => job.state === state) : [])).length;
    this.#gauge("repositories", "Repositories that the App is installed on", () => watches().length);
    this.#gauge("quests_open", "Quests that have not ended", () => quests().length);
    this.#gauge(
      "quests_stopped",
      "Those that wait for a person",
      () => quests().filter((it) => it.ledger?.stop).length,
    );
    this.#gauge("jobs_waiting", "Jobs that have no runner yet", () => jobs("requested"));
    this.#gauge("jobs_running", "Jobs at work", () => jobs("running"));
    this.#gauge("passes_failing", "Passes that are being retried", () => subjects().filter((it) => it.failing).length);
    this.#gauge("last_sweep_timestamp_seconds", "When a sweep last finished", () => this.#sweptAt / 1000);
    this.#gauge("resident_memory_bytes", "The process's resident memory", () => process.memoryUsage.rss());

    return new Hono()
      .get(HEALTH_PATH, (c) => c.json({ status: "ok", version: packageJson.version, protocol: PROTOCOL }))
      .get("/readyz", (c) => (this.#isReady ? c.json({ status: "ok" }) : c.json({ status: "no_sweep" }, 503)))
      .get("/metrics", async (c) =>
        c.body(await this.#registry.metrics(), 200, { "content-type": this.#registry.contentType }),
      );
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `questline_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, read: () => number): void {
    const collect = (): void => gauge.set(read());
    const gauge: Gauge = new Gauge({ name: `questline_${name}`, help, registers: [this.#registry], collect });
  }
}
