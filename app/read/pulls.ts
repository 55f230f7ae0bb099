import { LRUCache } from "lru-cache";
import { isTeamFile } from "../../agents/loader/index.ts";
import type { PullFacts } from "../../core/facts.ts";
import { issueOfBranch, QUEST_TRAILER } from "../../core/names.ts";
import type { Rules } from "../../core/rules.ts";
import { fold } from "../../core/text.ts";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import type { MaySteer } from "./access.ts";
import type { PullNode } from "./queries.ts";

const PAGES = 10;
/** A comparison lists no more files than this. */
const LISTED_FILES = 300;
const TRAILER = new RegExp(`^${QUEST_TRAILER}: \\d+`, "m");

export interface Comparison {
  mergeBase: string | null;
  holdsQuestCommits: boolean;
  changesTeam: boolean;
  /** Null when there are too many to list. */
  commits: string[] | null;
}

/** Two commits always compare the same way. */
const comparisons = new LRUCache<string, Comparison>({
  maxSize: 200_000,
  sizeCalculation: ({ commits }) => (commits?.length ?? 0) + 10,
});

export async function compare(
  remote: Remote,
  { baseRef, headRefOid }: { baseRef: { target: { oid: string } } | null; headRefOid: string },
): Promise<Comparison> {
  const basehead = `${baseRef?.target.oid}...${headRefOid}`;
  const key = `${remote.id}:${basehead}`;
  const known = comparisons.get(key);
  if (known) return known;

  const commits: string[] = [];
  let holdsQuestCommits = false;
  let changesTeam = false;
  for (let page = 1; ; page++) {
    const request = { ...remote.at, basehead, per_page: 100, page };
    const answer = baseRef && (await unless([404, 422], remote.octokit.rest.repos.compareCommitsWithBasehead(request)));
    if (!answer) return { mergeBase: null, holdsQuestCommits: true, changesTeam, commits: null };
    const { data } = answer;
    commits.push(...data.commits.map(({ sha }) => sha));
    holdsQuestCommits ||= data.commits.some(({ commit }) => TRAILER.test(commit.message));
    const { files = [] } = data;
    const paths = files.flatMap(({ filename, previous_filename }) => [filename, previous_filename ?? ""]);
    changesTeam ||= files.length >= LISTED_FILES || paths.some(isTeamFile);
    const complete = commits.length >= data.total_commits;
    if (!complete && page < PAGES) continue;
    const comparison = {
      mergeBase: data.merge_base_commit.sha,
      // What was not read may hold some.
      holdsQuestCommits: holdsQuestCommits || !complete,
      changesTeam,
      commits: complete ? commits : null,
    };
    comparisons.set(key, comparison);
    return comparison;
  }
}

export async function readPull(remote: Remote, node: PullNode, maySteer: MaySteer, rules: Rules): Promise<PullFacts> {
  const pull = {
    number: node.number,
    head: node.headRefOid,
    base: node.baseRefName,
    branch: node.isCrossRepository ? null : node.headRefName,
  };
  if (node.state !== "OPEN") {
    const state = node.state === "MERGED" ? "merged" : "closed";
    return { ...pull, state, mergeBase: null, holdsQuestCommits: false, onRequest: null };
  }
  const [{ mergeBase, holdsQuestCommits }, onRequest] = await Promise.all([
    compare(remote, node),
    whyOnRequest(node, maySteer, rules),
  ]);
  return { ...pull, state: "open", mergeBase, holdsQuestCommits, onRequest };
}

async function whyOnRequest(node: PullNode, maySteer: MaySteer, { config }: Rules): Promise<PullFacts["onRequest"]> {
  if (node.isCrossRepository) return "fork";
  // The hub opens one of its own only when a maintainer asks, as with `/quest role`.
  if (node.viewerDidAuthor && issueOfBranch(node.headRefName) === undefined) return null;
  if (node.isDraft) return "draft";
  const bare = (login: string): string => fold(login).replace(/\[bot]$/, "");
  if (node.author?.__typename === "Bot")
    return config.gate.trusted_bots.map(bare).includes(bare(node.author.login)) ? null : "bot";
  return (await maySteer(node.author)) ? null : "outsider";
}
