// `/quest role`: the change is a pull request, so that a role changes only when a person merges it.
import { withRole } from "../../agents/loader/index.ts";
import type { Facts, Reply } from "../../core/facts.ts";
import { ROLE_BRANCHES } from "../../core/names.ts";
import { isRefusal, reasonOf, unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import type { PullNode } from "../read/queries.ts";
import { sourceAt } from "../read/source.ts";
import { roleOpenedText, rolePull, roleRefusedText } from "../wording/replies.ts";
import { commitFile } from "./commit.ts";

/** Resolves to the answer. The branch is named for the comment, so a second try finds the first one's work. */
export async function proposeRole(
  remote: Remote,
  { comment, to: by, on }: Reply,
  { agent, role }: NonNullable<Reply["roleChange"]>,
  trunk: Facts["trunk"],
): Promise<string> {
  const { octokit, at } = remote;
  const head = `${ROLE_BRANCHES}${comment}`;
  const { title, body } = rolePull(agent, role, by, on);
  try {
    const [earlier] = (await octokit.rest.pulls.list({ ...at, head: `${at.owner}:${head}`, state: "all" })).data;
    if (earlier) return roleOpenedText(earlier.number);
    const own =
      agent.origin === "repository" ? await (await sourceAt(remote, trunk.commit)).read([agent.source]) : undefined;
    const { path, text } = withRole(agent, role, own && Buffer.from(own.get(agent.source) ?? []).toString());
    const { commit } = await commitFile(remote, trunk, { path, content: text }, title);
    await unless([422], octokit.rest.git.createRef({ ...at, ref: `refs/heads/${head}`, sha: commit }));
    return roleOpenedText(
      (await octokit.rest.pulls.create({ ...at, head, base: trunk.branch, title, body })).data.number,
    );
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return roleRefusedText(reasonOf(error));
  }
}

/** GitHub deletes a merged branch only where the repository asks it to, and a closed one never. */
export async function removeRoleBranch({ octokit, at }: Remote, pull: PullNode): Promise<void> {
  if (pull.state === "OPEN" || !pull.viewerDidAuthor || !pull.headRefName.startsWith(ROLE_BRANCHES)) return;
  await unless([403, 404, 422], octokit.rest.git.deleteRef({ ...at, ref: `heads/${pull.headRefName}` }));
}
