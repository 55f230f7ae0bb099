// Builds the board's pages.
import { join } from "node:path";
import { build } from "esbuild";

const web = join(import.meta.dirname, "../app/board/web");

export async function buildBoard(outdir: string): Promise<void> {
  await build({
    entryPoints: [
      { in: join(web, "main.tsx"), out: "board" },
      { in: join(web, "board.css"), out: "board" },
      { in: join(web, "icon.svg"), out: "icon" },
    ],
    loader: { ".svg": "copy" },
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
  });
}
