// The secrets that a change adds.
import type { SecretHit } from "../../agents/prompt/gate.ts";
import { textOf } from "../workspace/byte-path.ts";
import type { Workspace } from "../workspace/index.ts";
import { linesOf, type Patch, type PatchLine } from "./patch.ts";

/** Looking for a secret reads the whole merge base. Any further ones count as new. */
const LOOKED_UP = 200;

/** The scanner compares each hit of a text with every other. Windows overlap by more than a private key's lines. */
const WINDOW = { lines: 2_000, overlap: 200 };

type Hit = SecretHit & { text: string };

export async function addedSecrets(workspace: Workspace, parent: string, patch: Patch): Promise<SecretHit[]> {
  const added = await scanSide(patch, "+");
  if (added.length === 0) return [];
  const moved = new Set((await scanSide(patch, "-")).map(({ text }) => text));
  const hits = added.filter(({ text }) => !moved.has(text));
  const texts = [...new Set(hits.map(({ text }) => text))].slice(0, LOOKED_UP);
  const known = await workspace.search(parent, [...new Set(texts.flatMap(trimmedLines))]);
  return hits
    .filter(({ text }) => !trimmedLines(text).every((line) => known.has(line)))
    .map(({ path, line, kind }) => ({ path, line, kind }));
}

function trimmedLines(text: string): string[] {
  return text.split("\n").flatMap((line) => line.trim() || []);
}

/** The secrets that touch a line with this sign. Context is read too, since a replaced key keeps its first and last lines. */
async function scanSide(patch: Patch, sign: "+" | "-"): Promise<Hit[]> {
  const { findSecrets } = await import("../../agents/secret-scanner.ts");
  const hits: Hit[] = [];
  for (const { lines, own } of windowsOf(patch, sign)) {
    const { path } = lines[0]!;
    const content = textOf(lines.map(({ start, end }) => patch.bytes.slice(start + 1, end)).join(""));
    for (const { text, kind, line: first } of await findSecrets(path, content)) {
      const changed = lines.slice(first - 1, first - 1 + text.split("\n").length).find((each) => each.sign === sign);
      if (changed && first <= own) hits.push({ path, line: changed.line, kind, text });
    }
  }
  return hits;
}

/** Each is within one file. A hit that starts after the first `own` lines is the next window's. */
function* windowsOf(patch: Patch, sign: string): Generator<{ lines: PatchLine[]; own: number }> {
  let lines: PatchLine[] = [];
  for (const line of linesOf(patch)) {
    if (line.sign !== sign && line.sign !== " ") continue;
    const goesOn = line.path === (lines[0] ?? line).path;
    if (!goesOn || lines.length === WINDOW.lines + WINDOW.overlap) {
      const own = goesOn ? WINDOW.lines : lines.length;
      yield { lines, own };
      lines = lines.slice(own);
    }
    lines.push(line);
  }
  if (lines.length > 0) yield { lines, own: lines.length };
}
