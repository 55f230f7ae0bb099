// The worker's calls over HTTP.
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { createMiddleware } from "hono/factory";
import type { Logger } from "probot";
import type * as z from "zod";
import { LIMITS } from "../core/limits.ts";
import { Checkpoint, Claim, Finish, Progress, readMessage, Refusal, ToolCall } from "../core/messages.ts";
import type { boardRoutes } from "./board/routes.ts";
import type { CallsUnderWay } from "./calls-under-way.ts";
import { loggable } from "./github/errors.ts";
import type { Keys, Ticket } from "./keys.ts";
import type { Oidc } from "./oidc.ts";
import type { WorkerCalls } from "./worker-calls.ts";

const STATUS = { stale: 409, denied: 401, invalid: 422 } as const;
const QUEUED = { queued: true, message: "The hub is waiting for GitHub's rate limits. Ask again." };

interface Parts {
  log: Logger;
  oidc: Oidc;
  keys: Keys;
  calls: WorkerCalls;
  underWay: CallsUnderWay;
  signal: AbortSignal;
  /** All else that the hub serves. */
  pages: (Hono | ReturnType<typeof boardRoutes>)[];
}

type WithTicket = { Variables: { ticket: Ticket } };

export function routes({ log, oidc, keys, calls, underWay, signal, pages }: Parts): Hono {
  const app = new Hono();
  for (const part of pages) app.route("/", part as Hono);
  app.get("/", (c) => c.text("Questline's hub is running.\n"));

  const small = limit(LIMITS.messageBytes);
  const large = limit(LIMITS.checkpointBytes);
  // Before the body is read, so that only a worker can make the hub hold a large one.
  const ticketed = createMiddleware<WithTicket>(async (c, next) => {
    c.set("ticket", await keys.check(bearer(c)));
    await next();
  });
  const once = async (c: Context, caller: object, work: () => Promise<object>): Promise<Response> => {
    const answer = await underWay.answer([c.req.path, JSON.stringify(caller), await c.req.text()], work);
    return answer ? c.json(answer) : c.json(QUEUED, 429, { "retry-after": "1" });
  };
  app.post("/worker/claim", limit(4096), async (c) => {
    const claims = await oidc.verify(bearer(c));
    return await once(c, claims, async () => calls.claim(claims, await read(c, Claim)));
  });
  app.post("/worker/tool", ticketed, small, (c) =>
    once(c, c.var.ticket, async () => calls.tool(c.var.ticket, await read(c, ToolCall))),
  );
  app.post("/worker/finish", ticketed, large, (c) =>
    once(c, c.var.ticket, async () => ({ assignment: await calls.finish(c.var.ticket, await read(c, Finish)) })),
  );
  app.post("/worker/progress", ticketed, small, (c) =>
    once(c, c.var.ticket, async () => calls.progress(c.var.ticket, await read(c, Progress))),
  );
  app.post("/worker/checkpoint", ticketed, large, (c) =>
    once(c, c.var.ticket, async () => {
      await calls.checkpoint(c.var.ticket, await read(c, Checkpoint));
      return {};
    }),
  );

  app.onError((error, c) => {
    if (error instanceof Refusal) return c.json({ refusal: error.kind, message: error.message }, STATUS[error.kind]);
    if ("getResponse" in error) return error.getResponse();
    if (!signal.aborted) log.warn({ ...loggable(error), path: c.req.path }, "Could not answer a request");
    return c.json({ message: "The hub could not do that just now. Try again." }, 503);
  });
  return app;
}

function limit(maxSize: number): ReturnType<typeof bodyLimit> {
  const size = maxSize < 2 ** 20 ? `${maxSize / 1024} KiB` : `${maxSize / 2 ** 20} MiB`;
  const message = `The message is larger than ${size}. Send less.`;
  return bodyLimit({ maxSize, onError: (c) => c.json({ refusal: "invalid", message }, 413) });
}

function bearer(c: Context): string {
  return c.req.header("authorization")?.replace(/^bearer +/i, "") ?? "";
}

async function read<Message>(c: Context, schema: z.ZodType<Message>): Promise<Message> {
  return readMessage(await c.req.text(), schema);
}
