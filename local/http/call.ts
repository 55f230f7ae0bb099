import type { z } from "zod";
import type { Place } from "../json/accounts.ts";
import { canRead, canWrite, forbidden, isActor, visible } from "../model/access.ts";
import type { Actor, Caller, Repository, Role } from "../model/records.ts";
import { found, Refusal } from "../model/refusal.ts";
import type { Act, World } from "../model/world.ts";

/** An answer other than a plain 200. A Buffer is sent as it is, anything else as JSON. */
export class Reply {
  readonly status: number;
  readonly body: unknown;
  readonly headers: Record<string, string>;

  constructor(status: number, body?: unknown, headers: Record<string, string> = {}) {
    this.status = status;
    this.body = body;
    this.headers = headers;
  }
}

export function raw(content: string | Buffer, type: string): Reply {
  return new Reply(200, Buffer.from(content), { "content-type": type });
}

export type Handler = (call: Call) => object | Promise<object>;

/** By "METHOD /path"; the first match wins. `REPO` stands for `/repos/:owner/:repo`. */
export type Routes = Record<string, Handler>;

/** One API request, with the checks that handlers share. */
export class Call {
  readonly world: World;
  readonly caller: Caller;
  readonly request: Request;
  readonly url: URL;
  readonly #params: Record<string, string>;
  readonly #payload: unknown;

  constructor(world: World, caller: Caller, request: Request, params: Record<string, string>, payload: unknown) {
    this.world = world;
    this.caller = caller;
    this.request = request;
    this.url = new URL(request.url);
    this.#params = params;
    this.#payload = payload;
  }

  param(name: string): string {
    return this.#params[name] ?? "";
  }

  number(name: string): number {
    return Number(this.param(name));
  }

  query(name: string): string | undefined {
    return this.url.searchParams.get(name) || undefined;
  }

  /** Whether the query leaves `name` open or asks for `value`. */
  wants(name: string, ...values: (string | number | null)[]): boolean {
    const wanted = this.query(name);
    return wanted === undefined || values.some((value) => String(value) === wanted);
  }

  /** The `since` parameter as a time. */
  get since(): number {
    const since = Date.parse(this.query("since") ?? "1970");
    if (Number.isNaN(since)) throw new Refusal(422, "The since parameter needs to be in ISO 8601 format.");
    return since;
  }

  accepts(mediaType: string): boolean {
    return new RegExp(`vnd\\.github(\\.v3)?\\.${mediaType}\\b`).test(this.request.headers.get("accept") ?? "");
  }

  get actor(): Actor {
    if (!isActor(this.caller)) throw forbidden(this.caller);
    return this.caller;
  }

  get repo(): Repository {
    if (this.caller.kind === "app") throw new Refusal(401, "Bad credentials");
    return found(visible(this.caller, this.world.repository(this.param("owner"), this.param("repo"))));
  }

  read(scope: string): Place {
    const { world, repo, caller } = this;
    if (!canRead(caller, repo, scope)) throw forbidden(caller);
    return { world, repo };
  }

  /** A token needs write permission on `scope`; a person needs `role`. */
  write(scope: string, role: Role = "write"): Act {
    const { world, repo, actor } = this;
    if (!canWrite(actor, repo, scope, role)) throw forbidden(actor);
    return { world, repo, actor };
  }

  body<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.#payload ?? {});
    if (result.success) return result.data;
    const reasons = result.error.issues.map(({ path, message }) => `For '${path.join("/")}', ${message}.`);
    throw new Refusal(422, `Invalid request.\n\n${reasons.slice(0, 10).join("\n")}`);
  }

  /** One page of `items`, with its Link header. */
  async page<T>(
    items: T[],
    render: (item: T) => unknown,
    wrap: (page: unknown[]) => unknown = (page) => page,
    defaultSize = 30,
  ): Promise<Reply> {
    const positive = (name: string): number => Math.max(0, Math.trunc(Number(this.query(name))));
    const size = Math.min(positive("per_page"), 100) || defaultSize;
    const page = positive("page") || 1;
    const last = Math.ceil(items.length / size);
    const pages = { ...(page > 1 && { prev: page - 1, first: 1 }), ...(page < last && { next: page + 1, last }) };
    const link = Object.entries(pages).map(([relation, number]) => {
      const query = new URLSearchParams(this.url.search);
      query.set("page", String(number));
      return `<${this.world.url}${this.url.pathname}?${query.toString()}>; rel="${relation}"`;
    });
    const rendered = await Promise.all(items.slice((page - 1) * size, page * size).map((item) => render(item)));
    return new Reply(200, wrap(rendered), link.length > 0 ? { link: link.join(", ") } : {});
  }

  /** A page in the `{total_count, KEY: [...]}` shape. */
  countedPage<T>(key: string, items: T[], render: (item: T) => unknown, more: object = {}): Promise<Reply> {
    return this.page(items, render, (page) => ({ total_count: items.length, ...more, [key]: page }));
  }
}
