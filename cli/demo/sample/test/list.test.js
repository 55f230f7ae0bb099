import assert from "node:assert/strict";
import { test } from "node:test";
import { listNotes } from "../src/notes.js";

await test("lists the notes by name", async () => {
  assert.deepEqual(await listNotes(), ["plants.md", "shopping.md"]);
});
