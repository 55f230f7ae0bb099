import { randomUUID } from "node:crypto";
import type { Hono } from "hono";
import { LRUCache } from "lru-cache";
import type { Artifact, Job } from "../model/records.ts";
import type { World } from "../model/world.ts";

const PATH = "/_services/logs";
const LIFE_MS = 60_000;

/** The short-lived addresses, needing no token, to which the API sends whoever downloads a job's log or an artifact. */
export class LogLinks {
  readonly #world: World;
  readonly #links = new LRUCache<string, { target: Job | Artifact; expiresAt: number }>({ max: 1000 });

  constructor(world: World) {
    this.#world = world;
  }

  linkTo(target: Job | Artifact): string {
    const key = randomUUID();
    this.#links.set(key, { target, expiresAt: this.#world.now() + LIFE_MS });
    return `${this.#world.url}${PATH}/${key}`;
  }

  mount(app: Hono): void {
    app.get(`${PATH}/:key`, (context) => {
      const link = this.#links.get(context.req.param("key"));
      if (!link || link.expiresAt <= this.#world.now()) return context.text("This link has expired.", 403);
      const { target } = link;
      if ("zip" in target) return context.body(new Uint8Array(target.zip), 200, { "content-type": "application/zip" });
      const lines = target.log.map(({ at, text }) => `${new Date(at).toISOString().replace("Z", "0000Z")} ${text}\n`);
      // GitHub's logs begin with a byte order mark.
      return context.text(`\uFEFF${lines.join("")}`);
    });
  }
}
