// The difference between two trees, in time that does not depend on what they share.
import { splitRecords, textOf } from "./byte-path.ts";
import { ABSENT, SUBMODULE, type Entry, type Store } from "./store.ts";
import type { ChangedFile, Edit, FileMode } from "./types.ts";

/** A larger file is data, not source. */
const MAX_TEXT_BYTES = 2 ** 20;

type Side = Entry & { path: string };

async function listChanges(store: Store, from: string, to: string, renames: boolean): Promise<[Side, Side][]> {
  const output = await store.git(["diff-tree", "-r", "-z", renames ? "--find-renames" : "--no-renames", from, to]);
  const records = splitRecords(output);
  const changes: [Side, Side][] = [];
  // Each is ":MODE MODE ID ID STATUS" and a path, or two paths for a rename.
  for (let at = 0; at < records.length;) {
    const [oldMode = "", mode = "", oldId = "", id = "", status = ""] = records[at++]!.slice(1).split(" ");
    const oldPath = textOf(records[at++]!);
    const path = status.startsWith("R") ? textOf(records[at++]!) : oldPath;
    changes.push([
      { path: oldPath, mode: oldMode, id: oldId },
      { path, mode, id },
    ]);
  }
  return changes;
}

export async function touchedPaths(store: Store, from: string, to: string): Promise<string[]> {
  return (await listChanges(store, from, to, false)).map(([{ path }]) => path);
}

/** What makes `to` of `from`, deletions first. */
export async function changedFiles(store: Store, from: string, to: string): Promise<ChangedFile[]> {
  const sides = (await listChanges(store, from, to, false)).map(([, after]) => after);
  const submodule = sides.find(({ mode }) => mode === SUBMODULE);
  if (submodule) throw new Error(`Questline cannot commit a change to the submodule ${submodule.path}. Merge by hand.`);
  const written = sides.filter(({ mode }) => mode !== ABSENT);
  const blobs = await store.readBlobs([...new Set(written.map(({ id }) => id))]);
  return [
    ...sides.filter(({ mode }) => mode === ABSENT).map(({ path }) => ({ path, deleted: true as const })),
    ...written.map(({ path, mode, id }) => ({
      path,
      mode: mode as FileMode,
      content: blobs.get(id)!.toString("base64"),
    })),
  ];
}

export async function readEdits(
  store: Store,
  from: string,
  to: string,
  wanted: (path: string) => boolean,
): Promise<Edit[]> {
  const changes = (await listChanges(store, from, to, true)).filter((sides) => sides.some(({ path }) => wanted(path)));
  const isFile = ({ mode }: Side): boolean => mode.startsWith("100");
  const blobs = await store.readBlobs([...new Set(changes.flat().flatMap((side) => (isFile(side) ? side.id : [])))]);
  const version = (side: Side): Edit["before"] =>
    isFile(side) ? { path: side.path, text: blobs.get(side.id)!.toString() } : undefined;
  return changes
    .filter((sides) => sides.every(({ id }) => (blobs.get(id)?.length ?? 0) <= MAX_TEXT_BYTES))
    .map(([before, after]) => ({ before: version(before), after: version(after) }));
}
