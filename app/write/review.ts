// Posts a gate review on its pull request, and keeps earlier ones in step.
import type { Ledger, Review } from "../../core/ledger.ts";
import type { Finding } from "../../core/verdict.ts";
import { unless } from "../github/errors.ts";
import { mutateAll, type Mutation } from "../github/mutations.ts";
import type { Remote } from "../github/remote.ts";
import { readThreads } from "../read/threads.ts";
import { keyOf } from "../wording/markers.ts";
import { findingComment, reviewBody } from "../wording/pull.ts";
import { marked } from "./comments.ts";

/** Never an approval: GitHub refuses an App's of its own pull request, and a bot's must not fill a person's. */
export async function postReview(remote: Remote, ledger: Ledger, review: Review, mayExist: boolean): Promise<void> {
  if (!ledger.pull) return;
  const { octokit } = remote;
  const pull = { ...remote.at, pull_number: ledger.pull.number };
  const judge = encodeURIComponent(review.required);
  const key = `review-${review.head}-${review.mergeBase}-${judge}`;
  const earlier = ledger.reviews.filter(
    (each) => each !== review && each.required === review.required && each.postedOn !== null,
  );
  const findingKey = ({ id }: Finding): string => `finding-${judge}-${id}`;

  // A finding keeps its one thread for as long as it is open.
  const threads = earlier.some(({ findings }) => findings.length > 0)
    ? await readThreads(remote, pull.pull_number)
    : [];
  const own = threads.flatMap(({ id, isResolved, comments: [root] }) => {
    const found = root.viewerDidAuthor ? keyOf(root.body) : undefined;
    return found?.startsWith(`finding-${judge}-F`) ? [{ id, isResolved, found }] : [];
  });
  const open = new Set(review.findings.map(findingKey));
  const fixed = own.filter(({ isResolved, found }) => !isResolved && !open.has(found));
  await mutateAll(
    remote,
    fixed.map(({ id }): Mutation => ["resolveReviewThread", { threadId: id }]),
  );
  const isPersons = !ledger.quest || ledger.quest.fixes !== null;
  if (isPersons && review.approved && earlier.some(({ approved }) => !approved)) {
    await withdrawRequests(remote, pull.pull_number, "The findings are fixed.", `-${judge}`);
  }
  if (mayExist && (await ownReviews(remote, pull.pull_number)).some((each) => each.key === key)) return;

  const post = async (
    event: "COMMENT" | "REQUEST_CHANGES",
    isPlaced: (finding: Finding) => boolean,
  ): Promise<boolean> => {
    const { placed = [], unplaced = [] } = Object.groupBy(review.findings, (finding) =>
      isPlaced(finding) ? "placed" : "unplaced",
    );
    const comments = placed.map((finding) => ({
      path: finding.path ?? "",
      line: finding.line,
      side: "RIGHT",
      body: marked(findingKey(finding), findingComment(finding)),
    }));
    const body = marked(key, reviewBody(ledger, review, unplaced));
    await octokit.rest.pulls.createReview({ ...pull, commit_id: review.head, event, body, comments });
    return true;
  };
  const fresh = review.findings.filter(
    (finding) => finding.path && finding.line && !own.some(({ found }) => found === findingKey(finding)),
  );
  const files =
    fresh.length > 0 ? await octokit.paginate(octokit.rest.pulls.listFiles, { ...pull, per_page: 100 }) : [];
  const patches = new Map(files.map(({ filename, patch }) => [filename, patch]));
  const isInDiff = (finding: Finding): boolean =>
    fresh.includes(finding) && shows(patches.get(finding.path ?? "") ?? "", finding.line ?? 0);
  const event = isPersons && !review.approved && !ledger.bypassedBy ? "REQUEST_CHANGES" : "COMMENT";
  // One comment outside the diff fails the whole review, and the diff can move under us. The App's own takes only comments.
  if (
    (await unless([422], post(event, isInDiff))) ??
    (await unless(
      [422],
      post(event, () => false),
    ))
  )
    return;
  await post("COMMENT", () => false);
}

/** `suffix` narrows it to one judge's. */
export async function withdrawRequests(
  remote: Remote,
  pull_number: number,
  message: string,
  suffix = "",
): Promise<void> {
  for (const { id, key, state } of await ownReviews(remote, pull_number)) {
    if (state !== "CHANGES_REQUESTED" || !key.endsWith(suffix)) continue;
    await unless(
      [403, 404, 422],
      remote.octokit.rest.pulls.dismissReview({ ...remote.at, pull_number, review_id: id, message }),
    );
  }
}

async function ownReviews(
  { octokit, at }: Remote,
  pull_number: number,
): Promise<{ id: number; key: string; state: string }[]> {
  const reviews = await octokit.paginate(octokit.rest.pulls.listReviews, { ...at, pull_number, per_page: 100 });
  return reviews.flatMap(({ id, body, user, state }) => {
    const key = user?.type === "Bot" ? keyOf(body) : undefined;
    return key?.startsWith("review-") ? [{ id, key, state }] : [];
  });
}

function shows(patch: string, line: number): boolean {
  return [...patch.matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)].some(
    ([, start, length = "1"]) => line >= Number(start) && line < Number(start) + Number(length),
  );
}
