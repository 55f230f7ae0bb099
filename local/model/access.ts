import type { Account, Actor, Caller, Grant, Issue, Permissions, Repository, Role } from "./records.ts";
import { Refusal } from "./refusal.ts";

const ROLES: Role[] = ["none", "read", "triage", "write", "maintain", "admin"];

export function isActor(caller: Caller): caller is Actor {
  return "account" in caller;
}

export function grantedRole(repo: Repository, account: Account): Role {
  return repo.roles.get(account) ?? (repo.parent ? "none" : account.role);
}

/** Anyone reads a public repository, and any member of the organisation an internal one. */
export function roleIn(repo: Repository, account: Account): Role {
  const role = grantedRole(repo, account);
  const isOpen = repo.visibility === "public" || (repo.visibility === "internal" && account.role !== "none");
  return role === "none" && isOpen ? "read" : role;
}

export function covers(grant: Grant, repo: Repository): boolean {
  return grant.repositoryIds?.includes(repo.id) ?? repo.isInstalled;
}

export function isAtLeast(role: Role, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

export function allows(permissions: Permissions, scope: string, level: "read" | "write"): boolean {
  return permissions[scope] === "write" || permissions[scope] === level;
}

/** The permission that covers an issue's comments and labels. */
export function scopeOf(issue: Issue): string {
  return issue.pull ? "pull_requests" : "issues";
}

/** A token needs `level` on `scope`; a person needs `role`. */
export function has(caller: Caller, repo: Repository, scope: string, level: "read" | "write", role: Role): boolean {
  if (!isActor(caller)) return false;
  const { grant, through, account } = caller;
  if (through && !(covers(through, repo) && allows(through.permissions, scope, level))) return false;
  if (!grant) return isAtLeast(roleIn(repo, account), role);
  return covers(grant, repo) && allows(grant.permissions, scope, level);
}

/** As on GitHub, reading a public repository takes no permission. */
export function canRead(caller: Caller, repo: Repository, scope: string): boolean {
  return repo.visibility === "public" || has(caller, repo, scope, "read", "read");
}

export function canWrite(caller: Caller, repo: Repository, scope: string, role: Role = "write"): boolean {
  return has(caller, repo, scope, "write", role);
}

export function forbidden(caller: Caller): Refusal {
  if (!isActor(caller)) return new Refusal(401, "Requires authentication");
  return new Refusal(
    403,
    `Resource not accessible by ${(caller.grant ?? caller.through) ? "integration" : "personal access token"}`,
  );
}

/** The repository, unless the caller may not even know of it. */
export function visible(caller: Caller, repo: Repository | undefined): Repository | undefined {
  return repo && canRead(caller, repo, "metadata") ? repo : undefined;
}

export function readableIssues<T extends Issue>(caller: Caller, issues: T[]): T[] {
  return issues.filter((issue) => canRead(caller, issue.repo, scopeOf(issue)));
}

export function mayChangeWorkflows(actor: Actor): boolean {
  const grant = actor.grant ?? actor.through;
  return !grant || allows(grant.permissions, "workflows", "write");
}
