// Answers `questline doctor`.
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { LRUCache } from "lru-cache";
import type { ProbotOctokit } from "probot";
import { type Checkup, CHECKUP_PATH, CheckupRequest } from "../core/checkup.ts";
import { PROTOCOL } from "../core/messages.ts";
import { unless } from "./github/errors.ts";
import type { Installations } from "./installations.ts";
import { WEBHOOK_PATH } from "./webhooks.ts";

type Facts = NonNullable<Checkup["installation"]>;

export function checkupRoutes(app: { id: number; octokit: ProbotOctokit }, url: string, all: Installations): Hono {
  const { apps } = app.octokit.rest;
  const read = async (installation_id: number): Promise<Facts> => {
    const [{ data }, hook, deliveries] = await Promise.all([
      apps.getInstallation({ installation_id }),
      unless([404], apps.getWebhookConfigForApp()),
      unless([404], apps.listWebhookDeliveries({ per_page: 1 })),
    ]);
    return {
      permissions: data.permissions,
      events: data.events,
      isWebhookHere: hook?.data.url === url + WEBHOOK_PATH,
      lastDelivery: deliveries?.data[0]?.status_code ?? null,
    };
  };
  // Anyone knows a public repository's commits, and must not be able to spend the App's quota. Failures are kept too.
  const recent = new LRUCache<number, Promise<Facts>>({ max: 1_000, ttl: 10_000, memoMethod: read });

  return new Hono().post(CHECKUP_PATH, bodyLimit({ maxSize: 8192 }), async (c) => {
    const asked = CheckupRequest.safeParse(await c.req.json<unknown>().catch(() => undefined)).data;
    if (!asked) return c.json({ message: "This is for `questline doctor`." }, 422);
    const { rules, remote } = all.known(asked.repositoryId)?.repository ?? {};
    const isReader = rules && remote && asked.commits.includes(rules.commit);
    const installation = isReader ? await recent.memo(remote.installation.id) : null;
    return c.json({ url, protocol: PROTOCOL, appId: app.id, installation } satisfies Checkup);
  });
}
