import { grantedRole } from "../model/access.ts";
import type { Account, Integration, Repository } from "../model/records.ts";
import type { World } from "../model/world.ts";

export type Json = Record<string, unknown>;

/** Where a rendered record lives. */
export interface Place {
  world: World;
  repo: Repository;
}

export function apiUrl({ world, repo }: Place): string {
  return `${world.url}/repos/${repo.fullName}`;
}

export function webUrl({ world, repo }: Place): string {
  return `${world.url}/${repo.fullName}`;
}

/** GitHub's timestamps stop at the second. */
export function timestamp(time: number | undefined): string | null {
  return time === undefined ? null : `${new Date(time).toISOString().slice(0, 19)}Z`;
}

export function nodeId(type: string, id: number | string): string {
  return `${type}_${id}`;
}

/** `{NAME_url: base/path}` for each entry. */
export function links(base: string, paths: Record<string, string>): Json {
  return Object.fromEntries(Object.entries(paths).map(([name, path]) => [`${name}_url`, `${base}/${path}`]));
}

const USER_LINKS = {
  followers: "followers",
  following: "following{/other_user}",
  gists: "gists{/gist_id}",
  starred: "starred{/owner}{/repo}",
  subscriptions: "subscriptions",
  organizations: "orgs",
  repos: "repos",
  events: "events{/privacy}",
  received_events: "received_events",
};

export function userJson(world: World, { id, login, type }: Account): Json {
  const url = `${world.url}/users/${encodeURIComponent(login)}`;
  return {
    login,
    id,
    node_id: nodeId("U", id),
    type,
    site_admin: false,
    avatar_url: `${url}/avatar`,
    gravatar_id: "",
    url,
    html_url: `${world.url}/${encodeURIComponent(login)}`,
    ...links(url, USER_LINKS),
  };
}

export function profileJson(world: World, account: Account): Json {
  const blank = ["name", "company", "blog", "location", "email", "hireable", "bio"];
  return {
    ...userJson(world, account),
    ...Object.fromEntries(blank.map((key) => [key, null])),
    ...Object.fromEntries(["public_repos", "public_gists", "followers", "following"].map((key) => [key, 0])),
    user_view_type: "public",
    created_at: timestamp(world.createdAt),
    updated_at: timestamp(world.createdAt),
  };
}

export function organizationJson(world: World, { id, login }: Account): Json {
  const url = `${world.url}/orgs/${login}`;
  const paths = ["repos", "events", "hooks", "issues", "members", "public_members", "avatar"];
  const related = links(url, Object.fromEntries(paths.map((path) => [path, path])));
  return { login, id, node_id: nodeId("O", id), url, description: null, ...related };
}

export function associationOf({ repo }: Place, account: Account): string {
  return grantedRole(repo, account) === "none" || account.type === "Bot" ? "NONE" : "COLLABORATOR";
}

export function clientId(app: Integration): string {
  return `Iv1.${app.id}`;
}

export function appJson(world: World, app: Integration): Json {
  return {
    id: app.id,
    slug: app.slug,
    client_id: clientId(app),
    node_id: nodeId("A", app.id),
    owner: userJson(world, world.organization),
    name: app.slug,
    description: null,
    external_url: `${world.url}/apps/${app.slug}`,
    html_url: `${world.url}/apps/${app.slug}`,
    created_at: timestamp(world.createdAt),
    updated_at: timestamp(world.createdAt),
    permissions: app.permissions,
    events: app.events,
  };
}

export function installationJson(world: World): Json {
  const { app, installationId: id, organization } = world;
  return {
    id,
    account: { ...profileJson(world, organization), name: organization.login, slug: organization.login },
    app_id: app.id,
    app_slug: app.slug,
    target_id: organization.id,
    target_type: "Organization",
    repository_selection: world.repositorySelection,
    permissions: app.permissions,
    events: app.events,
    single_file_name: null,
    access_tokens_url: `${world.url}/app/installations/${id}/access_tokens`,
    repositories_url: `${world.url}/installation/repositories`,
    html_url: `${world.url}/settings/installations/${id}`,
    created_at: timestamp(world.createdAt),
    updated_at: timestamp(world.createdAt),
    suspended_by: null,
    suspended_at: null,
  };
}
