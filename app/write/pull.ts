// Opens a quest's pull request, and posts security's review on it.
import type { Ledger, QuestLedger, Review } from "../../core/ledger.ts";
import { questBranch } from "../../core/names.ts";
import { isRefusal, unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import { keyOf, marker } from "../wording/markers.ts";
import { findingComment, pullTitle, reviewBody } from "../wording/pull.ts";
import { marked } from "./comments.ts";

const START = marker("summary");
const END = marker("end");

/** Resolves to the pull request's number. In one that exists, what people wrote around the summary stays. */
export async function openPull(remote: Remote, ledger: QuestLedger, summary: string): Promise<number> {
  const { octokit, at } = remote;
  const head = questBranch(ledger.number);
  const body = `${START}\n${summary}\n\n${END}`;
  let existing: { number: number; body: string | null } | undefined;
  if (ledger.pull) {
    existing = (await octokit.rest.pulls.get({ ...at, pull_number: ledger.pull.number })).data;
  } else {
    try {
      return (await octokit.rest.pulls.create({ ...at, head, base: ledger.quest.base, title: pullTitle(ledger), body }))
        .data.number;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const query = { ...at, head: `${at.owner}:${head}`, base: ledger.quest.base, state: "open" } as const;
      [existing] = (await octokit.rest.pulls.list(query)).data;
      if (!existing) throw error;
    }
  }
  const old = existing.body ?? "";
  const [from, to] = [old.indexOf(START), old.lastIndexOf(END)];
  const updated = from < 0 || to < from ? old : old.slice(0, from) + body + old.slice(to + END.length);
  if (updated !== old)
    await unless([422], octokit.rest.pulls.update({ ...at, pull_number: existing.number, body: updated }));
  return existing.number;
}

/** Always a comment: GitHub refuses an App's approval of its own pull request, and a bot's must not fill a person's. */
export async function postReview(remote: Remote, ledger: Ledger, review: Review, mayExist: boolean): Promise<void> {
  if (!ledger.pull) return;
  const { octokit } = remote;
  const pull = { ...remote.at, pull_number: ledger.pull.number };
  const key = `review-${review.head}-${review.mergeBase}-${encodeURIComponent(review.required)}`;
  if (mayExist) {
    const posted = await octokit.paginate(octokit.rest.pulls.listReviews, { ...pull, per_page: 100 });
    if (posted.some(({ body, user }) => user?.type === "Bot" && keyOf(body) === key)) return;
  }
  const post = async (isPlaced: (finding: Review["findings"][number]) => boolean): Promise<boolean> => {
    const { placed = [], unplaced = [] } = Object.groupBy(review.findings, (finding) =>
      isPlaced(finding) ? "placed" : "unplaced",
    );
    const comments = placed.map((finding) => ({
      path: finding.path ?? "",
      line: finding.line,
      side: "RIGHT",
      body: findingComment(finding),
    }));
    const body = marked(key, reviewBody(ledger, review, unplaced));
    await octokit.rest.pulls.createReview({ ...pull, commit_id: review.head, event: "COMMENT", body, comments });
    return true;
  };

  const files = review.findings.some(({ path, line }) => path && line)
    ? await octokit.paginate(octokit.rest.pulls.listFiles, { ...pull, per_page: 100 })
    : [];
  const patches = new Map(files.map(({ filename, patch }) => [filename, patch]));
  // One comment outside the diff fails the whole review, and the diff can move under us.
  const posted = await unless(
    [422],
    post(({ path = "", line = 0 }) => shows(patches.get(path) ?? "", line)),
  );
  if (!posted) await post(() => false);
}

function shows(patch: string, line: number): boolean {
  return [...patch.matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)].some(
    ([, start, length = "1"]) => line >= Number(start) && line < Number(start) + Number(length),
  );
}
