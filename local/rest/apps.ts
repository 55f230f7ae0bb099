import { z } from "zod";
import { tokenOf } from "../http/authenticate.ts";
import { type Call, Reply, type Routes } from "../http/call.ts";
import { appJson, installationJson, profileJson, timestamp, userJson } from "../json/accounts.ts";
import { repositoryJson } from "../json/repositories.ts";
import { allows, canWrite, covers, forbidden, grantedRole, has, isAtLeast, roleIn } from "../model/access.ts";
import type { Grant, Permissions, Repository, Role } from "../model/records.ts";
import { found, invalid, Refusal } from "../model/refusal.ts";
import { createFork } from "../model/repositories.ts";
import type { World } from "../model/world.ts";

const TOKEN_LIFE_MS = 3_600_000;

const TokenRequest = z.object({
  repositories: z.array(z.string()).max(500).optional(),
  repository_ids: z.array(z.int()).max(500).optional(),
  permissions: z.record(z.string(), z.enum(["read", "write"])).optional(),
});

const METHOD_SETTINGS = [
  ["merge", "allow_merge_commit"],
  ["squash", "allow_squash_merge"],
  ["rebase", "allow_rebase_merge"],
] as const;

const Settings = z.partialRecord(
  z.enum(["delete_branch_on_merge", ...METHOD_SETTINGS.map(([, key]) => key)]),
  z.boolean(),
);

const NewFork = z.strictObject({ name: z.string().regex(/^[\w.-]+$/), default_branch_only: z.boolean() }).partial();

function asApp({ caller, world }: Call): World {
  if (caller.kind !== "app") throw new Refusal(401, "A JSON web token could not be decoded");
  return world;
}

function asInstallation(call: Call): Grant {
  const { grant } = call.actor;
  if (!grant) throw new Refusal(403, "You must authenticate with an installation access token.");
  return grant;
}

function ownInstallation(call: Call): World {
  const world = asApp(call);
  return found(call.number("id") === world.installationId ? world : undefined);
}

function createToken(call: Call): Reply {
  const world = ownInstallation(call);
  const { app } = world;
  const { repositories: names = [], repository_ids: ids = [], permissions: asked } = call.body(TokenRequest);
  const permissions: Permissions = { metadata: "read", ...(asked ?? app.permissions) };
  if (!Object.entries(permissions).every(([scope, level]) => allows(app.permissions, scope, level))) {
    throw new Refusal(422, "The permissions requested are not granted to this installation.");
  }
  const all = world.installedRepositories;
  const chosen = [...names, ...ids].map((key) => {
    const repo = all.find((it) => it.id === key || it.name.toLowerCase() === String(key).toLowerCase());
    if (repo) return repo;
    throw new Refusal(
      422,
      "There is at least one repository that does not exist or is not accessible to the parent installation.",
    );
  });
  const isNarrowed = chosen.length > 0;
  const expiresAt = world.now() + TOKEN_LIFE_MS;
  const grant = { permissions, repositoryIds: isNarrowed ? chosen.map((repo) => repo.id) : undefined, expiresAt };
  return new Reply(201, {
    token: world.issueToken({ kind: "installation", account: app.bot, integration: app, grant }),
    expires_at: timestamp(expiresAt),
    permissions,
    repository_selection: isNarrowed ? "selected" : world.repositorySelection,
    repositories: isNarrowed ? chosen.map((repo) => repositoryJson({ world, repo })) : undefined,
  });
}

function roleFlags(role: Role): Record<string, boolean> {
  const flags = { admin: "admin", maintain: "maintain", push: "write", triage: "triage", pull: "read" } as const;
  return Object.fromEntries(Object.entries(flags).map(([flag, least]) => [flag, isAtLeast(role, least)]));
}

/** Only access that was given counts, not that a repository is public. */
function sharedWithApp({ actor, world }: Call): Repository[] {
  if (!actor.through) throw new Refusal(403, "You must authenticate with an access token authorized to a GitHub App.");
  return world.installedRepositories.filter((repo) => grantedRole(repo, actor.account) !== "none");
}

function permissionOf(call: Call): object {
  const { world, repo, actor } = call;
  if (!has(actor, repo, "metadata", "read", "write")) {
    throw new Refusal(403, "Must have push access to view collaborator permission.");
  }
  const login = call.param("login");
  const account = found(world.accounts.get(login.toLowerCase()), `${login} is not a user`);
  const role = account.type === "User" ? roleIn(repo, account) : "none";
  const role_name = role === "none" ? "" : role;
  const permission = (["admin", "write", "read"] as const).find((least) => isAtLeast(role, least)) ?? "none";
  return { permission, role_name, user: { ...userJson(world, account), role_name, permissions: roleFlags(role) } };
}

function getRepository(call: Call, repo = call.repo): object {
  const { world, caller } = call;
  const parent = repo.parent && repositoryJson({ world, repo: repo.parent });
  return {
    ...repositoryJson({ world, repo }),
    parent,
    source: parent,
    permissions: caller.kind === "user" ? roleFlags(roleIn(repo, caller.account)) : undefined,
    // Merge settings are shown only to those who can push.
    ...(canWrite(caller, repo, "contents") && {
      ...Object.fromEntries(METHOD_SETTINGS.map(([method, key]) => [key, repo.mergeMethods.includes(method)])),
      allow_auto_merge: false,
      delete_branch_on_merge: repo.deletesBranchOnMerge,
    }),
    network_count: 0,
    subscribers_count: 0,
  };
}

export const appRoutes: Routes = {
  "GET /app": (call) => ({ ...appJson(asApp(call), call.world.app), installations_count: 1 }),
  "GET /app/installations": (call) => call.page([asApp(call)], installationJson),
  "GET /app/installations/:id": (call) => installationJson(ownInstallation(call)),
  "POST /app/installations/:id/access_tokens": createToken,
  "GET REPO/installation": (call) => {
    const repo = asApp(call).repository(call.param("owner"), call.param("repo"));
    return installationJson(found(repo?.isInstalled ? call.world : undefined));
  },
  "GET /installation/repositories": (call) => {
    const { world } = call;
    const grant = asInstallation(call);
    const repos = [...world.repositories.values()].filter((repo) => covers(grant, repo));
    const more = { repository_selection: grant.repositoryIds ? "selected" : world.repositorySelection };
    return call.countedPage("repositories", repos, (repo) => repositoryJson({ world, repo }), more);
  },
  "DELETE /installation/token": (call) => {
    asInstallation(call);
    call.world.revoke(tokenOf(call.request) ?? "");
    return new Reply(204);
  },
  "GET /user": ({ world, actor }) => {
    if (actor.grant) throw forbidden(actor);
    return profileJson(world, actor.account);
  },
  "GET /user/installations": (call) =>
    call.countedPage("installations", sharedWithApp(call).length > 0 ? [call.world] : [], installationJson),
  "GET /user/installations/:id/repositories": (call) => {
    const { world, actor } = call;
    return call.countedPage(
      "repositories",
      found(call.number("id") === world.installationId ? sharedWithApp(call) : undefined),
      (repo) => ({
        ...repositoryJson({ world, repo }),
        permissions: roleFlags(roleIn(repo, actor.account)),
      }),
    );
  },
  "GET /users/:login": (call) =>
    profileJson(call.world, found(call.world.accounts.get(call.param("login").toLowerCase()))),
  "GET REPO": getRepository,
  "PATCH REPO": (call) => {
    const { repo } = call.write("administration", "admin");
    const settings = call.body(Settings);
    const allowed = METHOD_SETTINGS.filter(([method, key]) => settings[key] ?? repo.mergeMethods.includes(method));
    if (allowed.length === 0) throw invalid("Repository", "Sorry, you need to allow at least one merge strategy.");
    repo.mergeMethods = allowed.map(([method]) => method);
    repo.deletesBranchOnMerge = settings.delete_branch_on_merge ?? repo.deletesBranchOnMerge;
    return getRepository(call);
  },
  "POST REPO/forks": async (call) => {
    const { actor } = call;
    // An App would have to be installed on the fork's owner too.
    if (actor.grant) throw forbidden(actor);
    const { name = call.repo.name, default_branch_only: isDefaultOnly = false } = call.body(NewFork);
    return new Reply(
      202,
      getRepository(call, await createFork({ ...call.read("contents"), actor }, name, isDefaultOnly)),
    );
  },
  "GET REPO/collaborators/:login/permission": permissionOf,
};
