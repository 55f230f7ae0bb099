// A job with scripted agents. It speaks to the hub through the worker's own client, with its retries and heartbeats.
import { addAbortListener } from "node:events";
import type { HttpClientResponse } from "@actions/http-client";
import { createHttpHub } from "../../../action/http-hub.ts";
import { Reporter } from "../../../action/progress.ts";
import { type Duty, type Finish, type Hub, Refusal } from "../../../core/messages.ts";
import { numberOfAttempt } from "../../../core/names.ts";
import type { Conclusion } from "../../../local/model/records.ts";
import type { PlayJob } from "../../../local/runner/runner.ts";
import { perform } from "./agents.ts";
import { HUB } from "./hubs.ts";
import { MINUTE, never, SECOND, sleep } from "./machine.ts";
import type { Repo, Stage } from "./stage.ts";

/** After this long a proxy in front of the hub answers in its place. */
const PROXY_LIMIT = MINUTE;

type Order = Parameters<PlayJob>[0];

export class Worker {
  readonly stage: Stage;
  readonly repo: Repo;
  readonly attempt: string;
  readonly number: number;
  readonly name: string;
  readonly hub: Hub;
  /** Aborts when the job is cancelled, or the hub refuses its heartbeat. */
  readonly #stopping = new AbortController();
  readonly #order: Order;
  /** Until then nothing that it sends arrives. */
  #cutOffUntil = 0;

  constructor(stage: Stage, order: Order, twin = "") {
    const { run } = order.job;
    this.stage = stage;
    this.#order = order;
    this.repo = run.repo as Repo;
    this.attempt = String(run.inputs.attempt);
    this.number = numberOfAttempt(this.attempt);
    this.name = `job ${run.number}${twin} (${this.attempt})`;
    this.hub = createHttpHub({
      url: HUB,
      idToken: () => stage.github.faults.oidcToken({ run_id: run.id, aud: HUB }),
      mask: () => undefined,
      client: { post: (url, body, headers) => this.#post(url, body, headers as Record<string, string>) },
    });
    addAbortListener(order.cancel, () => this.#stopping.abort());
  }

  get isStopping(): boolean {
    return this.#stopping.signal.aborted;
  }

  async run(): Promise<Conclusion> {
    const { stage } = this;
    const { cancel, kill } = this.#order;
    if (stage.strikes("job run twice")) {
      void sleep(stage.dice.between(0, 30 * SECOND)).then(() => new Worker(stage, this.#order, "b").#work());
    }
    const ended = Promise.withResolvers<Conclusion>();
    addAbortListener(kill, () => ended.resolve("failure"));
    // GitHub gives a cancelled job ten seconds.
    addAbortListener(cancel, () => void sleep(10 * SECOND).then(() => ended.resolve("cancelled")));
    const conclusion = await Promise.race([this.#work(), ended.promise]);
    if (this.#cutOffUntil < Date.now()) this.#cutOffUntil = Infinity;
    stage.say(`${this.name} ends: ${conclusion}`);
    return conclusion;
  }

  /** An agent's time, cut short when the job has to stop. A runner can be lost in it. */
  async spend(ms: number): Promise<void> {
    const { stage } = this;
    const isLost = stage.strikes("runner lost");
    if (isLost || stage.strikes("runner cut off")) {
      const noticedAfter = stage.dice.between(SECOND, 70 * SECOND);
      this.#cutOffUntil = isLost ? Infinity : Date.now() + noticedAfter + stage.dice.between(SECOND, 90 * SECOND);
      stage.say(`${this.name} is ${isLost ? "lost" : "cut off"}`);
      void sleep(noticedAfter).then(() => stage.github.faults.killJob(this.#order.job.run.id));
    }
    const stopped = Promise.withResolvers<void>();
    using _ = addAbortListener(this.#stopping.signal, () => stopped.resolve());
    await Promise.race([sleep(ms), stopped.promise]);
  }

  async #work(): Promise<Conclusion> {
    const { stage, hub } = this;
    try {
      await sleep(stage.dice.between(SECOND, 8 * SECOND));
      if (this.isStopping) return "cancelled";
      let duty = await hub.claim(this.attempt);
      stage.promises.claimed(this);
      while (duty && !this.isStopping) duty = await this.#do(duty);
      return this.isStopping ? "cancelled" : "success";
    } catch (error) {
      stage.say(`${this.name} stops: ${String(error)}`);
      if (error instanceof Refusal && error.kind === "stale") {
        if (error.message.includes("Another job")) stage.count("second claim refused");
        else if (this.#order.kill.aborted) stage.count("late report refused");
        return "success";
      }
      if (!String(error).includes("Gave up on the hub"))
        stage.violate(`${this.name} failed: ${(error as Error).stack}`);
      return "failure";
    }
  }

  async #do(duty: Duty): Promise<Duty | null> {
    const { stage, hub } = this;
    const { id, kind, commit, parent } = duty;
    const [agent, task] = "agent" in duty ? [duty.agent.name, duty.task?.id] : [];
    stage.say(`${this.name} begins ${id}: ${kind} ${task ?? ""} on ${commit.slice(0, 7)}`);
    stage.promises.given(this, duty);
    const heed = (error: unknown): unknown => error instanceof Refusal && this.#stopping.abort();
    const reporter = new Reporter(id, (progress) => hub.progress(progress), heed);
    reporter.step("working");
    const outcome = await perform(this, duty).finally(() => reporter.close());
    if (this.isStopping) return null;
    const about: Finish["about"] = agent ? { kind, agent, commit, parent } : undefined;
    return await hub.finish({ assignment: id, about, outcome });
  }

  async #post(url: string, body: string, headers: Record<string, string>): Promise<HttpClientResponse> {
    const { stage } = this;
    if (this.#cutOffUntil === Infinity) return never();
    await sleep(Math.max(stage.dice.between(10, 80), this.#cutOffUntil - Date.now()));
    if (stage.strikes("worker's call lost")) throw new Error("connect ETIMEDOUT");
    const late = Promise.withResolvers<Response>();
    const timer = setTimeout(() => late.resolve(new Response("Gateway Timeout", { status: 504 })), PROXY_LIMIT);
    const response = await Promise.race([stage.hubs.ask(url, body, headers), late.promise]);
    clearTimeout(timer);
    const text = await response.text();
    if (!url.endsWith("progress")) stage.say(`${this.name} ${url.slice(HUB.length)} ${response.status}`);
    stage.promises.sentToWorker(text);
    if (stage.strikes("worker's answer lost")) throw new Error("socket hang up");
    if (this.#cutOffUntil === Infinity) return never();
    const message = Object.assign([text], {
      statusCode: response.status,
      headers: Object.fromEntries(response.headers),
    });
    return { message } as unknown as HttpClientResponse;
  }
}
