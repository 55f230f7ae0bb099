// Turns a checkpoint into a commit.
import { isTeamFile } from "../../agents/loader/index.ts";
import type { Kept, Writable } from "../../core/checkpoints.ts";
import { type ChangedFile, type Checkpoint, Refusal } from "../../core/messages.ts";
import { HELD_DIRECTORY, isOwnConfig } from "../../core/names.ts";
import { pathMatcher } from "../../core/paths.ts";
import type { Rules } from "../../core/rules.ts";
import type { Revision } from "../../core/schema.ts";
import { agentNamed, editGuard } from "../../core/staff.ts";
import { isRefusal, reasonOf } from "../github/errors.ts";
import type { Edit } from "../github/objects.ts";
import type { Remote } from "../github/remote.ts";
import { scrubbed } from "../secrets.ts";
import { commitMessage, styled } from "../wording/pull.ts";
import { plain } from "../wording/text.ts";
import { checkChange } from "./change.ts";
import { objectsOf } from "./git-data.ts";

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
  const objects = objectsOf(remote);
  const tree = await objects.writeTree(on.tree, [{ path, mode: "100644", content: Buffer.from(content) }]);
  return { tree, commit: await objects.writeCommit(message, tree, on.commit) };
}

async function build(remote: Remote, writable: Writable, checkpoint: Checkpoint, rules: Rules): Promise<Kept> {
  const { ledger, task, from } = writable;
  const objects = objectsOf(remote);
  const forbids = editGuard(agentNamed(ledger, rules, task.skill || task.merges ? null : task.agent), rules);
  const { edits, held, refused } = await checkChange(remote, checkpoint.files, from.commit, forbids);
  const isAsSent = held.length + refused.length === 0;
  const known = task.from?.commit === from.commit && !task.isBehind ? task.work : null;
  const tree = isAsSent && checkpoint.tree === known?.tree ? known.tree : await objects.writeTree(from.tree, edits);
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
  else if (tree !== work?.tree) work = { tree, commit: await objects.writeCommit(message, tree, ...parents) };

  const aside = held.map(({ path, mode, content }) => ({
    path: `${HELD_DIRECTORY}/${path}${content ? "" : ".deleted"}`,
    mode,
    content: content ?? Buffer.alloc(0),
  }));
  const keepAside = async (): Promise<string> => {
    const subject = commitMessage(number, "Keep the proposed workflow files");
    return await objects.writeCommit(subject, await objects.writeTree(tree, aside), (work ?? from).commit);
  };
  const isListed = pathMatcher(rules.config.protected_paths, { anyCase: true });
  const leftOut = [...checkpoint.leftOut, ...refused];
  return {
    assignment: checkpoint.assignment,
    serial: checkpoint.serial,
    notes: checkpoint.notes && (await scrubbed(checkpoint.notes)),
    work,
    refused: leftOut,
    cleaned: refused.length > 0 ? { tree, files: [...edits, ...held].map(fileOf), leftOut } : undefined,
    held: held.slice(0, 100).map(({ path }) => path),
    heldCommit: aside.length > 0 ? await keepAside() : null,
    protected: edits
      .map(({ path }) => path)
      .filter((path) => isOwnConfig(path) || isTeamFile(path) || isListed(path))
      .slice(0, 100),
  };
}

function fileOf({ path, mode, content }: Edit): ChangedFile {
  return content ? { path, mode, content: content.toString("base64") } : { path, deleted: true };
}
