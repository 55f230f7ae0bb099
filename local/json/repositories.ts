import type { Ruleset } from "../model/records.ts";
import { apiUrl, type Json, links, nodeId, type Place, timestamp, userJson, webUrl } from "./accounts.ts";

const PLAIN_LINKS =
  "contributors deployments downloads events forks hooks languages merges stargazers subscribers subscription tags teams";

const LINKS = {
  ...Object.fromEntries(PLAIN_LINKS.split(" ").map((name) => [name, name])),
  archive: "{archive_format}{/ref}",
  assignees: "assignees{/user}",
  blobs: "git/blobs{/sha}",
  branches: "branches{/branch}",
  collaborators: "collaborators{/collaborator}",
  comments: "comments{/number}",
  commits: "commits{/sha}",
  compare: "compare/{base}...{head}",
  contents: "contents/{+path}",
  git_commits: "git/commits{/sha}",
  git_refs: "git/refs{/sha}",
  git_tags: "git/tags{/sha}",
  issue_comment: "issues/comments{/number}",
  issue_events: "issues/events{/number}",
  issues: "issues{/number}",
  keys: "keys{/key_id}",
  labels: "labels{/name}",
  milestones: "milestones{/number}",
  notifications: "notifications{?since,all,participating}",
  pulls: "pulls{/number}",
  releases: "releases{/id}",
  statuses: "statuses/{sha}",
  trees: "git/trees{/sha}",
};

const CONSTANTS = {
  description: null,
  homepage: null,
  language: null,
  license: null,
  mirror_url: null,
  topics: [],
  archived: false,
  disabled: false,
  is_template: false,
  has_issues: true,
  has_projects: false,
  has_wiki: false,
  has_pages: false,
  has_downloads: false,
  has_discussions: false,
  size: 0,
  forks: 0,
  forks_count: 0,
  watchers: 0,
  watchers_count: 0,
  stargazers_count: 0,
};

export function repositoryJson(place: Place): Json {
  const { world, repo } = place;
  const openIssues = repo.issues.reduce((count, issue) => count + (issue.closed ? 0 : 1), 0);
  return {
    id: repo.id,
    node_id: nodeId("R", repo.id),
    name: repo.name,
    full_name: repo.fullName,
    owner: userJson(world, repo.owner),
    fork: repo.parent !== undefined,
    private: repo.visibility !== "public",
    visibility: repo.visibility,
    default_branch: repo.defaultBranch,
    url: apiUrl(place),
    html_url: webUrl(place),
    clone_url: `${webUrl(place)}.git`,
    git_url: `${webUrl(place)}.git`,
    ssh_url: `${webUrl(place)}.git`,
    svn_url: webUrl(place),
    open_issues: openIssues,
    open_issues_count: openIssues,
    created_at: timestamp(repo.createdAt),
    updated_at: timestamp(repo.createdAt),
    pushed_at: timestamp(repo.pushedAt),
    ...CONSTANTS,
    ...links(apiUrl(place), LINKS),
  };
}

export function rulesetJson({ repo }: Place, ruleset: Ruleset): Json {
  return { ...ruleset, node_id: nodeId("RRS", ruleset.id), source_type: "Repository", source: repo.fullName };
}
