// The hub's HTTP surface: GitHub's webhooks and the worker's calls.
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { createMiddleware } from "hono/factory";
import type { Probot } from "probot";
import type * as z from "zod";
import { LIMITS } from "../core/limits.ts";
import { Checkpoint, Claim, Finish, Progress, Refusal, ToolCall } from "../core/messages.ts";
import { explain } from "../core/schema.ts";
import { loggable } from "./github/errors.ts";
import type { Keys, Ticket } from "./keys.ts";
import type { Oidc } from "./oidc.ts";
import type { WorkerCalls } from "./worker-calls.ts";

export const WEBHOOK_PATH = "/api/github/webhooks";
/** GitHub sends nothing larger. */
const WEBHOOK_BYTES = 25 * 2 ** 20;
const STATUS = { stale: 409, denied: 401, invalid: 422 } as const;

interface Parts {
  probot: Probot;
  oidc: Oidc;
  keys: Keys;
  calls: WorkerCalls;
  signal: AbortSignal;
}

type WithTicket = { Variables: { ticket: Ticket } };

export function routes({ probot, oidc, keys, calls, signal }: Parts): Hono {
  const app = new Hono();
  app.get("/", (c) => c.text("Questline's hub is running.\n"));

  app.post(WEBHOOK_PATH, bodyLimit({ maxSize: WEBHOOK_BYTES }), async (c) => {
    const delivery = {
      id: c.req.header("x-github-delivery") ?? "",
      name: c.req.header("x-github-event") ?? "",
      signature: c.req.header("x-hub-signature-256") ?? "",
      payload: await c.req.text(),
    };
    if (
      !delivery.payload ||
      !delivery.signature ||
      !(await probot.webhooks.verify(delivery.payload, delivery.signature))
    ) {
      probot.log.warn("Refused a webhook whose signature does not match. If GitHub sent it, check WEBHOOK_SECRET.");
      return c.text("The signature does not match this hub's webhook secret.\n", 401);
    }
    await probot.receive({ ...delivery, payload: JSON.parse(delivery.payload) } as Parameters<Probot["receive"]>[0]);
    return c.text("ok\n");
  });

  const small = limit(LIMITS.messageBytes);
  // Before the body is read, so that only a worker can make the hub hold a large one.
  const ticketed = createMiddleware<WithTicket>(async (c, next) => {
    c.set("ticket", await keys.check(bearer(c)));
    await next();
  });
  app.post("/worker/claim", limit(4096), async (c) =>
    c.json(await calls.claim(await oidc.verify(bearer(c)), await read(c, Claim))),
  );
  app.post("/worker/tool", ticketed, small, async (c) =>
    c.json(await calls.tool(c.var.ticket, await read(c, ToolCall))),
  );
  app.post("/worker/finish", ticketed, small, async (c) =>
    c.json({ assignment: await calls.finish(c.var.ticket, await read(c, Finish)) }),
  );
  app.post("/worker/progress", ticketed, small, async (c) => {
    await calls.progress(c.var.ticket, await read(c, Progress));
    return c.json({});
  });
  app.post("/worker/checkpoint", ticketed, limit(LIMITS.checkpointBytes), async (c) => {
    await calls.checkpoint(c.var.ticket, await read(c, Checkpoint));
    return c.json({});
  });

  app.onError((error, c) => {
    if (error instanceof Refusal) return c.json({ refusal: error.kind, message: error.message }, STATUS[error.kind]);
    if ("getResponse" in error) return error.getResponse();
    if (!signal.aborted) probot.log.warn({ ...loggable(error), path: c.req.path }, "Could not answer a request");
    return c.json({ message: "The hub could not do that just now. Try again." }, 503);
  });
  return app;
}

function limit(maxSize: number): ReturnType<typeof bodyLimit> {
  const message = `The message is larger than ${Math.floor(maxSize / 1024)} KiB. Send less.`;
  return bodyLimit({ maxSize, onError: (c) => c.json({ refusal: "invalid", message }, 413) });
}

function bearer(c: Context): string {
  return c.req.header("authorization")?.replace(/^bearer +/i, "") ?? "";
}

async function read<Message>(c: Context, schema: z.ZodType<Message>): Promise<Message> {
  const body = await c.req.json<unknown>().catch((error: unknown) => {
    throw error instanceof SyntaxError ? new Refusal("invalid", "The body is not JSON.") : error;
  });
  const parsed = schema.safeParse(body);
  if (!parsed.success) throw new Refusal("invalid", explain(parsed.error).join("\n"));
  return parsed.data;
}
