import { z } from "zod";
import type { Diff } from "../git/diff.ts";
import { commitsBetween } from "../git/history.ts";
import { type Call, Reply, type Routes } from "../http/call.ts";
import { fileDiffJson } from "../json/git.ts";
import { pullJson, pullSummaryJson } from "../json/pulls.ts";
import { requireCommit } from "../model/commits.ts";
import { headLabel } from "../model/forks.ts";
import { isPullRequest } from "../model/issues.ts";
import { mergeability, mergePull, NOT_COMPUTED } from "../model/merges.ts";
import { createPull, diffSinceFork, updatePull } from "../model/pulls.ts";
import type { PullRequest } from "../model/records.ts";
import { found, Refusal } from "../model/refusal.ts";
import { commitBySha, diffReply, MAX_LISTED_FILES } from "./commits.ts";
import { hasWantedState, inWantedOrder, issueOf, writeTo } from "./issues.ts";

const MAX_COMMITS = 250;

const NewPull = z.object({
  title: z.string(),
  head: z.string(),
  base: z.string(),
  body: z.string().nullish(),
  draft: z.boolean().optional(),
});
const PullChange = NewPull.pick({ title: true, base: true, body: true })
  .extend({ state: z.enum(["open", "closed"]) })
  .partial();
const Merge = z.object({
  merge_method: z.enum(["merge", "squash", "rebase"]).default("merge"),
  sha: z.string().optional(),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
});

export function pullOf(call: Call): PullRequest {
  const issue = issueOf(call);
  return found(isPullRequest(issue) ? issue : undefined);
}

function changesOf(call: Call): Promise<Diff> {
  const { pull } = pullOf(call);
  return diffSinceFork(call.repo, pull.baseSha, pull.headSha);
}

function listPulls(call: Call): Promise<Reply> {
  const place = call.read("pull_requests");
  // GitHub ignores a head filter that does not name the owner.
  const isAnyHead = !call.query("head")?.includes(":");
  const pulls = place.repo.issues
    .filter(isPullRequest)
    .filter((issue) => hasWantedState(call, issue) && call.wants("base", issue.pull.base))
    .filter(({ pull }) => isAnyHead || call.wants("head", headLabel(pull)));
  const sorted = inWantedOrder(call, pulls, call.wants("sort", "created") ? "desc" : "asc");
  return call.page(sorted, (issue) => pullSummaryJson(place, issue));
}

export const pullRoutes: Routes = {
  "GET REPO/pulls": listPulls,
  "POST REPO/pulls": async (call) => {
    if (call.read("contents").repo.barsActionsPulls && call.caller.kind === "job") {
      throw new Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.");
    }
    const issue = await createPull(call.write("pull_requests", "read"), call.body(NewPull));
    return new Reply(201, pullJson(call, issue, NOT_COMPUTED));
  },
  "GET REPO/pulls/:number{\\d+}": async (call) => {
    if (call.accepts("diff")) return diffReply(await changesOf(call));
    return pullJson(call, pullOf(call), await mergeability(call.repo, pullOf(call)));
  },
  "PATCH REPO/pulls/:number": async (call) => {
    const issue = pullOf(call);
    const input = call.body(PullChange);
    const isStateOnly = Object.keys(input).every((key) => key === "state");
    await updatePull(writeTo(call, issue, issue, isStateOnly ? "triage" : "write"), issue, input);
    return pullJson(call, issue, NOT_COMPUTED);
  },
  "GET REPO/pulls/:number/files": async (call) => {
    const { headSha } = pullOf(call).pull;
    return call.page((await changesOf(call)).files.slice(0, MAX_LISTED_FILES), (file) =>
      fileDiffJson(call, file, headSha),
    );
  },
  "GET REPO/pulls/:number/commits": async (call) => {
    const { baseSha, headSha } = pullOf(call).pull;
    const shas = await commitsBetween(call.repo.git, baseSha, headSha);
    return call.page(shas.slice(0, MAX_COMMITS), (sha) => commitBySha(call, sha));
  },
  "GET REPO/pulls/:number/merge": (call) => {
    found(pullOf(call).pull.merged);
    return new Reply(204);
  },
  "PUT REPO/pulls/:number/merge": async (call) => {
    const sha = await mergePull(call.write("contents"), pullOf(call), call.body(Merge));
    return { sha, merged: true, message: "Pull Request successfully merged" };
  },
  "GET REPO/commits/:ref{.+}/pulls": async (call) => {
    const { repo } = call.read("pull_requests");
    const { sha } = await requireCommit(repo, call.param("ref"));
    const holders: PullRequest[] = [];
    for (const issue of repo.issues.filter(isPullRequest)) {
      const { baseSha, headSha, merged } = issue.pull;
      if (issue.closed && !merged) continue;
      if (merged?.sha === sha || (await commitsBetween(repo.git, baseSha, headSha)).includes(sha)) holders.push(issue);
    }
    return call.page(holders, (issue) => pullSummaryJson(call, issue));
  },
};
