// Users keep these files. Each released format has a fixture that the hub wrote, and it must keep opening, whole.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Ledger, LEDGER_VERSION } from "../../core/ledger.ts";

const FIXTURES = new URL("../fixtures/", import.meta.url);

test("the current format has a stored ledger", () => {
  expect(readdirSync(FIXTURES)).toContain(`ledger-${LEDGER_VERSION}.json`);
});

test.each(readdirSync(FIXTURES))("%s opens with nothing lost", (name) => {
  const stored = JSON.parse(readFileSync(new URL(name, FIXTURES), "utf8"));
  expect(Ledger.parse(stored)).toEqual(stored);
});
