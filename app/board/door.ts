// Who is at the board. The hub asks GitHub (sign-in.ts), and `questline board --web` has one viewer and a key.
import { hash, randomBytes } from "node:crypto";
import type { Context, Hono } from "hono";
import type { Session } from "./model.ts";
import type { Viewer } from "./viewer.ts";

/** The pages send it with every call. Another site cannot, since no other origin is allowed any. */
export const CALL_HEADER = "x-questline";

export interface Door {
  /** The board's address. */
  url: string;
  /** What someone who is not let in is shown. */
  closed: Session;
  viewerOf(context: Context): Promise<Viewer | undefined>;
  /** For signing in. */
  routes?: Hono;
  signOut?(context: Context): Promise<void>;
}

/**
 * Other people and programs on a machine can reach its loopback too, and a cookie would go to all of its ports. So the
 * key travels in the link's fragment, which the page keeps to itself and sends in the header.
 */
export function keyedDoor(url: string, viewer: Viewer): Door & { link: string } {
  const key = randomBytes(24).toString("base64url");
  const viewerOf = ({ req }: Context): Promise<Viewer | undefined> =>
    Promise.resolve(hash("sha256", req.header(CALL_HEADER) ?? "") === hash("sha256", key) ? viewer : undefined);
  return { url, link: `${url}/#key=${key}`, closed: { state: "needs_key" }, viewerOf };
}
