// Registers the App from app.yml, through GitHub's manifest flow. Whoever finishes it owns the hub, so every step needs
// a secret that only the hub's own terminal has shown.
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, chmodSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { secureHeaders } from "hono/secure-headers";
import * as z from "zod";
import { CALLBACK_PATH } from "../../app/board/paths.ts";
import { webUrl } from "../../app/github/hosts.ts";
import { HEALTH_PATH } from "../../app/monitor.ts";
import { WEBHOOK_PATH } from "../../app/webhooks.ts";
import { readManifest } from "../manifest.ts";
import { UserError } from "../user-error.ts";
import { type Env, ENV_FILE, HubAddress, type Server } from "./settings.ts";

const OWNER_ONLY = 0o600;
const OWNER = /^(\w[\w-]{0,38})?$/;
const Registered = z.object({
  id: z.int(),
  html_url: z.url(),
  pem: z.string(),
  webhook_secret: z.string(),
  client_id: z.string(),
  client_secret: z.string(),
});
type Registered = z.infer<typeof Registered>;

/** Resolves to the port, free again, once the App's settings are in .env; or to nothing if it was stopped before. */
export async function register(settings: Server, stopped: Promise<void>): Promise<number | undefined> {
  // GitHub gives the key only once, so there must be a place for it before anything is registered.
  save({});
  const secret = randomBytes(24).toString("base64url");
  const finished = Promise.withResolvers<boolean>();
  const listener = getRequestListener(pages(settings, secret, () => finished.resolve(true)).fetch);
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(settings.PORT, settings.HOST), "listening");
  const { port } = server.address() as AddressInfo;
  const link = `${settings.QUESTLINE_URL ?? `http://localhost:${port}`}/setup?state=${secret}`;
  console.error(
    `This hub has no GitHub App yet. To register one, open this link, and show it to nobody:\n\n  ${link}\n`,
  );

  const isRegistered = await Promise.race([finished.promise, stopped]);
  const closed = once(server.close(), "close");
  // Time for the last answer to leave.
  setTimeout(() => server.closeAllConnections(), 500).unref();
  await closed;
  return isRegistered ? port : undefined;
}

function pages({ QUESTLINE_URL, GITHUB_API_URL }: Server, secret: string, finish: () => void): Hono {
  let url = QUESTLINE_URL;
  let registered: Registered | undefined;
  const app = new Hono();
  app.use(secureHeaders({ contentSecurityPolicy: { defaultSrc: ["'none'"] }, strictTransportSecurity: false }));
  app.get(HEALTH_PATH, (c) => c.json({ status: "setup" }));
  app.use(async (c, next) => {
    c.header("cache-control", "no-store");
    if (hash("sha256", c.req.query("state") ?? "") === hash("sha256", secret)) return await next();
    return c.text("This hub is not set up yet. Its owner opens the link that `questline serve` printed.\n", 403);
  });

  app.get("/setup", (c) => {
    const owner = c.req.query("owner")?.trim();
    const given = QUESTLINE_URL ?? c.req.query("url")?.trim();
    const address = HubAddress.safeParse(given).data;
    if (owner === undefined || !OWNER.test(owner) || !address || /[\s'#?]/.test(address)) {
      return page(
        c,
        html`${owner !== undefined && html`<p role="alert">Give the name alone, and an address such as https://questline.example.com.</p>`}
          <form>
            <input type="hidden" name="state" value="${secret}" />
            <p>
              <label>Organisation, or empty for your own account <input name="owner" value="${owner}" /></label>
            </p>
            <p>
              <label
                >This hub's public address
                <input name="url" type="url" size="40" required value="${given}" ${QUESTLINE_URL && "readonly"}
              /></label>
            </p>
            <button>Next</button>
          </form>`,
      );
    }
    url = address;
    const base = readManifest();
    const manifest = {
      ...base,
      // An App's name is unique on GitHub, and has at most 34 characters.
      name: `${base.name} ${owner || randomBytes(3).toString("hex")}`.slice(0, 34),
      url,
      hook_attributes: { url: url + WEBHOOK_PATH },
      redirect_url: `${QUESTLINE_URL ?? reachedAt(c, url)}/setup/done`,
      callback_urls: [url + CALLBACK_PATH],
    };
    const form = `${webUrl(GITHUB_API_URL)}${owner && `/organizations/${owner}`}/settings/apps/new?state=${secret}`;
    return page(
      c,
      html`<form method="post" action="${form}">
        <input type="hidden" name="manifest" value="${JSON.stringify(manifest)}" />
        <p>
          GitHub registers a private App for ${owner || "your account"}, with its webhooks sent to ${url}. Then you
          choose its repositories.
        </p>
        <button>Register on GitHub</button>
      </form>`,
    );
  });

  app.get("/setup/done", async (c) => {
    if (!url) return c.redirect(`/setup?state=${secret}`);
    // Kept, so that a reload can save what a full disk could not.
    registered ??= await convert(GITHUB_API_URL, c.req.query("code") ?? "");
    save({
      QUESTLINE_URL: url,
      GITHUB_API_URL,
      APP_ID: String(registered.id),
      PRIVATE_KEY: Buffer.from(registered.pem).toString("base64"),
      WEBHOOK_SECRET: registered.webhook_secret,
      GITHUB_CLIENT_ID: registered.client_id,
      GITHUB_CLIENT_SECRET: registered.client_secret,
    });
    console.error(
      `Registered App ${registered.id}. Its secrets are in ${resolve(ENV_FILE)}: keep a copy, and keep it out of git.`,
    );
    finish();
    return c.redirect(`${registered.html_url}/installations/new`);
  });
  app.onError((error, c) => c.text(`${error.message}\nThen reload this page.\n`, 502));
  return app;
}

/** Behind a proxy the request does not show its scheme. */
function reachedAt(c: Context, url: string): string {
  const { host, origin } = new URL(c.req.url);
  return host === new URL(url).host ? url : origin;
}

function page(c: Context, body: unknown): Response | Promise<Response> {
  return c.html(
    html`<!doctype html>
      <html lang="en">
        <title>Set up Questline</title>
        <h1>Set up Questline</h1>
        ${body}
      </html>`,
  );
}

async function convert(apiUrl: string, code: string): Promise<Registered> {
  const address = `${apiUrl}/app-manifests/${encodeURIComponent(code)}/conversions`;
  const response = await fetch(address, { method: "POST", signal: AbortSignal.timeout(60_000) }).catch(() => {
    throw new UserError(`The hub cannot reach ${apiUrl}. Check its network.`);
  });
  if (response.ok) return Registered.parse(await response.json());
  throw new UserError(
    `GitHub answered ${response.status}. A code works once, for an hour: if this lasts, delete the App there and open the first link again.`,
  );
}

/** Appends, so that the owner's own lines stay, and a mounted file works. Of two lines with one name the later counts. */
function save(values: Env): void {
  const lines = Object.entries(values).map(([name, value]) => `\n${name}='${value}'`);
  try {
    appendFileSync(ENV_FILE, "", { mode: OWNER_ONLY });
    chmodSync(ENV_FILE, OWNER_ONLY);
    if (lines.length > 0) appendFileSync(ENV_FILE, `${lines.join("")}\n`, { flush: true });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UserError(`The App's secrets cannot be saved in ${resolve(ENV_FILE)} (${code}). Make it writable.`);
  }
}
