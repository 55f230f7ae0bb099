import type { Json } from "../json/accounts.ts";
import { visible } from "../model/access.ts";
import type { Comment } from "../model/records.ts";
import { failure } from "./connection.ts";
import { issueAt, postAt, repositoryAt, type Viewer } from "./ids.ts";
import { issueNode } from "./issue-nodes.ts";
import { mutations } from "./mutations.ts";
import { commentNode } from "./post-nodes.ts";
import { queueMutations } from "./queue-nodes.ts";
import { repositoryNode } from "./repository-node.ts";

/** The root of queries and mutations. A field that is a function is resolved only when asked for. */
export function rootNode(viewer: Viewer): Json {
  const { world, actor } = viewer;
  const node = async (id: string): Promise<Json> => {
    if (id.startsWith("R_")) return repositoryNode({ ...viewer, repo: repositoryAt(viewer, id) });
    if (!id.startsWith("IC_")) return issueNode(viewer, issueAt(viewer, id));
    const { post, issue } = postAt(viewer, id);
    return commentNode({ ...viewer, repo: issue.repo }, post as Comment);
  };
  return {
    viewer: { login: actor.account.login, databaseId: actor.account.id },
    repository: ({ owner, name }: { owner: string; name: string }) => {
      const repo = visible(actor, world.repository(owner, name));
      if (!repo) throw failure("NOT_FOUND", `Could not resolve to a Repository with the name '${owner}/${name}'.`);
      return repositoryNode({ world, repo, actor });
    },
    node: ({ id }: { id: string }) => node(id),
    nodes: ({ ids }: { ids: string[] }) => {
      if (ids.length > 100) throw failure("ARGUMENT_LIMIT", "You may not provide more than 100 node ids.");
      return ids.map(node);
    },
    ...mutations(viewer),
    ...queueMutations(viewer),
  };
}
