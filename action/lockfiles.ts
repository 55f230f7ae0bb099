// A lockfile in conflict is made again by its own tool, from the merged manifests.
import { posix } from "node:path";
import { type Lockfile, lockfilesAmong } from "../agents/lockfiles.ts";
import { LIMITS } from "../core/limits.ts";
import type { Chore, Duty } from "../core/messages.ts";
import { copyWithSetup, type Failure, runCommand } from "./commands.ts";
import { early, type Work } from "./job.ts";
import type { ChangedFile, Copy, Merged, Workspace } from "./workspace/index.ts";

export const COMMAND_NOT_FOUND = 127;

type MergeWork = Work<Chore & { kind: "merge" }>;

export async function regenerate(
  work: Work<Duty>,
  lockfiles: Lockfile[],
  copy: Copy,
  signal?: AbortSignal,
): Promise<Failure | undefined> {
  let failure: Failure | undefined;
  for (const { run, cwd } of lockfiles)
    failure ??= await runCommand(work, "the lockfile's tool", { run, cwd }, copy, signal);
  return failure;
}

/** The merge without conflicts, if lockfiles were its only ones and their tools ran. Else they wait for an agent. */
export async function resolveLockfiles(work: MergeWork, merged: Merged): Promise<Merged> {
  const { workspace, assignment } = work;
  const { onto } = assignment;
  const lockfiles = lockfilesAmong(merged.conflicts);
  const sides = await Promise.all(lockfiles.map((lockfile) => startingSide(work, lockfile)));
  const start = await withFiles(workspace, merged.tree, sides.flat());
  const resolved = lockfiles.length === merged.conflicts.length && (await regenerated(work, lockfiles, start));
  const tree = resolved || start;
  return { tree, files: await workspace.changes(onto, tree), conflicts: resolved ? [] : merged.conflicts };
}

/** A tool that cannot read markers starts from one side, and finds the other's needs in the manifests. */
async function startingSide({ workspace, assignment }: MergeWork, lockfile: Lockfile): Promise<ChangedFile[]> {
  const { parent, commit, onto } = assignment;
  if (lockfile.merges) return [];
  // An upgrade that no manifest shows would be lost, so the side that made one is kept.
  const showsIt = (await workspace.touched(parent, commit)).some((path) => posix.basename(path) === lockfile.manifest);
  const texts = await workspace.read(showsIt ? onto : commit, [lockfile.path], LIMITS.fileBytes);
  return [...texts].map(([path, text]) => ({ path, mode: "100644", content: Buffer.from(text).toString("base64") }));
}

async function regenerated(work: MergeWork, lockfiles: Lockfile[], start: string): Promise<string | undefined> {
  const { job, workspace, assignment } = work;
  // Setup would fail on the merged tree, and the tool may be one that it installs.
  const made = await copyWithSetup(work, { commit: assignment.onto, tree: start, setupAt: assignment.onto });
  if ("failed" in made) return undefined;
  try {
    if (await regenerate(work, lockfiles, made.copy)) return undefined;
    const censor = { bytes: job.redactor.bytes.bind(job.redactor), onCensored() {} };
    const { files } = await workspace.collect(made.copy, { parent: start, censor });
    const own = new Set(lockfiles.flatMap(({ path, cwd, manifest }) => [path, posix.join(cwd, manifest)]));
    const tree = await withFiles(
      workspace,
      start,
      files.filter(({ path }) => own.has(path)),
    );
    const paths = lockfiles.map(({ path }) => path);
    const texts = [...(await workspace.read(tree, paths, LIMITS.fileBytes)).values()];
    return texts.length === paths.length && !texts.some((text) => /^(<{7}|>{7}) /m.test(text)) ? tree : undefined;
  } finally {
    void early(made.copy.dispose());
  }
}

function withFiles(workspace: Workspace, tree: string, files: ChangedFile[]): Promise<string> {
  const edits = files.flatMap((file) =>
    "content" in file ? { ...file, content: Buffer.from(file.content, "base64") } : [],
  );
  return workspace.writeTree(tree, edits);
}
