// The real hubs behind one address: started, killed and overlapped, and sent webhooks and workers' calls.
import { createHmac } from "node:crypto";
import { pino } from "pino";
import { type Hub, prepareHub } from "../../../app/hub.ts";
import type { Delivery } from "../../../local/index.ts";
import { MINUTE, SECOND, sleep } from "./machine.ts";
import type { Quota } from "./rate-limits.ts";
import type { Stage } from "./stage.ts";

export const HUB = "https://hub.test";

export interface LiveHub {
  name: string;
  isAlive: boolean;
  toldToWait: Partial<Record<Quota | "write", number>>;
  /** Calls that it has not answered. They are cut off when it dies. */
  calls: Set<() => void>;
  hub?: Hub;
}

export class Hubs {
  readonly live: LiveHub[] = [];
  readonly warnings: string[] = [];
  /** When two last ran at once, or will stop doing so. */
  overlappedUntil = 0;
  readonly #stage: Stage;
  started = 0;
  readonly #deliveries = { sent: 0, newest: 0, onTheirWay: 0 };

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** Whether a fault is still having its effect. */
  get isDisturbed(): boolean {
    return this.live.length !== 1 || this.#deliveries.onTheirWay > 0 || this.#stage.network.limits.isHolding;
  }

  get isBusy(): boolean {
    return this.live.some(({ hub }) => hub?.isBusy());
  }

  async start(): Promise<LiveHub> {
    const stage = this.#stage;
    const { id: appId, privateKey, webhookSecret } = stage.github.app;
    const live: LiveHub = { name: `hub ${++this.started}`, isAlive: true, toldToWait: {}, calls: new Set() };
    const write = (line: string): void => {
      const { msg, error = "" } = JSON.parse(line) as { msg: string; error?: string };
      if (!live.isAlive) return;
      this.warnings.push(`${msg} ${error}`);
      stage.say(`${live.name} warns: ${msg} ${error.slice(0, 200)}`);
      if (/^(Type|Range|Reference)Error/.test(error)) stage.violate(`The hub has a bug: ${line}`);
    };
    const open = await prepareHub({
      appId,
      privateKey,
      webhookSecret,
      apiUrl: stage.github.apiUrl,
      log: pino({ level: "warn", base: null }, { write }),
      fetch: (url, init = {}) => stage.network.carry(live, url as string, init),
    });
    stage.say(`${live.name} starts`);
    this.live.push(live);
    live.hub = open(HUB);
    return live;
  }

  stop(live: LiveHub): void {
    if (!live.isAlive) return;
    this.#stage.say(`${live.name} is killed`);
    live.isAlive = false;
    live.hub?.stop();
    this.live.splice(this.live.indexOf(live), 1);
    for (const cutOff of live.calls) cutOff();
  }

  /** The last one is started again after a while. */
  kill(live: LiveHub): void {
    this.stop(live);
    if (this.live.length === 0) void sleep(this.#stage.dice.between(100, 40 * SECOND)).then(() => this.start());
  }

  /** As in a rolling deployment: a second one starts, and one of the two goes after a while. */
  overlap(): void {
    const { dice } = this.#stage;
    if (Date.now() < this.overlappedUntil) return;
    const span = dice.between(10 * SECOND, 3 * MINUTE);
    this.overlappedUntil = Date.now() + span + 1;
    void this.start().then(async () => {
      await sleep(span);
      while (this.live.length > 1) this.stop(dice.pick(this.live));
    });
  }

  deliver({ id, event, action = "", payload }: Delivery): void {
    const stage = this.#stage;
    const { dice } = stage;
    const deliveries = this.#deliveries;
    const serial = ++deliveries.sent;
    const post = async (): Promise<void> => {
      deliveries.onTheirWay++;
      await sleep(stage.strikes("webhook delayed") ? dice.between(SECOND, 90 * SECOND) : dice.between(100, 600));
      deliveries.onTheirWay--;
      if (serial < deliveries.newest) stage.count("webhook overtaken");
      deliveries.newest = Math.max(serial, deliveries.newest);
      const live = dice.pick(this.live) as LiveHub | undefined;
      if (event !== "push" && event !== "check_run") stage.say(`${live?.name ?? "nobody"} hears ${event} ${action}`);
      const text = JSON.stringify(payload);
      const signature = `sha256=${createHmac("sha256", stage.github.app.webhookSecret).update(text).digest("hex")}`;
      await live?.hub?.receive({ id, name: event, payload: text, signature });
    };
    if (stage.strikes("webhook dropped")) return;
    void post();
    if (stage.strikes("webhook repeated")) void post();
  }

  /** Rejects as a connection does. */
  async ask(url: string, body: string, headers: Record<string, string>): Promise<Response> {
    const live = this.#stage.dice.pick(this.live) as LiveHub | undefined;
    if (!live?.hub) throw new Error("connect ECONNREFUSED");
    const sized = { ...headers, "content-length": String(Buffer.byteLength(body)) };
    const cut = Promise.withResolvers<never>();
    const cutOff = (): void => cut.reject(new Error("socket hang up"));
    live.calls.add(cutOff);
    try {
      return await Promise.race([
        cut.promise,
        live.hub.fetch(new Request(url, { method: "POST", body, headers: sized })),
      ]);
    } finally {
      live.calls.delete(cutOff);
    }
  }
}
