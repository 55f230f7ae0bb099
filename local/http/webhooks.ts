import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { payloadJson } from "../json/payloads.ts";
import { allows } from "../model/access.ts";
import type { GitHubEvent } from "../model/events.ts";
import type { Integration } from "../model/records.ts";
import type { World } from "../model/world.ts";
import type { Delivery, Exchange } from "./exchange.ts";

export type DeliveryFilter = (delivery: Delivery) => "deliver" | "drop" | "twice" | "hold";
export type ReleaseOrder = "sent" | "reverse" | ((held: Delivery[]) => Delivery[]);
export type Send = (request: Request) => Response | Promise<Response>;

const TIMEOUT_MS = 10_000;
const MAX_BYTES = 25 << 20;
const KEPT = 1000;

const PERMISSIONS: Record<string, string> = {
  status: "statuses",
  merge_group: "merge_queues",
  check_run: "checks",
  check_suite: "checks",
};

/** Buttons and re-runs reach only the check's own App, which needs no subscription for them. */
function hears(app: Integration, event: GitHubEvent): boolean {
  const owner = "checkRun" in event ? event.checkRun.integration : "suite" in event && event.suite.integration;
  if (owner && "action" in event && event.action.includes("requested")) return owner.id === app.id;
  return app.events.includes(event.name) && allows(app.permissions, PERMISSIONS[event.name] ?? "metadata", "read");
}

/** Signs and posts the App's webhooks: once each, in no promised order. */
export class Webhooks {
  readonly secret = randomBytes(20).toString("hex");
  readonly inFlight = new PQueue();
  target: { url: string; send: Send } | undefined;
  filter: DeliveryFilter | undefined;
  readonly #world: World;
  readonly #observe: ((exchange: Exchange) => void) | undefined;
  readonly #kept = new LRUCache<string, Delivery>({ max: KEPT });
  readonly #held: Delivery[] = [];
  readonly #closing = new AbortController();

  constructor(world: World, observe?: (exchange: Exchange) => void) {
    this.#world = world;
    this.#observe = observe;
    world.on("event", (event) => this.#announce(event));
  }

  /** The newest deliveries, oldest first, whether or not they arrived. */
  deliveries(): Delivery[] {
    return [...this.#kept.values()].reverse();
  }

  redeliver(id: string): Promise<void> {
    const delivery = this.#kept.peek(id);
    if (!delivery) throw new Error(`There is no delivery ${id}.`);
    return this.#deliver(delivery);
  }

  /** Sends held deliveries one after another, so that they arrive in the order asked for. */
  releaseHeld(order: ReleaseOrder = "sent"): Promise<void> {
    const held = this.#held.splice(0);
    if (order === "reverse") held.reverse();
    return this.#deliver(...(typeof order === "function" ? order(held) : held));
  }

  close(): void {
    this.#closing.abort();
  }

  #announce(event: GitHubEvent): void {
    if (!event.repo.isInstalled || !hears(this.#world.app, event)) return;
    const delivery: Delivery = {
      kind: "webhook",
      id: randomUUID(),
      event: event.name,
      action: "action" in event ? event.action : undefined,
      payload: JSON.parse(JSON.stringify(payloadJson(this.#world, event))),
    };
    this.#kept.set(delivery.id, delivery);
    this.#observe?.(delivery);
    const fate = this.filter?.(delivery) ?? "deliver";
    if (fate === "hold") this.#held.push(delivery);
    if (fate === "deliver" || fate === "twice") void this.#deliver(delivery);
    if (fate === "twice") void this.#deliver(delivery);
  }

  #deliver(...deliveries: Delivery[]): Promise<void> {
    return this.inFlight.add(async () => {
      // GitHub does not retry, so a delivery that fails is simply lost.
      for (const delivery of deliveries) delivery.status = await this.#post(delivery).catch(() => 0);
    });
  }

  async #post({ id, event, payload }: Delivery): Promise<number> {
    const body = JSON.stringify(payload);
    if (!this.target || this.#closing.signal.aborted || Buffer.byteLength(body) > MAX_BYTES) return 0;
    const headers = {
      "content-type": "application/json",
      "user-agent": "GitHub-Hookshot/local",
      "x-github-event": event,
      "x-github-delivery": id,
      "x-hub-signature-256": `sha256=${createHmac("sha256", this.secret).update(body).digest("hex")}`,
    };
    const signal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(TIMEOUT_MS)]);
    const request = new Request(this.target.url, { method: "POST", headers, body, signal, redirect: "manual" });
    const response = await this.target.send(request);
    await response.arrayBuffer();
    return response.status;
  }
}
