import type { Pull, PullRequest, Review } from "./records.ts";
import { unprocessable } from "./review-threads.ts";
import type { Act } from "./world.ts";

export function announceReview(
  { world, repo, actor }: Act,
  issue: PullRequest,
  review: Review,
  action: "submitted" | "edited" | "dismissed",
  details?: object,
): void {
  issue.updatedAt = review.updatedAt = world.now();
  world.emit("event", { name: "pull_request_review", action, repo, sender: actor.account, issue, review, details });
}

/** The last word of each reviewer who can push. A dismissal does not bring an earlier verdict back. */
export function standingVerdicts(pull: Pull): Review[] {
  const verdicts = pull.reviews.filter((it) => it.isBinding && it.state !== "PENDING" && it.state !== "COMMENTED");
  const latest = new Map(verdicts.map((review) => [review.author, review]));
  return [...latest.values()].filter((review) => review.state !== "DISMISSED");
}

export function dismissReview(act: Act, issue: PullRequest, review: Review): void {
  if (review.state !== "APPROVED" && review.state !== "CHANGES_REQUESTED") {
    throw unprocessable(`Can not dismiss a ${review.state.toLowerCase()} pull request review`);
  }
  review.state = "DISMISSED";
  announceReview(act, issue, review, "dismissed");
}
