// Every page, at desktop and phone width, light and dark. With SCREENSHOTS set to a folder, each is saved there.
import { join } from "node:path";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { browsing, signInAt } from "./chromium.ts";
import { busyBoard, MARKUP } from "./gallery.ts";

const open = browsing();
const { SCREENSHOTS } = process.env;

/** A name, the address, and words that show once the page has its data. */
const PAGES = [
  ["quests", "/?repository=acme/app", "Add CSV export"],
  ["no-quests", "/?repository=acme/docs", "No quests yet"],
  ["question", "/quests/acme/app/142", "Timeline"],
  ["plan", "/quests/acme/app/139", "People stay signed in"],
  ["stopped", "/quests/acme/app/137", "Timeline"],
  ["team", "/team", "Permissions"],
  ["new-agent", "/team/new", "Template"],
  ["usage", "/usage", "By agent"],
  ["refused", "/quests/acme/vault/1", "not on your board"],
  ["markup-quests", "/?repository=acme/website", "Spawn request"],
  ["markup", "/quests/acme/website/666", "Timeline"],
] as const;

async function faultsOn(page: Page, name: string) {
  const faults: string[] = [];
  await page.evaluate(axe.source);
  for (const width of [1200, 375]) {
    for (const colorScheme of ["light", "dark"] as const) {
      const view = `${name}-${width}-${colorScheme}`;
      await page.setViewportSize({ width, height: 700 });
      await page.emulateMedia({ colorScheme });
      // Each width and each scheme gets one audit.
      if ((width === 1200) === (colorScheme === "light")) {
        const { violations } = await page.evaluate<axe.AxeResults>(
          `axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], resultTypes: ["violations"], preload: false })`,
        );
        faults.push(
          ...violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${view}: ${id} at ${target.join()}`)),
        );
      }
      if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) faults.push(`${view}: too wide`);
      if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${view}.png`), fullPage: true });
    }
  }
  return faults;
}

test("every page fits its screen, passes an accessibility audit, and shows markup as text", async () => {
  const it = await busyBoard();
  const page = await open();
  const faults: string[] = [];
  const visit = async (name: string, url: string, words: string) => {
    await page.goto(url);
    await page.getByText(words).first().waitFor();
    faults.push(...(await faultsOn(page, name)));
    expect(await page.locator("img[src=x], a[href*='example.com']").count()).toBe(0);
  };
  await visit("signed-out", `${it.hub.url}/?sign-in=declined`, "You did not authorise");
  await signInAt(page, it.hub.url, "writer");
  for (const [name, path, words] of PAGES) await visit(name, it.hub.url + path, words);
  for (const name of ["Question", "Spawn request", "Stopped", "Tasks", "Messages", "Findings"])
    expect(await page.getByRole("region", { name, exact: true }).textContent()).toContain(MARKUP);
  await visit("not-set-up", (await it.startHub({ port: 0, clientSecret: undefined })).url, "not set up");
  expect(faults).toEqual([]);
});
