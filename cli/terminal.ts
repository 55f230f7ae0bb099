import { stripVTControlCharacters } from "node:util";

/** Agents' text must not move the cursor or recolour the terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\t\n]/gu, "");
}
