import { type Commit, readCommit } from "../git/commits.ts";
import { editTree, findEntry, MODE, type TreeEntry } from "../git/trees.ts";
import { branchTip, checkPath, type CommitInput, createBlob, createCommit } from "./commits.ts";
import { changeRef } from "./refs.ts";
import { found, Refusal } from "./refusal.ts";
import { RuleViolation } from "./rulesets.ts";
import type { Act } from "./world.ts";

export interface FileChange extends Pick<CommitInput, "message" | "author" | "committer"> {
  path: string;
  branch: string;
  /** The blob that the caller believes is there now. */
  sha?: string;
  /** Absent to delete the file. */
  content?: Buffer;
}

export interface FileCommit {
  commit: Commit;
  isNew: boolean;
  entry?: TreeEntry;
}

/** Commits one file. As on GitHub, two overlapping writes to a branch conflict even when their files differ. */
export async function commitFile(act: Act, change: FileChange): Promise<FileCommit> {
  const { repo } = act;
  const { path, branch, content } = change;
  checkPath(act, path);
  const head = await readCommit(repo.git, found(branchTip(repo, branch), `Branch ${branch} not found`));
  const old = await findEntry(repo.git, head.tree, path);
  if (!content) found(old);
  if (old?.mode === MODE.tree) throw new Refusal(422, `${path} is a directory`);
  if (old && !change.sha) throw new Refusal(422, `Invalid request.\n\n"sha" wasn't supplied.`);
  if (old && change.sha !== old.sha) throw new Refusal(409, `${path} does not match ${change.sha}`);
  for (const slash of path.matchAll(/\//g)) {
    const parent = await findEntry(repo.git, head.tree, path.slice(0, slash.index));
    if (parent && parent.mode !== MODE.tree) throw new Refusal(422, `${parent.path} is a file`);
  }

  const entry = content && { path, mode: old?.mode ?? MODE.file, sha: await createBlob(act, content, 409) };
  const tree = await editTree(repo.git, head.tree, [entry ?? { path, mode: MODE.file, sha: null }]);
  const commit = await createCommit(act, { ...change, tree, parents: [head.sha] });
  try {
    await changeRef(act, `refs/heads/${branch}`, commit.sha, (current) => {
      if (current !== head.sha) throw new Refusal(409, `${branch} is at ${current} but expected ${head.sha}`);
    });
  } catch (error) {
    throw error instanceof RuleViolation ? new Refusal(409, error.message) : error;
  }
  return { commit, isNew: !old, entry };
}
