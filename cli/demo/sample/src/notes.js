import { readdir } from "node:fs/promises";
import { join } from "node:path";

const NOTES = join(import.meta.dirname, "../notes");

/** @returns {Promise<string[]>} */
export async function listNotes() {
  return (await readdir(NOTES)).sort();
}
