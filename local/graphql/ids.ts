import { nodeId } from "../json/accounts.ts";
import { issueNodeId } from "../json/issues.ts";
import { canWrite, forbidden, visible } from "../model/access.ts";
import type { Issue, Repository, Role } from "../model/records.ts";
import type { Act } from "../model/world.ts";
import { failure } from "./connection.ts";

/** Who is asking, before it is known about which repository. */
export type Viewer = Omit<Act, "repo">;

export function resolved<T>(id: string, value: T | undefined): T {
  if (value === undefined) throw failure("NOT_FOUND", `Could not resolve to a node with the global id of '${id}'`);
  return value;
}

export function repositoryAt({ world, actor }: Viewer, id: string): Repository {
  const repo = [...world.repositories.values()].find((it) => nodeId("R", it.id) === id);
  return resolved(id, visible(actor, repo));
}

/** `type` narrows it to issues or to pull requests. */
export function issueAt({ world, actor }: Viewer, id: string, type?: "I" | "PR"): Issue {
  const [prefix, number] = id.split("_");
  const issue = prefix === (type ?? prefix) ? world.issues.get(Number(number)) : undefined;
  return resolved(id, issue && issueNodeId(issue) === id && visible(actor, issue.repo) ? issue : undefined);
}

/** A token needs write permission on `scope`; a person needs `role`. */
export function writable({ world, actor }: Viewer, repo: Repository, scope: string, role: Role): Act {
  if (!canWrite(actor, repo, scope, role)) throw forbidden(actor);
  return { world, repo, actor };
}
