// People at the board, in real Chromium.
import { execaSync } from "execa";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

/** The browser itself can then reach nothing but loopback, and does not try. */
const OFFLINE = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--no-proxy-server",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--disable-gpu",
];

function launch() {
  const executablePath = process.env.CHROMIUM || execaSync("which", ["chromium"], { reject: false }).stdout;
  if (!executablePath) throw new Error("There is no chromium on the PATH. Install it, or set CHROMIUM to a Chrome.");
  return chromium.launch({ executablePath, args: OFFLINE });
}

/** One browser for a file. Each page fails its test on a script error, a breach of the CSP, or a request to another host. */
export function browsing() {
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close());
  return async (options: BrowserContextOptions = {}) => {
    browser ??= launch();
    const context = await (await browser).newContext({ reducedMotion: "reduce", ...options });
    const page = await context.newPage();
    const faults: string[] = [];
    page.setDefaultTimeout(90_000);
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("console", (line) => /Content Security|Trusted/i.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && faults.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    return page;
  };
}

export async function signInAt(page: Page, url: string, login: string) {
  await page.goto(url);
  await page.getByRole("link", { name: "Sign in with GitHub" }).click();
  await page.getByRole("button", { name: login, exact: true }).click();
  await page.getByRole("button", { name: "Sign out" }).waitFor();
}
