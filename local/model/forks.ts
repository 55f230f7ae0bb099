import type { Pull, Repository } from "./records.ts";
import type { World } from "./world.ts";

export function forkOf(world: World, repo: Repository, login: string): Repository | undefined {
  const owner = world.accounts.get(login.toLowerCase());
  return [...world.repositories.values()].find((it) => it.parent === repo && it.owner === owner);
}

/** Where REF, OWNER:REF or OWNER:NAME:REF points, seen from `repo`. */
export function locate(world: World, repo: Repository, label: string): { home?: Repository; name: string } {
  const parts = label.split(":");
  const [name = "", login = repo.owner.login] = [parts.pop(), parts[0]];
  return { home: login.toLowerCase() === repo.owner.login.toLowerCase() ? repo : forkOf(world, repo, login), name };
}

export function headLabel({ headRepo, head }: Pick<Pull, "headRepo" | "head">): string {
  return `${headRepo.owner.login}:${head}`;
}
