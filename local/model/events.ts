import type { Commit } from "../git/commits.ts";
import type { PathChange } from "../git/trees.ts";
import type {
  Account,
  CheckRun,
  CheckSuite,
  Comment,
  CommitStatus,
  Issue,
  Label,
  LinkChange,
  MergeGroup,
  PullRequest,
  Relation,
  Repository,
  Review,
  ReviewComment,
  ReviewThread,
  Run,
} from "./records.ts";

export interface PushedCommit {
  commit: Commit;
  changes: PathChange[];
}

export interface Push {
  ref: string;
  before: string;
  after: string;
  isForced: boolean;
  commits: PushedCommit[];
  head?: PushedCommit;
}

/** Something that happened, named as its webhook is. `details` go into the payload as they are. */
export type GitHubEvent = { repo: Repository; sender: Account } & (
  | { name: "issues"; action: string; issue: Issue; label?: Label; details?: object }
  | { name: "pull_request"; action: string; issue: PullRequest; label?: Label; reviewer?: Account; details?: object }
  | { name: "issue_comment"; action: string; comment: Comment; details?: object }
  | {
      name: "pull_request_review";
      action: "submitted" | "edited" | "dismissed";
      issue: PullRequest;
      review: Review;
      details?: object;
    }
  | {
      name: "sub_issues" | "issue_dependencies";
      action: `${Relation}_${LinkChange}`;
      relation: Relation;
      issue: Issue;
      other: Issue;
    }
  | { name: "pull_request_review_comment"; action: string; comment: ReviewComment; details?: object }
  | { name: "pull_request_review_thread"; action: "resolved" | "unresolved"; issue: PullRequest; thread: ReviewThread }
  | {
      name: "check_run";
      action: "created" | "completed" | "rerequested" | "requested_action";
      checkRun: CheckRun;
      details?: object;
    }
  | { name: "check_suite"; action: "completed" | "rerequested"; suite: CheckSuite }
  | { name: "status"; commit: Commit; status: CommitStatus }
  | { name: "merge_group"; action: "checks_requested" | "destroyed"; group: MergeGroup; details?: object }
  | { name: "workflow_run"; action: "requested" | "in_progress" | "completed"; run: Run }
  | { name: "push"; push: Push }
);
