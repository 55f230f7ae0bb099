// Sign-in through the App's OAuth web flow. A session is an encrypted cookie, so the hub stores nothing.
import { hash, hkdfSync, randomBytes } from "node:crypto";
import { type Context, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { EncryptJWT, jwtDecrypt } from "jose";
import { LRUCache } from "lru-cache";
import type { Logger } from "probot";
import * as z from "zod";
import { loggable, unless } from "../github/errors.ts";
import { webUrl } from "../github/hosts.ts";
import type { Door } from "./door.ts";
import { CALLBACK_PATH } from "./paths.ts";
import { clientFor, installedFor, Viewer } from "./viewer.ts";

/** As long as GitHub's own token lasts. */
const SESSION_SECONDS = 8 * 3600;
const FLOW_SECONDS = 600;

const COOKIES = {
  flow: z.object({ state: z.string(), verifier: z.string(), next: z.string() }),
  session: z.object({ token: z.string() }),
};
type Cookies = { [Name in keyof typeof COOKIES]: z.infer<(typeof COOKIES)[Name]> };

const Exchanged = z.object({ access_token: z.string(), expires_in: z.number(), error: z.string() }).partial();

export interface Settings {
  url: string;
  apiUrl: string;
  clientId?: string;
  clientSecret?: string;
  log: Logger;
}

export function signInDoor({ url, apiUrl, clientId, clientSecret, log }: Settings): Door {
  const callbackUrl = url + CALLBACK_PATH;
  if (!clientId || !clientSecret)
    return { url, closed: { state: "not_set_up", callbackUrl }, viewerOf: () => Promise.resolve(undefined) };
  const jar = new Jar(url, clientSecret);
  const viewers = new LRUCache<string, Viewer>({
    max: 200,
    ttl: SESSION_SECONDS * 1000,
    memoMethod: (token) => new Viewer(apiUrl, token, installedFor),
  });
  const random = (): string => randomBytes(32).toString("base64url");
  const routes = new Hono();

  routes.get("/auth/sign-in", async (context) => {
    // Only ever put after the hub's own address.
    const next = /^\/[\w./?=&%-]{0,500}$/.exec(context.req.query("next") ?? "")?.[0] ?? "/";
    const flow = { state: random(), verifier: random(), next };
    await jar.put(context, "flow", flow, FLOW_SECONDS);
    const query = new URLSearchParams({
      client_id: clientId,
      redirect_uri: callbackUrl,
      state: flow.state,
      code_challenge: hash("sha256", flow.verifier, "base64url"),
      code_challenge_method: "S256",
    });
    return context.redirect(`${webUrl(apiUrl)}/login/oauth/authorize?${query.toString()}`);
  });

  routes.get(CALLBACK_PATH, async (context) => {
    const { code, state } = context.req.query();
    const flow = await jar.get(context, "flow");
    const failed = (why: string): Response => context.redirect(`${url}/?sign-in=${why}`);
    if (!flow || state !== flow.state) return failed("expired");
    jar.drop(context, "flow");
    if (!code) return failed("declined");
    try {
      const client = { client_id: clientId, client_secret: clientSecret, redirect_uri: callbackUrl };
      const { data } = await clientFor(webUrl(apiUrl)).request("POST /login/oauth/access_token", {
        headers: { accept: "application/json" },
        data: { ...client, code, code_verifier: flow.verifier },
      });
      const { access_token: token, expires_in = SESSION_SECONDS, error } = Exchanged.parse(data);
      if (error === "bad_verification_code") return failed("expired");
      if (!token) throw new Error(`${error}. Check GITHUB_CLIENT_ID, GITHUB_CLIENT_SECRET and the App's callback URL.`);
      await jar.put(context, "session", { token }, Math.min(expires_in, SESSION_SECONDS));
      return context.redirect(url + flow.next);
    } catch (error) {
      log.warn(loggable(error), "A sign-in failed");
      return failed("failed");
    }
  });

  return {
    url,
    routes,
    closed: { state: "signed_out", signInUrl: `${url}/auth/sign-in` },
    async viewerOf(context) {
      const session = await jar.get(context, "session");
      return session && viewers.memo(session.token);
    },
    // The token is revoked, so that a copy of the cookie is worth nothing either.
    async signOut(context) {
      const { token } = (await jar.get(context, "session")) ?? {};
      jar.drop(context, "session");
      if (!token) return;
      viewers.delete(token);
      const headers = { authorization: `basic ${btoa(`${clientId}:${clientSecret}`)}` };
      await unless(
        [404],
        clientFor(apiUrl).rest.apps.deleteToken({ client_id: clientId, access_token: token, headers }),
      );
    },
  };
}

/** Cookies that only this hub can read or make. A new client secret ends every session. */
class Jar {
  readonly #key: Uint8Array;
  readonly #url: string;
  /** `__Host-` keeps a neighbouring subdomain from planting one. */
  readonly #prefix: "host" | undefined;

  constructor(url: string, secret: string) {
    this.#key = new Uint8Array(hkdfSync("sha256", secret, "questline", "cookie", 32));
    this.#url = url;
    this.#prefix = url.startsWith("https:") ? "host" : undefined;
  }

  async put<Name extends keyof Cookies>(
    context: Context,
    name: Name,
    value: Cookies[Name],
    maxAge: number,
  ): Promise<void> {
    const sealed = await new EncryptJWT(value)
      .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
      .setAudience(this.#url)
      .setExpirationTime(`${maxAge}s`)
      .encrypt(this.#key);
    setCookie(context, `questline-${name}`, sealed, { prefix: this.#prefix, httpOnly: true, sameSite: "Lax", maxAge });
  }

  async get<Name extends keyof Cookies>(context: Context, name: Name): Promise<Cookies[Name] | undefined> {
    const sealed = getCookie(context, `questline-${name}`, this.#prefix) ?? "";
    const expected = { audience: this.#url, keyManagementAlgorithms: ["dir"] };
    const opened = await jwtDecrypt(sealed, this.#key, expected).catch(() => undefined);
    return COOKIES[name].safeParse(opened?.payload).data as Cookies[Name] | undefined;
  }

  drop(context: Context, name: keyof Cookies): void {
    deleteCookie(context, `questline-${name}`, { prefix: this.#prefix });
  }
}
