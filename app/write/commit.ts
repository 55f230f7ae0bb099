// Turns a checkpoint into a commit through the Git Data API, which is what gets it signed.
import { isTeamFile } from "../../agents/loader/index.ts";
import type { Kept, Writable } from "../../core/checkpoints.ts";
import { type Checkpoint, Refusal } from "../../core/messages.ts";
import { HELD_DIRECTORY, isOwnConfig } from "../../core/names.ts";
import { pathMatcher } from "../../core/paths.ts";
import type { Rules } from "../../core/rules.ts";
import type { Revision } from "../../core/schema.ts";
import { agentNamed, editGuard } from "../../core/staff.ts";
import { isRefusal, reasonOf } from "../github/errors.ts";
import { blobId, type Remote } from "../github/remote.ts";
import { commitMessage, styled } from "../wording/pull.ts";
import { plain } from "../wording/text.ts";
import { checkChange, type Edit, textOf } from "./change.ts";

/** Text travels inside the tree request, so most changes cost one call however many files they have. */
const BATCH = { entries: 500, bytes: 4 * 2 ** 20 };
const INLINE_BYTES = 2 ** 20;

export async function commitCheckpoint(
  remote: Remote,
  writable: Writable,
  checkpoint: Checkpoint,
  rules: Rules,
): Promise<Kept> {
  try {
    return await build(remote, writable, checkpoint, rules);
  } catch (error) {
    throw isRefusal(error) ? new Refusal("invalid", `GitHub would not store the change: ${reasonOf(error)}`) : error;
  }
}

/** One text file, on top of a commit. */
export async function commitFile(
  remote: Remote,
  on: Revision,
  { path, content }: { path: string; content: string },
  message: string,
): Promise<Revision> {
  const tree = await writeTree(remote, on.tree, [{ path, mode: "100644", content: Buffer.from(content) }]);
  return { tree, commit: await writeCommit(remote, message, tree, on.commit) };
}

async function build(remote: Remote, writable: Writable, checkpoint: Checkpoint, rules: Rules): Promise<Kept> {
  const { ledger, task, from } = writable;
  const forbids = editGuard(agentNamed(ledger, rules, task.skill || task.merges ? null : task.agent), rules);
  const { edits, held, refused } = await checkChange(remote, checkpoint.files, from.commit, forbids);
  const isAsSent = held.length + refused.length === 0;
  const known = task.from?.commit === from.commit && !task.isBehind ? task.work : null;
  const tree = isAsSent && checkpoint.tree === known?.tree ? known.tree : await writeTree(remote, from.tree, edits);
  if (isAsSent && tree !== checkpoint.tree) {
    throw new Refusal("invalid", `These files make the tree ${tree}, not ${checkpoint.tree} as the worker had it.`);
  }

  // Work after a rejection replaces all that is not yet on the branch, so that code that security rejected never gets there.
  const { quest, request, number } = ledger;
  const isSquash = ledger.reviews.at(-1)?.approved === false && quest.delivered !== from.commit && !task.merges;
  let parents = isSquash ? [quest.delivered, quest.mergedBase ?? []].flat() : [from.commit];
  if (task.merges) parents = [task.merges.ours, from.commit];
  const title = isSquash && !ledger.pull ? request.title : task.title;
  const message = commitMessage(
    number,
    task.merges ? plain(title) : styled(rules.config.pull_request.commit, title, number),
  );
  let work = known;
  if (tree === from.tree && !task.merges) work = null;
  else if (tree !== work?.tree) work = { tree, commit: await writeCommit(remote, message, tree, ...parents) };

  const aside = held.map(({ path, mode, content }) => ({
    path: `${HELD_DIRECTORY}/${path}${content ? "" : ".deleted"}`,
    mode,
    content: content ?? Buffer.alloc(0),
  }));
  const keepAside = async (): Promise<string> => {
    const subject = commitMessage(number, "Keep the proposed workflow files");
    return await writeCommit(remote, subject, await writeTree(remote, tree, aside), (work ?? from).commit);
  };
  const isListed = pathMatcher(rules.config.protected_paths, { anyCase: true });
  return {
    assignment: checkpoint.assignment,
    work,
    refused: [...checkpoint.leftOut, ...refused],
    held: held.slice(0, 100).map(({ path }) => path),
    heldCommit: aside.length > 0 ? await keepAside() : null,
    protected: edits
      .map(({ path }) => path)
      .filter((path) => isOwnConfig(path) || isTeamFile(path) || isListed(path))
      .slice(0, 100),
  };
}

async function writeCommit(
  { octokit, at }: Remote,
  message: string,
  tree: string,
  ...parents: string[]
): Promise<string> {
  return (await octokit.rest.git.createCommit({ ...at, message, tree, parents })).data.sha;
}

async function writeTree(remote: Remote, base: string, edits: Edit[]): Promise<string> {
  let tree = base;
  for (const batch of batches(edits)) {
    const entries = [];
    for (const { path, mode, content } of batch) {
      const text = inlineText(content);
      const source = text ? { content: text } : { sha: content && (await upload(remote, content)) };
      entries.push({ path, mode, type: "blob" as const, ...source });
    }
    tree = (await remote.octokit.rest.git.createTree({ ...remote.at, base_tree: tree, tree: entries })).data.sha;
  }
  return tree;
}

function inlineText(content: Buffer | null): string | undefined {
  return content && content.length <= INLINE_BYTES ? textOf(content) : undefined;
}

/** Where a file and a folder trade places, the deletions get a request of their own: GitHub promises no order in one. */
function batches(edits: Edit[]): Edit[][] {
  const { deletions = [], writes = [] } = Object.groupBy(edits, ({ content }) => (content ? "writes" : "deletions"));
  const paths = new Set(edits.map(({ path }) => path));
  const isSwap = edits.some(({ path }) =>
    [...path.matchAll(/\//g)].some(({ index }) => paths.has(path.slice(0, index))),
  );

  const all: Edit[][] = [];
  for (const group of isSwap ? [deletions, writes] : [[...writes, ...deletions]]) {
    let bytes = Infinity;
    for (const edit of group) {
      const size = Math.min(edit.content?.length ?? 0, INLINE_BYTES);
      if (bytes + size > BATCH.bytes || all.at(-1)?.length === BATCH.entries) {
        all.push([]);
        bytes = 0;
      }
      all.at(-1)?.push(edit);
      bytes += size;
    }
  }
  return all;
}

/** Every checkpoint sends the whole change, and writes are scarce. */
async function upload({ id, octokit, at, installation }: Remote, content: Buffer): Promise<string> {
  const sha = blobId(content);
  if (!installation.known.has(`blob:${id}:${sha}`)) {
    await octokit.rest.git.createBlob({ ...at, content: content.toString("base64"), encoding: "base64" });
    installation.known.set(`blob:${id}:${sha}`, true);
  }
  return sha;
}
