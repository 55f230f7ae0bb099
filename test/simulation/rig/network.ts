// What lies between a hub and GitHub, and all that can go wrong there.
import { addAbortListener } from "node:events";
import type { LiveHub } from "./hubs.ts";
import { MINUTE, never, SECOND, sleep } from "./machine.ts";
import { type Quota, RateLimits } from "./rate-limits.ts";
import type { Stage } from "./stage.ts";

/** How far a replica can be behind, and how late a write that timed out can still land. */
const LAG = 3 * SECOND;

interface Answer {
  status: number;
  headers: Record<string, string>;
  text: string;
}

export interface Call {
  method: string;
  path: string;
  body: string;
  isWrite: boolean;
  /** An edit of the status comment, or any check run but the gate. */
  isCosmetic: boolean;
  /** Only an installation's calls have one. */
  quota: Quota | undefined;
}

const json = (status: number, body: object, headers = {}): Answer => ({
  status,
  headers: { "content-type": "application/json; charset=utf-8", ...headers },
  text: JSON.stringify(body),
});

export class Network {
  readonly limits = new RateLimits();
  /** Calls that GitHub counted against a quota, and those that it refused for a limit. */
  readonly counts = { counted: 0, refused: 0, cosmetic: 0 };
  lastWriteAt = 0;
  /** The time that a call takes on its way out. */
  delay: (call: Call) => number = () => this.#stage.dice.between(10, 80);
  readonly #stage: Stage;
  #next = Promise.withResolvers<Call>();
  readonly #replica = new Map<string, { at: number; answer: Answer }>();

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** Resolves as the hub sends it. */
  async nextWrite(isWanted: (call: Call) => boolean = () => true): Promise<void> {
    while (!isWanted(await this.#next.promise));
  }

  async carry(hub: LiveHub, url: string, init: RequestInit): Promise<Response> {
    const { method = "GET", signal } = init;
    const body = (init.body as string | undefined) ?? "";
    const path = decodeURIComponent(url.slice(url.indexOf("/", 8)));
    const isGraphql = path === "/graphql";
    const isApps = /^\/(app\b|_services)|\/installation$/.test(path);
    const isWrite = isGraphql ? body.startsWith('{"query":"mutation') : method !== "GET";
    const isCosmetic =
      isWrite && /\/(check-runs(\/\d+)?|issues\/comments\/\d+)$/.test(path) && !/"external_id":"\w+ gate /.test(body);
    const quota = isApps ? undefined : isGraphql ? "graphql" : "core";
    const call: Call = { method, path, body, isWrite, isCosmetic, quota };

    const aborted = Promise.withResolvers<never>();
    using _ = signal ? addAbortListener(signal, () => aborted.reject(signal.reason)) : undefined;
    const { status, headers, text } = await Promise.race([this.#travel(hub, call, url, init), aborted.promise]);
    // All that the hub's clients read of one. A real one's stream costs more than the call.
    const content = { text: async () => text, json: async (): Promise<unknown> => JSON.parse(text) };
    return { status, url, headers: new Map(Object.entries(headers)), ...content } as unknown as Response;
  }

  async #travel(hub: LiveHub, call: Call, url: string, init: RequestInit): Promise<Answer> {
    const stage = this.#stage;
    const { dice, hubs } = stage;
    if (hub.isAlive && stage.strikes("hub killed before a call")) hubs.kill(hub);
    if (!hub.isAlive) return never();
    if (stage.strikes("second hub started")) hubs.overlap();
    if (call.quota && Date.now() < (hub.toldToWait[call.isWrite ? "write" : call.quota] ?? 0)) {
      stage.violate(`Rate limits: ${hub.name} sent ${call.method} ${call.path} when it had been told to wait.`);
    }
    if (call.isWrite) {
      this.#next.resolve(call);
      this.#next = Promise.withResolvers();
    }
    await sleep(this.delay(call));

    const say = (what: string): void => {
      const about = call.path === "/graphql" ? (/"number":\d+|m0: \w+/.exec(call.body)?.[0] ?? "") : "";
      stage.say(`${hub.name} ${call.method} ${call.path.slice(0, 110)} ${about} ${what}`);
    };
    const serve = (): Promise<Answer> => this.#serve(call, url, init);
    const broken = json(dice.pick([500, 502, 504]), { message: "Server Error" });
    let answer = broken;
    const refusal = call.quota && this.#limit(call, call.quota);
    if (refusal) {
      answer = json(refusal.status, refusal.body, refusal.headers);
      say("is past a rate limit");
    } else if (stage.strikes("call failed before its effect")) {
      say("fails");
    } else if (stage.strikes("call failed after its effect")) {
      say(`${(await serve()).status}, but fails`);
    } else if (call.isWrite && stage.strikes("write took effect after it failed")) {
      say("fails, but is still under way");
      void sleep(dice.between(0, LAG)).then(async () => say(`${(await serve()).status}, late`));
    } else if (init.signal && stage.strikes("call never answered")) {
      say(`${dice.chance(0.5) ? (await serve()).status : "is lost"}, and is never answered`);
      return never();
    } else {
      const key = `${url} ${call.body}`;
      const old = this.#replica.get(key);
      answer = await serve();
      const isBehind = old && Date.now() - old.at < LAG && answer.status !== 304 && old.answer.text !== answer.text;
      if (isBehind && stage.strikes("stale read")) answer = old.answer;
      else if (stage.odds["stale read"] && !call.isWrite && [200, 404].includes(answer.status))
        this.#replica.set(key, { at: Date.now(), answer });
      say(`${answer.status}${answer === old?.answer ? ", stale" : ""}`);
    }

    if (hub.isAlive && stage.strikes("hub killed after a call")) hubs.kill(hub);
    await sleep(dice.between(10, 80));
    if (refusal && call.quota) hub.toldToWait[call.isWrite ? "write" : call.quota] = refusal.until;
    return hub.isAlive ? answer : never();
  }

  #limit({ isWrite }: Call, quota: Quota): ReturnType<RateLimits["admit"]> {
    const stage = this.#stage;
    if (stage.strikes("tokens expired")) stage.github.faults.expireInstallationTokens();
    if (stage.strikes("primary rate limit")) this.limits.exhaust(quota, stage.dice.between(20 * SECOND, 12 * MINUTE));
    if (stage.strikes("secondary rate limit")) this.limits.block(stage.dice.between(5 * SECOND, MINUTE));
    const refusal = this.limits.admit(quota, isWrite);
    this.counts[refusal ? "refused" : "counted"]++;
    return refusal;
  }

  async #serve(
    { quota, isWrite, isCosmetic, path }: Call,
    url: string,
    { method, headers, body }: RequestInit,
  ): Promise<Answer> {
    const response = await this.#stage.github.fetch(url, { method, headers, body });
    const { status } = response;
    if (isWrite && quota) this.lastWriteAt = Date.now();
    if (isCosmetic) this.counts.cosmetic++;
    if (status === 409 && path.includes("/contents/quests/")) this.#stage.count("save lost to another");
    if (status === 304 && quota) {
      this.limits.refund(quota);
      this.counts.counted--;
    }
    const all = { ...Object.fromEntries(response.headers), ...(quota && this.limits.headers(quota)) };
    return { status, headers: all, text: await response.text() };
  }
}
