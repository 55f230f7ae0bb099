import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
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
