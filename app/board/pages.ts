// The one HTML page and its files. They hold no data, so anyone may have them.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Hono } from "hono";
import { html } from "hono/html";

/** The build puts this module's code in a folder beside the pages' files. */
export const PAGES_DIR = join(import.meta.dirname, import.meta.filename.endsWith(".js") ? ".." : "../../dist", "board");

const FILES = { "board.js": "text/javascript", "board.css": "text/css", "icon.svg": "image/svg+xml" };
export const PAGE_PATHS = ["/", "/team", "/team/new", "/usage", "/quests/*"];

export function pages(url: string): Hono {
  const app = new Hono();
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <base href="${new URL(`${url}/`).pathname}" />
        <title>Questline</title>
        <link rel="icon" href="assets/icon.svg" />
        <link rel="stylesheet" href="assets/board.css" />
        <script type="module" src="assets/board.js"></script>
      </head>
      <body>
        <noscript>The board needs JavaScript. In a terminal, run <code>questline board</code>.</noscript>
      </body>
    </html>`;
  // What is not a browser goes on to the hub's own answer.
  app.on("GET", PAGE_PATHS, async (context, next) =>
    context.req.path !== "/" || context.req.header("accept")?.includes("text/html") ? context.html(page) : next(),
  );
  for (const [name, type] of Object.entries(FILES)) {
    let text: string | undefined;
    app.get(`/assets/${name}`, async (context) => {
      text ??= await readFile(join(PAGES_DIR, name), "utf8");
      return context.body(text, 200, { "content-type": `${type}; charset=utf-8`, "cache-control": "no-cache" });
    });
  }
  return app;
}
