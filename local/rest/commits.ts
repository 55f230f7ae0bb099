import { type Commit, readCommit } from "../git/commits.ts";
import { type Diff, diff } from "../git/diff.ts";
import { commitsBetween, history, mergeBase } from "../git/history.ts";
import { EMPTY_TREE } from "../git/store.ts";
import { type Call, raw, type Reply, type Routes } from "../http/call.ts";
import { apiUrl, type Json, type Place, webUrl } from "../json/accounts.ts";
import { commitJson, encodePath, fileDiffJson } from "../json/git.ts";
import { branchTip, requireCommit, resolveCommit } from "../model/commits.ts";
import { locate } from "../model/forks.ts";
import { shortName } from "../model/refs.ts";
import { found, Refusal } from "../model/refusal.ts";
import { rulesetsFor } from "../model/rulesets.ts";

export const MAX_LISTED_FILES = 3000;
const MAX_FILES = 300;
const MAX_DIFF_LINES = 20_000;
const MAX_UNPAGED_COMMITS = 250;

export async function commitBySha(place: Place, sha: string): Promise<Json> {
  return commitJson(place, await readCommit(place.repo.git, sha));
}

export function diffReply({ text, files }: Diff): Reply {
  if (files.length > MAX_FILES || text.split("\n").length > MAX_DIFF_LINES) {
    throw new Refusal(
      406,
      `Sorry, the diff exceeded the maximum number of files (${MAX_FILES}) or lines (${MAX_DIFF_LINES}).`,
    );
  }
  return raw(text, "application/vnd.github.diff; charset=utf-8");
}

async function compare(call: Call): Promise<Reply> {
  const place = call.read("contents");
  const { repo } = place;
  const range = call.param("range");
  const [baseName = "", headName = ""] = range.split("...");
  const commitAt = async (label: string): Promise<Commit> => {
    const { home, name } = locate(place.world, repo, label);
    return found(await resolveCommit(found(home), name));
  };
  const [base, head] = [await commitAt(baseName), await commitAt(headName)];
  const fork = found(
    await mergeBase(repo.git, base.sha, head.sha),
    `No common ancestor between ${baseName} and ${headName}.`,
  );
  const [ahead, behind, changes] = await Promise.all([
    commitsBetween(repo.git, base.sha, head.sha),
    commitsBetween(repo.git, head.sha, base.sha),
    diff(repo.git, fork, head.sha),
  ]);
  if (call.accepts("diff")) return diffReply(changes);
  const page = `${webUrl(place)}/compare/${encodePath(range)}`;
  const [ifAhead, ifNot] = behind.length > 0 ? ["diverged", "behind"] : ["ahead", "identical"];
  const files = Number(call.query("page") ?? 1) > 1 ? [] : changes.files.slice(0, MAX_FILES);
  const summary = {
    url: `${apiUrl(place)}/compare/${encodePath(range)}`,
    html_url: page,
    permalink_url: page,
    diff_url: `${page}.diff`,
    patch_url: `${page}.patch`,
    base_commit: commitJson(place, base),
    merge_base_commit: await commitBySha(place, fork),
    status: ahead.length > 0 ? ifAhead : ifNot,
    ahead_by: ahead.length,
    behind_by: behind.length,
    total_commits: ahead.length,
    files: files.map((file) => fileDiffJson(place, file, head.sha)),
  };
  const listed = (call.query("page") ?? call.query("per_page")) ? ahead : ahead.slice(-MAX_UNPAGED_COMMITS);
  return call.page(
    listed,
    (sha) => commitBySha(place, sha),
    (commits) => ({ ...summary, commits }),
    MAX_UNPAGED_COMMITS,
  );
}

async function getCommit(call: Call): Promise<Reply> {
  const place = call.read("contents");
  const commit = await requireCommit(place.repo, call.param("ref"));
  if (call.accepts("sha")) return raw(commit.sha, "application/vnd.github.sha; charset=utf-8");
  const changes = await diff(place.repo.git, commit.parents[0] ?? EMPTY_TREE, commit.sha);
  if (call.accepts("diff")) return diffReply(changes);
  const sum = (key: "additions" | "deletions"): number => changes.files.reduce((total, file) => total + file[key], 0);
  const stats = {
    additions: sum("additions"),
    deletions: sum("deletions"),
    total: sum("additions") + sum("deletions"),
  };
  const wrap = (files: unknown[]): Json => ({ ...commitJson(place, commit), stats, files });
  return call.page(
    changes.files.slice(0, MAX_LISTED_FILES),
    (file) => fileDiffJson(place, file, commit.sha),
    wrap,
    MAX_FILES,
  );
}

function branchJson({ repo }: Place, name: string, commit: Json): Json {
  return { name, commit, protected: rulesetsFor(repo, `refs/heads/${name}`).length > 0 };
}

export const commitRoutes: Routes = {
  "GET REPO/compare/:range{.+}": compare,
  "GET REPO/commits": async (call) => {
    const place = call.read("contents");
    const head = found(await resolveCommit(place.repo, call.query("sha") ?? "HEAD"));
    return call.page(await history(place.repo.git, head.sha, call.query("path")), (sha) => commitBySha(place, sha));
  },
  "GET REPO/commits/:ref{.+}": getCommit,
  "GET REPO/branches": (call) => {
    const place = call.read("contents");
    const branches = [...place.repo.git.refs].filter(([ref]) => ref.startsWith("refs/heads/"));
    branches.sort(([a], [b]) => (a < b ? -1 : 1));
    return call.page(branches, ([ref, sha]) =>
      branchJson(place, shortName(ref), { sha, url: `${apiUrl(place)}/commits/${sha}` }),
    );
  },
  "GET REPO/branches/:branch{.+}": async (call) => {
    const place = call.read("contents");
    const name = call.param("branch");
    const commit = await commitBySha(place, found(branchTip(place.repo, name), "Branch not found"));
    const self = `${apiUrl(place)}/branches/${encodePath(name)}`;
    return {
      ...branchJson(place, name, commit),
      _links: { self, html: `${webUrl(place)}/tree/${encodePath(name)}` },
      protection: { enabled: false },
      protection_url: `${self}/protection`,
    };
  },
};
