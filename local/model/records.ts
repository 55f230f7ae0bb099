import type PQueue from "p-queue";
import type { Commit } from "../git/commits.ts";
import type { GitStore } from "../git/store.ts";

// Every time here is in milliseconds since the epoch.

export type Role = "none" | "read" | "triage" | "write" | "maintain" | "admin";
export type Visibility = "public" | "private" | "internal";
export type MergeMethod = "merge" | "squash" | "rebase";
export type Permissions = Record<string, "read" | "write">;

export interface Account {
  id: number;
  login: string;
  type: "User" | "Bot" | "Organization";
  /** In every repository that gives no other. */
  role: Role;
}

/** A GitHub App. */
export interface Integration {
  id: number;
  slug: string;
  bot: Account;
  permissions: Permissions;
  events: string[];
}

/** What an installation or job token allows. */
export interface Grant {
  permissions: Permissions;
  /** Absent means every repository of the installation. */
  repositoryIds?: number[];
  expiresAt: number;
}

/** Whoever holds a token. A grant replaces the account's role. */
export interface Actor {
  kind: "user" | "installation" | "job";
  account: Account;
  integration?: Integration;
  grant?: Grant;
  /** For a person who signed in to an App: their token allows only what both they and the App may do. */
  through?: Grant;
}

export type Caller = Actor | { kind: "anonymous" } | { kind: "app" };

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

export interface Reaction {
  id: number;
  content: string;
  user: Account;
  createdAt: number;
}

/** What issues and comments have in common. */
export interface Post {
  id: number;
  author: Account;
  via?: Integration;
  createdAt: number;
  updatedAt: number;
  /** The last change to the body. */
  edit?: { at: number; by: Account };
  reactions: Reaction[];
}

export interface Comment extends Post {
  body: string;
  issue: Issue;
}

/** One end of a link between two issues, named for what the other issue is to this one. */
export type Relation = "sub_issue" | "parent_issue" | "blocked_by" | "blocking";
export type LinkChange = "added" | "removed";

export interface IssueEvent {
  id: number;
  event: "labeled" | "unlabeled" | "renamed" | "closed" | "reopened" | "merged" | `${Relation}_${LinkChange}`;
  actor: Account;
  createdAt: number;
  label?: Label;
  rename?: { from: string; to: string };
  link?: { relation: Relation; other: Issue };
  stateReason?: string | null;
}

export interface Issue extends Post {
  repo: Repository;
  number: number;
  title: string;
  body: string | null;
  closed?: { at: number; by: Account };
  stateReason: string | null;
  labels: Label[];
  comments: Comment[];
  events: IssueEvent[];
  /** At most one `parent_issue`. */
  links: Record<Relation, Issue[]>;
  pull?: Pull;
}

export interface Pull {
  id: number;
  /** The pull request's own repository, or a fork of it. */
  headRepo: Repository;
  head: string;
  headSha: string;
  base: string;
  /** As on GitHub, the base's tip when the pull request last changed, not its tip now. */
  baseSha: string;
  isDraft: boolean;
  merged?: { at: number; by: Account; sha: string };
  size: { commits: number; additions: number; deletions: number; files: number };
  reviews: Review[];
  requestedReviewers: Account[];
}

export type PullRequest = Issue & { pull: Pull };

/** A first comment's place in the diff, shared by its replies. */
export interface ReviewThread {
  id: number;
  /** The commit whose diff the place is in. */
  sha: string;
  path: string;
  position: number;
  /** Absent for a whole file. */
  line?: number;
  side: "LEFT" | "RIGHT";
  startLine?: number;
  hunk: string;
  /** How far the line has moved at the head. Absent once it changed, which outdates the thread. */
  shift?: number;
  resolvedBy?: Account;
}

export interface ReviewComment extends Comment {
  issue: PullRequest;
  review: Review;
  thread: ReviewThread;
  replyTo?: ReviewComment;
}

export interface Review extends Post {
  /** Whether the author could push, and so whether the verdict counts. */
  isBinding: boolean;
  body: string;
  state: "PENDING" | "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED";
  sha: string;
  at: number;
  comments: ReviewComment[];
}

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  start_column?: number;
  end_column?: number;
  annotation_level: string;
  message: string;
  title?: string;
  raw_details?: string;
}

/** One App's check runs on a commit. Actions has one for each workflow run, under that run's id. */
export interface CheckSuite {
  id: number;
  integration: Integration;
  commit: Commit;
  createdAt: number;
  run?: Run;
}

export interface Button {
  label: string;
  identifier: string;
  description: string;
}

export interface CheckRun {
  id: number;
  suite: CheckSuite;
  /** A job's own check run, as opposed to one that a job made through the API. */
  isJob: boolean;
  integration: Integration;
  sha: string;
  name: string;
  status: string;
  conclusion: string | null;
  externalId: string;
  detailsUrl?: string;
  startedAt: number;
  completedAt?: number;
  output: { title: string | null; summary: string | null; text: string | null };
  annotations: Annotation[];
  buttons: Button[];
}

export interface CommitStatus {
  id: number;
  context: string;
  state: "error" | "failure" | "pending" | "success";
  description: string | null;
  targetUrl: string | null;
  creator: Actor;
  createdAt: number;
}

export type Rule =
  | { type: "creation" | "update" | "deletion" | "non_fast_forward" }
  | {
      type: "required_status_checks";
      parameters: {
        required_status_checks: { context: string; integration_id?: number }[];
        strict_required_status_checks_policy: boolean;
        do_not_enforce_on_create?: boolean;
      };
    }
  | {
      type: "pull_request";
      parameters: {
        required_approving_review_count: number;
        dismiss_stale_reviews_on_push: boolean;
        require_last_push_approval: boolean;
        required_review_thread_resolution: boolean;
        allowed_merge_methods?: string[];
      };
    }
  | { type: "merge_queue"; parameters: { merge_method: Uppercase<MergeMethod>; max_entries_to_build: number } };

/** The commit that a queued pull request would become, on top of those ahead of it. */
export interface MergeGroup {
  ref: string;
  base: string;
  baseSha: string;
  commit: Commit;
}

export interface QueueEntry {
  id: number;
  issue: PullRequest;
  /** The pull request's base and head when it joined. */
  base: string;
  headSha: string;
  enqueuer: Actor;
  at: number;
  group?: MergeGroup;
}

export interface Ruleset {
  id: number;
  name: string;
  target: "branch" | "tag";
  enforcement: "active" | "disabled" | "evaluate";
  bypass_actors: { actor_id: number | null; actor_type: string; bypass_mode: string }[];
  conditions: { ref_name: { include: string[]; exclude: string[] } };
  rules: Rule[];
}

export type Conclusion = "success" | "failure" | "cancelled" | "skipped" | "timed_out" | "neutral" | "action_required";

/** What runs, jobs and steps have in common. */
export interface Progress {
  status: "queued" | "in_progress" | "completed";
  conclusion: Conclusion | null;
  startedAt?: number;
  completedAt?: number;
}

export interface Workflow {
  id: number;
  path: string;
  name: string;
  createdAt: number;
  runCount: number;
  isDisabled?: boolean;
}

export interface Run extends Progress {
  id: number;
  number: number;
  attempt: number;
  repo: Repository;
  workflow: Workflow;
  title: string;
  event: string;
  /** The webhook behind any event but a dispatch. */
  payload?: object;
  /** What is checked out: for a pull request, its merge with the base. */
  ref: string;
  commit: Commit;
  /** What the run reports on. `base` is a pull request's. */
  head: { repo: Repository; branch: string; commit: Commit; base?: string };
  inputs: Record<string, string | number | boolean>;
  actor: Actor;
  createdAt: number;
  /** Of every attempt. */
  jobs: Job[];
  artifacts: Artifact[];
}

export interface Artifact {
  id: number;
  name: string;
  job: Job;
  zip: Buffer;
  digest: string;
  createdAt: number;
  expiresAt: number;
}

export interface Step extends Progress {
  name: string;
}

export interface LogCommand {
  name: string;
  data: string;
}

export interface Job extends Progress {
  id: number;
  /** Its key under `jobs:`. */
  key: string;
  name: string;
  run: Run;
  attempt: number;
  queuedAt: number;
  /** The process of the step that runs now, or ran last. */
  pid?: number;
  steps: Step[];
  log: { at: number; text: string }[];
  commands: LogCommand[];
  annotations: Annotation[];
  outputs: Record<string, string>;
  summary: string;
}

/** The fields that GitHub requires beyond these get plain defaults. */
export interface DependencyChange {
  name: string;
  version: string;
  change_type?: "added" | "removed";
  manifest?: string;
  ecosystem?: string;
  license?: string;
  scope?: "unknown" | "runtime" | "development";
  vulnerabilities?: { severity: string; advisory_ghsa_id: string; advisory_summary: string }[];
}

export interface Environment {
  id: number;
  name: string;
  policy: { protected_branches: boolean; custom_branch_policies: boolean } | null;
  branches: { id: number; name: string; type: string }[];
}

export interface Repository {
  id: number;
  name: string;
  fullName: string;
  owner: Account;
  /** What this is a fork of. The two share their git objects and their lock. */
  parent?: Repository;
  visibility: Visibility;
  /** Whether the App is installed here. */
  isInstalled: boolean;
  /** Roles that differ from the account's own. */
  roles: Map<Account, Role>;
  defaultBranch: string;
  deletesBranchOnMerge: boolean;
  mergeMethods: MergeMethod[];
  /** What dependency review finds between two commits. Absent where the feature is off. */
  dependencyChanges?: (base: string, head: string) => DependencyChange[];
  createdAt: number;
  pushedAt: number;
  git: GitStore;
  /** Held by whatever moves a ref or depends on one standing still. */
  lock: PQueue;
  /** Commits that GitHub would have signed. */
  verified: Set<string>;
  secrets: Record<string, string>;
  variables: Record<string, string>;
  /** By lower-case name. */
  environments?: Map<string, Environment>;
  /** GitHub's default, but not the stand-in's: a job's token may not open a pull request. */
  barsActionsPulls?: boolean;
  /** Issue or pull request N is at index N - 1. */
  issues: Issue[];
  comments: Map<number, Comment>;
  /** By lower-case name. */
  labels: Map<string, Label>;
  checkRuns: Map<number, CheckRun>;
  checkRunsBySha: Map<string, CheckRun[]>;
  statusesBySha: Map<string, CommitStatus[]>;
  rulesets: Map<number, Ruleset>;
  /** Of every branch, first in first. */
  mergeQueue: QueueEntry[];
  /** By path. */
  workflows: Map<string, Workflow>;
  runs: Map<number, Run>;
}
