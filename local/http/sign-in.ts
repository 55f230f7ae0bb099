// An App's web application flow. In place of GitHub's login, the authorize page asks which of the known people you are.
import { hash, randomBytes } from "node:crypto";
import type { Context, Hono } from "hono";
import { html } from "hono/html";
import { clientId } from "../json/accounts.ts";
import type { Account } from "../model/records.ts";
import type { World } from "../model/world.ts";

const CODE_MS = 10 * 60_000;
const TOKEN_SECONDS = 8 * 3600;

export class SignIn {
  readonly clientId: string;
  readonly clientSecret = randomBytes(20).toString("hex");
  callbackUrl: string | undefined;
  readonly #world: World;
  readonly #codes = new Map<string, { account: Account; challenge: string | undefined; expiresAt: number }>();

  constructor(world: World) {
    this.#world = world;
    this.clientId = clientId(world.app);
  }

  mount(app: Hono): void {
    app.on(["GET", "POST"], "/login/oauth/authorize", (context) => this.#authorize(context));
    app.post("/login/oauth/access_token", async (context) => {
      const { req } = context;
      const isJson = req.header("content-type")?.includes("json");
      const body = isJson ? await req.json<object>() : await req.parseBody();
      const answer = this.#exchange({ ...req.query(), ...body });
      // Errors too come with status 200.
      if (req.header("accept")?.includes("json")) return context.json(answer);
      return context.text(new URLSearchParams(answer as Record<string, string>).toString());
    });
    app.delete(`/applications/${this.clientId}/token`, async (context) => {
      const basic = btoa(`${this.clientId}:${this.clientSecret}`);
      if (context.req.header("authorization")?.split(" ")[1] !== basic)
        return context.json({ message: "Not Found" }, 404);
      this.#world.revoke((await context.req.json<{ access_token: string }>()).access_token);
      return context.body(null, 204);
    });
  }

  async #authorize(context: Context): Promise<Response> {
    const { client_id, redirect_uri = this.callbackUrl, state, ...pkce } = context.req.query();
    if (client_id !== this.clientId) return context.text("No App has this client ID.", 404);
    if (!redirect_uri || redirect_uri !== this.callbackUrl)
      return context.text("The redirect_uri is not associated with this application.", 400);
    if (pkce.code_challenge && pkce.code_challenge_method !== "S256")
      return context.text("The code_challenge_method must be S256.", 400);
    const people = [...this.#world.accounts.values()].filter(({ type }) => type === "User");
    if (context.req.method === "GET") return await context.html(page(people));

    const { login } = await context.req.parseBody();
    const account = people.find((person) => person.login === login);
    const back = new URL(redirect_uri);
    const code = randomBytes(10).toString("hex");
    if (account)
      this.#codes.set(code, { account, challenge: pkce.code_challenge, expiresAt: this.#world.now() + CODE_MS });
    back.searchParams.set(account ? "code" : "error", account ? code : "access_denied");
    if (state) back.searchParams.set("state", state);
    return context.redirect(back.href);
  }

  #exchange(given: Record<string, string | undefined>): Record<string, string | number> {
    const { client_id, client_secret, code = "", code_verifier = "", redirect_uri = this.callbackUrl } = given;
    const world = this.#world;
    if (client_id !== this.clientId || client_secret !== this.clientSecret)
      return { error: "incorrect_client_credentials" };
    if (redirect_uri !== this.callbackUrl) return { error: "redirect_uri_mismatch" };
    const { account, challenge, expiresAt = 0 } = this.#codes.get(code) ?? {};
    this.#codes.delete(code);
    const isProven = !challenge || challenge === hash("sha256", code_verifier, "base64url");
    if (!account || expiresAt <= world.now() || !isProven) return { error: "bad_verification_code" };
    const through = { permissions: world.app.permissions, expiresAt: world.now() + TOKEN_SECONDS * 1000 };
    const token = world.issueToken({ kind: "user", account, through });
    return { access_token: token, expires_in: TOKEN_SECONDS, scope: "", token_type: "bearer" };
  }
}

function page(people: Account[]): ReturnType<typeof html> {
  return html`<!doctype html>
    <html lang="en">
      <meta name="viewport" content="width=device-width" />
      <meta name="color-scheme" content="light dark" />
      <link rel="icon" href="data:," />
      <title>Sign in to the GitHub stand-in</title>
      <body style="font: 16px system-ui; max-width: 22rem; margin: 4rem auto; padding: 0 1rem">
        <h1>GitHub stand-in</h1>
        <p>Who is signing in?</p>
        <form method="post" style="display: grid; gap: 0.5rem; grid-auto-rows: 2.5rem">
          ${people.map(({ login }) => html`<button name="login" value="${login}">${login}</button>`)}
          <button>Cancel</button>
        </form>
      </body>
    </html>`;
}
