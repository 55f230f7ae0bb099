import { git } from "./command.ts";
import { findCommit } from "./commits.ts";
import { type GitStore, lines } from "./store.ts";

const SHORT_WALK = 20;

/** The commits after `from` up to `to`, oldest first, when they are a short straight line. That needs no git process. */
async function straightLine(store: GitStore, from: string, to: string): Promise<string[] | undefined> {
  const line: string[] = [];
  for (let sha = to; line.length <= SHORT_WALK;) {
    if (sha === from) return line;
    const [parent, ...others] = (await findCommit(store, sha))?.parents ?? [];
    if (parent === undefined || others.length > 0) return undefined;
    line.unshift(sha);
    sha = parent;
  }
  return undefined;
}

export async function mergeBase(store: GitStore, a: string, b: string): Promise<string | undefined> {
  if (await straightLine(store, a, b)) return a;
  if (await straightLine(store, b, a)) return b;
  return store.mergeBase(a, b);
}

export async function isAncestor(store: GitStore, ancestor: string, descendant: string): Promise<boolean> {
  return (await mergeBase(store, ancestor, descendant)) === ancestor;
}

/** The commits that `head` has and `base` lacks, oldest first. */
export async function commitsBetween(store: GitStore, base: string, head: string): Promise<string[]> {
  const line = await straightLine(store, base, head);
  if (line) return line;
  if (await straightLine(store, head, base)) return [];
  return store.commitsBetween(base, head);
}

/** The history of `head`, newest first; with a path, only the commits that touch it. */
export function history(store: GitStore, head: string, path?: string): Promise<string[]> {
  return store.history(head, path);
}

/** The tree of the merge of two commits, or undefined when they conflict. */
export async function mergeTree(store: GitStore, ours: string, theirs: string): Promise<string | undefined> {
  const base = await mergeBase(store, ours, theirs);
  if (base === undefined) return undefined;
  if (base === ours) return (await findCommit(store, theirs))?.tree;
  return store.mergeTree(ours, theirs);
}

/** The object that an abbreviated SHA stands for, when there is exactly one. */
export async function expandSha(store: GitStore, prefix: string): Promise<string | undefined> {
  if (!/^[0-9a-f]{4,39}$/.test(prefix)) return undefined;
  const matches = lines(await git(store.dir, ["rev-parse", `--disambiguate=${prefix}`]));
  return matches.length === 1 ? matches[0] : undefined;
}
