// The App's own settings, and its registration from a manifest.
import { randomUUID } from "node:crypto";
import type { Hono } from "hono";
import { z } from "zod";
import { keyFor } from "../http/authenticate.ts";
import { type Call, Reply, type Routes } from "../http/call.ts";
import type { Webhooks } from "../http/webhooks.ts";
import { appJson, installationJson, timestamp } from "../json/accounts.ts";
import { forbidden } from "../model/access.ts";
import { found, Refusal } from "../model/refusal.ts";
import type { World } from "../model/world.ts";

const Manifest = z.object({
  name: z.string().max(34).optional(),
  url: z.url(),
  hook_attributes: z.object({ url: z.url() }),
  redirect_url: z.url(),
});

/** There is only one App, so a registration gives that one, and points its webhooks at the manifest's address. */
export function mountAppSettings(app: Hono, world: World, webhooks: Webhooks, clientSecret: string): Routes {
  const codes = new Set<string>();
  app.on("POST", ["/settings/apps/new", "/organizations/:owner/settings/apps/new"], async (context) => {
    const manifest = Manifest.parse(JSON.parse(new URLSearchParams(await context.req.text()).get("manifest") ?? ""));
    const code = randomUUID();
    codes.add(code);
    webhooks.target = { url: manifest.hook_attributes.url, send: fetch };
    const query = new URLSearchParams({ code, state: context.req.query("state") ?? "" });
    return context.redirect(`${manifest.redirect_url}?${query.toString()}`);
  });
  const hookOf = ({ caller }: Call): { url: string } => {
    if (caller.kind !== "app") throw new Refusal(401, "A JSON web token could not be decoded");
    return found(webhooks.target);
  };

  return {
    "POST /app-manifests/:code/conversions": async (call) => {
      if (!codes.delete(call.param("code"))) throw new Refusal(404, "Not Found");
      const pem = (await keyFor("app")).privateKey.export({ type: "pkcs1", format: "pem" });
      return new Reply(201, {
        ...appJson(world, world.app),
        pem,
        webhook_secret: webhooks.secret,
        client_secret: clientSecret,
      });
    },
    "GET /app/hook/config": (call) => ({ url: hookOf(call).url, content_type: "json", insecure_ssl: "0" }),
    "GET /app/hook/deliveries": (call) => {
      hookOf(call);
      const tried = webhooks.deliveries().filter(({ status }) => status !== undefined);
      return call.page([...tried.entries()].reverse(), ([index, { id, event, action = null, status }]) => ({
        id: index + 1,
        guid: id,
        delivered_at: timestamp(world.now()),
        redelivery: false,
        duration: 0,
        status: status && status < 300 ? "OK" : `Invalid HTTP Response: ${status}`,
        status_code: status,
        event,
        action,
        installation_id: world.installationId,
        repository_id: null,
      }));
    },
    "GET /orgs/:org/installations": (call) => {
      const { actor } = call;
      if (actor.grant || actor.account.role !== "admin") throw forbidden(actor);
      return call.countedPage("installations", [world], installationJson);
    },
  };
}
