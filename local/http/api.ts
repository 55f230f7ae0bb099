import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context, Hono } from "hono";
import { isMutation } from "../graphql/routes.ts";
import { Refusal } from "../model/refusal.ts";
import type { World } from "../model/world.ts";
import { authenticate, kindOf, tokenOf } from "./authenticate.ts";
import { Call, type Handler, Reply, type Routes } from "./call.ts";
import type { ApiRequest, Exchange } from "./exchange.ts";
import { RequestFaults } from "./request-faults.ts";

// Room for the largest blob, 100 MB, in base64.
const MAX_BODY_BYTES = 150 << 20;
const UNPARSED = Symbol("unparsed");

async function payloadOf(request: Request): Promise<unknown> {
  const text = await request.text();
  try {
    return text === "" ? undefined : JSON.parse(text);
  } catch {
    return UNPARSED;
  }
}

function refusalReply(error: unknown): Reply {
  const { status, message, errors, metadata } =
    error instanceof Refusal ? error : new Refusal(500, `The GitHub stand-in failed: ${String(error)}`);
  return new Reply(status, {
    message,
    errors,
    metadata,
    documentation_url: "https://docs.github.com/rest",
    status: String(status),
  });
}

function notModelled({ request, url }: Call): never {
  throw new Refusal(404, `Not Found. This GitHub stand-in does not model ${request.method} ${url.pathname}.`);
}

/** What every REST and GraphQL call goes through: counting, latency, faults, authentication and ETags. */
export class Api {
  readonly faults = new RequestFaults();
  readonly counts = { requests: 0, writes: 0 };
  readonly #world: World;
  readonly #options: { latencyMs?: number; observe?: (exchange: Exchange) => void };

  constructor(world: World, options: { latencyMs?: number; observe?: (exchange: Exchange) => void }) {
    this.#world = world;
    this.#options = options;
  }

  /** Adds the routes, and after them the answer to everything else. */
  mount(app: Hono, routes: Routes): void {
    for (const [route, handler] of Object.entries(routes)) {
      const [method = "", path = ""] = route.replace("REPO", "/repos/:owner/:repo").split(" ");
      app.on(method, path, (context) => this.#serve(context, handler));
    }
    app.all("*", (context) => this.#serve(context, notModelled));
  }

  async #serve(context: Context, handler: Handler): Promise<Response> {
    const { latencyMs, observe } = this.#options;
    const { raw } = context.req;
    if (Number(raw.headers.get("content-length")) > MAX_BODY_BYTES) {
      return Response.json({ message: "The request is larger than 150 MB." }, { status: 413 });
    }
    const { pathname: path, searchParams } = new URL(raw.url);
    const token = tokenOf(raw);
    const payload = await payloadOf(raw);
    const request: ApiRequest = {
      kind: path === "/graphql" ? "graphql" : "rest",
      method: raw.method,
      path,
      query: Object.fromEntries(searchParams),
      caller: kindOf(this.#world, token),
      requestBody: payload === UNPARSED ? undefined : payload,
    };
    const isRead = raw.method === "GET" || raw.method === "HEAD";
    const isWrite = request.kind === "graphql" ? isMutation(payload) : !isRead;
    const handle = (): Promise<Reply> => this.#handle(context, handler, token, payload).catch(refusalReply);

    let reply: Reply;
    if (request.caller === "user" || request.caller === "anonymous") reply = await handle();
    else {
      this.counts.requests++;
      if (isWrite) this.counts.writes++;
      if (latencyMs) await sleep(latencyMs);
      reply = await this.faults.around(request, handle);
    }

    const isJson = reply.body !== undefined && !Buffer.isBuffer(reply.body);
    let body = isJson ? JSON.stringify(reply.body) : (reply.body as Buffer<ArrayBuffer> | undefined);
    let { status } = reply;
    const headers = new Headers({ date: new Date(this.#world.now()).toUTCString(), ...reply.headers });
    if (isJson) headers.set("content-type", "application/json; charset=utf-8");
    if (isRead && status === 200) {
      // As on GitHub, an ETag is good for one token only.
      const tag = `"${hash("sha256", `${token} ${hash("sha256", body ?? "")}`)}"`;
      headers.set("etag", `W/${tag}`);
      if (raw.headers.get("if-none-match")?.includes(tag)) [status, body] = [304, undefined];
    }
    observe?.({ ...request, isWrite, status, responseBody: typeof body === "string" ? JSON.parse(body) : undefined });
    return new Response(body, { status, headers });
  }

  async #handle(context: Context, handler: Handler, token: string | undefined, payload: unknown): Promise<Reply> {
    const caller = await authenticate(this.#world, token);
    if (payload === UNPARSED) throw new Refusal(400, "Problems parsing JSON");
    const result = await handler(new Call(this.#world, caller, context.req.raw, context.req.param(), payload));
    return result instanceof Reply ? result : new Reply(200, result);
  }
}
