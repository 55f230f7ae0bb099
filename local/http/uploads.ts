import type { Hono } from "hono";
import { visible } from "../model/access.ts";
import { addUpload, signedAddress } from "../model/uploads.ts";
import type { World } from "../model/world.ts";
import { tokenOf } from "./authenticate.ts";

/** Attaching is done in a browser on GitHub, so it has a route of the stand-in's own. */
export function mountUploads(app: Hono, world: World): void {
  app.post("/_local/uploads/:owner/:repo/:name", async (context) => {
    const { owner, repo: name, name: file } = context.req.param();
    const actor = world.tokens.get(tokenOf(context.req.raw) ?? "");
    const repo = actor?.kind === "user" && visible(actor, world.repository(owner, name));
    if (!repo) return context.json({ message: "Not Found. Give a person's token, and a repository they read." }, 404);
    const type = context.req.header("content-type") ?? "application/octet-stream";
    const content = new Uint8Array(await context.req.arrayBuffer());
    const divertTo = context.req.query("divert_to");
    return context.json({ url: addUpload(world, file, { repo, type, content, divertTo }) }, 201);
  });

  // A private repository's uploads open only to a browser's session, whatever token is sent.
  app.get("/user-attachments/:path{.+}", (context) => {
    const upload = world.uploads.get(new URL(context.req.url).pathname.replace("/user-attachments/", ""));
    if (upload?.repo.visibility !== "public") return context.text("Not Found", 404);
    return context.redirect(upload.divertTo ?? signedAddress(world, upload));
  });

  app.get("/storage/user/:owner/files/:path{.+}", (context) => {
    const upload = world.uploads.get(new URL(context.req.url).pathname.replace(/^.*?\/files\//, ""));
    const endsAt = upload?.signatures.get(context.req.query("jwt") ?? "") ?? 0;
    if (!upload || endsAt <= world.now()) return context.text("This link has expired.", 403);
    return context.body(upload.content, 200, { "content-type": upload.type });
  });
}
