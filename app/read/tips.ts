// Where other repositories' default branches stand. The fields ride along with a pass's own query, so they cost nothing.
import type { Visibility } from "../../core/companions.ts";
import { type Answer, type FieldError, graphql } from "../github/graphql.ts";
import type { Reach } from "../github/remote.ts";

export interface Tip {
  id: number;
  name: string;
  visibility: Visibility;
  branch: string;
  commit: string;
}

/** By lower-case `owner/name`. Null for one that is not there or is empty, and an error for one that is forbidden. */
export type Tips = Map<string, Tip | null | Error>;

interface TipNode {
  databaseId: number;
  nameWithOwner: string;
  visibility: Visibility;
  defaultBranchRef: { name: string; target: { oid: string } } | null;
}

export function tipFields(names: string[]): string {
  const fields = names.map((name, index) => {
    const [owner, repo] = name.split("/").map((part) => JSON.stringify(part));
    return `tip${index}: repository(owner: ${owner}, name: ${repo}) { databaseId nameWithOwner visibility defaultBranchRef { name target { oid } } }`;
  });
  return fields.join("\n");
}

export function isTipError({ type, path = [] }: FieldError): boolean {
  return String(path[0]).startsWith("tip") && (type === "NOT_FOUND" || type === "FORBIDDEN");
}

export function tipsIn({ data, errors }: Answer<object>, names: string[]): Tips {
  const tipOf = (field: string): Tip | null | Error => {
    const error = errors.find(({ path, type }) => path?.[0] === field && type !== "NOT_FOUND");
    if (error) return new Error(error.message);
    const node = (data as Record<string, TipNode | null>)[field];
    if (!node?.defaultBranchRef) return null;
    const { name: branch, target } = node.defaultBranchRef;
    return { id: node.databaseId, name: node.nameWithOwner, visibility: node.visibility, branch, commit: target.oid };
  };
  return new Map(names.map((name, index) => [name, tipOf(`tip${index}`)]));
}

/** Adds those of `names` that are not there yet. */
export async function completeTips(remote: Reach, tips: Tips, names: string[]): Promise<void> {
  const missing = names.filter((name) => !tips.has(name));
  if (missing.length === 0) return;
  const answer = await graphql<object>(remote, `query { ${tipFields(missing)} }`, {}, isTipError);
  for (const [name, tip] of tipsIn(answer, missing)) tips.set(name, tip);
}
