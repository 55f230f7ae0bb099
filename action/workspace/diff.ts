import { statSync } from "node:fs";
import { splitRecords, textOf } from "./byte-path.ts";
import type { Store } from "./store.ts";
import type { Diff } from "./types.ts";

const DIFF = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];

export async function writeDiff(store: Store, from: string, to: string, file: string): Promise<Diff> {
  const [counts] = await Promise.all([
    store.git([...DIFF, "--numstat", "-z", "--no-renames", from, to]),
    // Rename detection is off, because a file that moves to where it runs needs reading as much as a new one.
    store.git([...DIFF, "--patch", "--no-renames", `--output=${file}`, from, to]),
  ]);
  // Each record is "ADDED\tREMOVED\tPATH", with dashes for the counts of a binary file.
  const records = splitRecords(counts);
  const pathOf = (record: string): string => textOf(record.replace(/^\S+\t\S+\t/, ""));
  return {
    file,
    bytes: statSync(file).size,
    paths: records.map(pathOf),
    binaryPaths: records.filter((record) => record.startsWith("-")).map(pathOf),
  };
}
