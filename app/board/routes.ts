// The board over HTTP, for the hub and for `questline board --web` alike.
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import { secureHeaders } from "hono/secure-headers";
import type * as z from "zod";
import { isQuest, type QuestLedger } from "../../core/ledger.ts";
import { explain } from "../../core/schema.ts";
import { Press, sendCommand } from "./commands.ts";
import { CALL_HEADER, type Door } from "./door.ts";
import type { Session } from "./model.ts";
import { NewAgent, proposeAgent } from "./new-agent.ts";
import { boardView, DEFAULT_SINCE, firstDay, type Survey, survey, usageView } from "./overview.ts";
import { PAGE_PATHS, pages } from "./pages.ts";
import { type Hearing, questView } from "./quest.ts";
import { Shelf } from "./shelf.ts";
import { meta, teamView } from "./team.ts";
import { Trouble, troubleOf } from "./trouble.ts";
import type { Place, Viewer } from "./viewer.ts";

const BODY_BYTES = 256 * 1024;
const [SELF, NONE] = [["'self'"], ["'none'"]];
const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: SELF,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
  referrerPolicy: "same-origin",
  xFrameOptions: "DENY",
  // That is for whoever owns the domain to decide.
  strictTransportSecurity: false,
});

interface Parts {
  door: Door;
  shelf?: Shelf;
  heard?: Hearing;
  onFault: (error: Error) => void;
}

type WithViewer = { Variables: { viewer: Viewer } };

export function boardRoutes({ door, shelf = new Shelf(), heard, onFault }: Parts): Hono<WithViewer> {
  const app = new Hono<WithViewer>();
  for (const path of [...PAGE_PATHS, "/assets/*", "/meta", "/api/*", "/auth/*"]) {
    app.use(path, HEADERS, compress(), etag(), async (context, next) => {
      context.header("cache-control", "no-store");
      await next();
    });
  }
  app.route("/", pages(door.url));
  if (door.routes) app.route("/", door.routes);
  app.get("/meta", (c) => c.json(meta()));

  const tooLarge = (c: Context): never => {
    // The rest of the body is never read.
    c.header("connection", "close");
    throw new Trouble(413, `That is more than ${BODY_BYTES / 1024} KiB. Send less.`);
  };
  app.post("/api/*", async ({ req }, next) => {
    if (req.header("origin") !== new URL(door.url).origin || !req.header(CALL_HEADER))
      throw new Trouble(403, `Only the board's own pages can do that. Open it at ${door.url}.`);
    await next();
  });
  app.get("/api/session", async (c) => c.json(await sessionOf(door, c)));
  app.post("/api/sign-out", async (c) => c.json((await door.signOut?.(c)) ?? {}));
  // Everything below is for those who are signed in.
  app.use("/api/*", async (c, next) => {
    const viewer = await door.viewerOf(c);
    if (!viewer) throw new Trouble(401, "Sign in first.");
    c.set("viewer", viewer);
    await next();
  });
  app.post("/api/*", bodyLimit({ maxSize: BODY_BYTES, onError: tooLarge }));

  const surveyFor = async (c: Context<WithViewer>): Promise<Survey> =>
    await survey(shelf, await c.var.viewer.places(c.req.query("repository") || undefined));
  app.get("/api/board", async (c) =>
    c.json(boardView(await surveyFor(c), c.req.query("finished") === "all" ? Infinity : undefined, heard)),
  );
  app.get("/api/usage", async (c) => {
    const since = firstDay(c.req.query("since") ?? DEFAULT_SINCE, Date.now());
    return c.json(usageView(await surveyFor(c), since));
  });

  const placeOf = async ({ req, var: { viewer } }: Context<WithViewer>): Promise<Place> => {
    const place = await viewer.place(`${req.param("owner")}/${req.param("repo")}`);
    if (req.method !== "POST" || place.canWrite) return place;
    throw new Trouble(403, `That takes write access to ${place.name}. Ask a maintainer.`);
  };
  const ledgerOf = async ({ req }: Context, place: Place): Promise<QuestLedger> => {
    const ledger = (await shelf.one(place, Number(req.param("number")))) ?? null;
    if (isQuest(ledger)) return ledger;
    throw new Trouble(404, `${place.name} has no such quest. Label an issue to start one.`);
  };
  const REPOSITORY = "/api/repositories/:owner/:repo";
  app.get(`${REPOSITORY}/quests/:number`, async (c) => {
    const place = await placeOf(c);
    const [ledger, rules] = await Promise.all([ledgerOf(c, place), c.var.viewer.rules(place)]);
    return c.json(questView(ledger, place, rules, heard?.(place.id, ledger.number)));
  });
  app.post(`${REPOSITORY}/quests/:number`, async (c) => {
    const place = await placeOf(c);
    return c.json(await sendCommand(place, await ledgerOf(c, place), await bodyOf(c, Press)));
  });
  app.get(`${REPOSITORY}/team`, async (c) => {
    const place = await placeOf(c);
    return c.json(teamView(place, ...(await Promise.all([c.var.viewer.rules(place), shelf.all(place)]))));
  });
  app.post(`${REPOSITORY}/team`, async (c) => {
    const place = await placeOf(c);
    return c.json(await proposeAgent(place, await c.var.viewer.rules(place), await bodyOf(c, NewAgent)));
  });

  app.onError((error, c) => {
    const trouble = troubleOf(error);
    if (trouble) return c.json({ message: trouble.message }, trouble.status);
    onFault(error);
    return c.json({ message: "The board could not do that. Its log says why." }, 500);
  });
  return app;
}

async function sessionOf(door: Door, context: Context): Promise<Session> {
  const viewer = await door.viewerOf(context);
  if (!viewer) return door.closed;
  try {
    const [{ data }, listed] = await Promise.all([viewer.octokit.rest.users.getAuthenticated(), viewer.repositories()]);
    const repositories = listed.map(({ name }) => name);
    return { state: "signed_in", login: data.login, canSignOut: door.signOut !== undefined, repositories };
  } catch (error) {
    if (door.routes && troubleOf(error)?.status === 401) return door.closed;
    throw error;
  }
}

async function bodyOf<Body>({ req }: Context, schema: z.ZodType<Body>): Promise<Body> {
  const parsed = schema.safeParse(await req.json<unknown>().catch(() => undefined));
  if (parsed.success) return parsed.data;
  throw new Trouble(422, `${explain(parsed.error).join(". ")}.`);
}
