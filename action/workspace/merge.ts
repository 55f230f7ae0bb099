// A cherry-pick in the store: no work tree, and so no driver or hook of the repository's.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SIDES } from "../../agents/prompt/conflicts.ts";
import { attributesOf } from "./attributes.ts";
import { splitRecords, textOf, type BytePath } from "./byte-path.ts";
import { changedFiles } from "./changes.ts";
import { SUBMODULE, type Entry, type Store } from "./store.ts";
import { blobId } from "./tree-reader.ts";
import type { Merged, MergeOptions } from "./types.ts";

const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "Questline"],
    [`GIT_${who}_EMAIL`, "worker@questline.invalid"],
  ]),
);

/** For each path in conflict, its entry at git's stages: 1 is the parent's, 2 the quest's and 3 the task's. */
type Stages = Map<BytePath, Record<string, Entry | undefined>>;

/** One at a time, since the two branches that label the markers are the store's. */
export async function merge(store: Store, scratch: string, { parent, commit, onto }: MergeOptions): Promise<Merged> {
  // As children of `parent` the two sides have it for their merge base. Git has no option for that before 2.40.
  const branch = async (name: string, side: string): Promise<void> => {
    const id = await store.git(["commit-tree", "-p", parent, "-m", name, `${side}^{tree}`], { env: IDENTITY });
    store.setBranch(name, id.toString());
  };
  await Promise.all([branch(SIDES.quest, onto), branch(SIDES.task, commit)]);
  const output = await store.git(["merge-tree", "--write-tree", "-z", SIDES.quest, SIDES.task], { okExitCode: 1 });
  const [merged, ...records] = splitRecords(output);
  if (!merged) throw new Error("git merge-tree gave no tree. Merging needs git 2.38 or later on the runner.");

  const end = records.includes("") ? records.indexOf("") : records.length;
  const stages = readStages(records.slice(0, end));
  // Some conflicts between renamed folders belong to no file.
  const unplaced = stages.size > 0 ? [] : pathsInMessages(records.slice(end + 1));
  const united = await unite(store, scratch, onto, stages);
  for (const path of united.keys()) stages.delete(path);
  const copies = await hiddenVersions(store, merged, stages);
  const changes = new Map([...copies, ...united]);
  const blobs = [...united.values()].map(({ content }) => content);
  const tree = changes.size > 0 ? await store.writeTree(merged, changes, blobs) : merged;
  const paths = [...stages.keys(), ...copies.keys(), ...unplaced];
  return { tree, files: await changedFiles(store, onto, tree), conflicts: [...new Set(paths)].toSorted().map(textOf) };
}

function readStages(records: string[]): Stages {
  const stages: Stages = new Map();
  // Each record is "MODE ID STAGE\tPATH".
  for (const record of records) {
    const tab = record.indexOf("\t");
    const [mode = "", id = "", stage = ""] = record.slice(0, tab).split(" ");
    const path = record.slice(tab + 1);
    stages.set(path, { ...stages.get(path), [stage]: { mode, id } });
  }
  return stages;
}

/** `merge=union` asks for both sides' lines, as in a changelog. */
async function unite(
  store: Store,
  scratch: string,
  onto: string,
  stages: Stages,
): Promise<Map<BytePath, Entry & { content: Buffer }>> {
  const united = new Map<BytePath, Entry & { content: Buffer }>();
  if (stages.size === 0) return united;
  for (const [path, attributes] of await attributesOf(store, onto, [...stages.keys()], ["merge"])) {
    const { 1: base, 2: quest, 3: task } = stages.get(path) ?? {};
    if (attributes.merge !== "union" || !quest?.mode.startsWith("100") || task?.mode !== quest.mode) continue;
    const blobs = await store.readBlobs([quest, base, task].flatMap((side) => side?.id ?? []));
    const dir = mkdtempSync(join(scratch, "union-"));
    const files = [quest, base, task].map((side, at) => {
      writeFileSync(join(dir, String(at)), blobs.get(side?.id ?? "") ?? "");
      return join(dir, String(at));
    });
    // It refuses a binary file, which then stays in conflict.
    const content = await store.git(["merge-file", "--union", "--stdout", ...files]).catch(() => undefined);
    rmSync(dir, { recursive: true });
    if (content) united.set(path, { mode: quest.mode, id: blobId(content), content });
  }
  return united;
}

/** Of a binary file or a link git keeps the quest's version alone. The task's goes beside it, so that none is lost. */
async function hiddenVersions(store: Store, merged: string, stages: Stages): Promise<Map<BytePath, Entry>> {
  const copies = new Map<BytePath, Entry>();
  for (const [path, { 1: base, 2: quest, 3: task }] of stages) {
    if (!quest || !task || task.mode === SUBMODULE || task.id === quest.id || task.id === base?.id) continue;
    if ((await store.entries(merged)).get(path)?.id === quest.id) copies.set(`${path}~${SIDES.task}`, task);
  }
  return copies;
}

/** Each message is a count, that many paths, a type and a sentence. */
function pathsInMessages(records: string[]): BytePath[] {
  const paths: BytePath[] = [];
  for (let at = 0; at < records.length; at += Number(records[at]) + 3) {
    const type = at + 1 + Number(records[at]);
    if (records[type]?.startsWith("CONFLICT")) paths.push(...records.slice(at + 1, type));
  }
  return paths;
}
