import type { Command, PullFacts } from "../../core/facts.ts";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import { gateCheckName } from "../write/gate-sign.ts";
import type { Actor } from "./queries.ts";

export type MaySteer = (actor: Actor | null) => Promise<boolean>;

/** For one pass only, so that access that is taken away counts at once. `author_association` would miss private members. */
export function accessCheck({ octokit, at }: Remote): MaySteer {
  const known = new Map<string, Promise<boolean>>();
  const lookUp = async (username: string): Promise<boolean> => {
    const answer = await unless([404], octokit.rest.repos.getCollaboratorPermissionLevel({ ...at, username }));
    return answer?.data.permission === "admin" || answer?.data.permission === "write";
  };
  return async (actor) => {
    if (actor?.__typename !== "User") return false;
    const answer = known.get(actor.login) ?? lookUp(actor.login);
    known.set(actor.login, answer);
    return await answer;
  };
}

/** An override is for the commit that its admin saw, and a push may have come between the comment and this reading. */
export async function standingToOverride(
  remote: Remote,
  command: Command,
  pull: PullFacts | null,
): Promise<Pick<Command, "isAdmin" | "sawHead">> {
  const { octokit, at, appId } = remote;
  const { data } = await octokit.rest.repos.getCollaboratorPermissionLevel({ ...at, username: command.by });
  const query = {
    ...at,
    ref: pull?.head ?? "",
    app_id: appId,
    check_name: gateCheckName(remote),
    filter: "all",
    per_page: 100,
  } as const;
  const runs = pull ? await octokit.paginate(octokit.rest.checks.listForRef, query) : [];
  return {
    isAdmin: data.permission === "admin",
    sawHead: runs.some(({ started_at }) => Date.parse(started_at ?? "") <= command.at),
  };
}
