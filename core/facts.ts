// What the hub reads from GitHub for one decision. Times are milliseconds since the epoch.
import type { Quest } from "./ledger.ts";
import type { UsageSoFar } from "./messages.ts";
import type { Spend } from "./records.ts";
import type { Role } from "./roles.ts";
import type { Problem, Rules } from "./rules.ts";
import type { Revision } from "./schema.ts";
import type { Demand } from "./slots.ts";
import type { Stop } from "./stop.ts";
import type { Agent } from "./team.ts";

export interface Text {
  title: string;
  body: string;
}

/** A sub-issue that people wrote, as it stood when its parent was labelled. */
export interface Part extends Text {
  number: number;
  id: string;
  blockedBy: number[];
}

export interface Labelling {
  label: Quest["label"];
  by: string;
  /** A person, not a bot, with write access. */
  maySteer: boolean;
  /** The issue as it stood when it was labelled; null if it has been edited since and that text is not known. */
  text: Text | null;
  parts: Part[];
  /** Open sub-issues that cannot be tasks: added after the label, in another repository, or quests of their own. */
  leftOut: number[];
  /** Sub-issues whose text is newer than the label. */
  edited: number[];
  partOf: Quest["partOf"];
  /** Where there is no ledger: the last run that left refs behind. */
  pastRun?: number;
}

export interface IssueFacts {
  kind: "issue";
  /** As it reads now. Only a team's own command uses it. */
  text: Text;
  open: boolean;
  labels: string[];
  editedAt: number | null;
  lastClose: string | null;
  /** The newest event that added a quest label, unless it is known already or the issue was closed since. */
  labelling: Labelling | null;
  /** Someone with write access gave it the priority label. */
  isUrgent: boolean;
  /** People's open pull requests that would close it. */
  rivals: number[];
  /** The quest that this issue is a task of. */
  taskOf: number | null;
}

/** What someone with write access did on a task's issue. */
export type TaskEvent = { task: string; event: string; at: number; by: string } & (
  | { kind: "closed" | "reopened" }
  | { kind: "labelled"; agent: string }
);

/** Another repository that the config lists. */
export type Neighbour = { repository: string } & (
  | { commit: string; isPublic: boolean; takesTasks: boolean }
  | { closed: "unreachable" | "no_consent" }
);

export interface CompanionFacts {
  task: string;
  state: "working" | "ended" | "finished";
  pull: number | null;
  head: string | null;
}

export interface PullFacts {
  number: number;
  state: "open" | "closed" | "merged";
  head: string;
  base: string;
  /** Its own branch; null in a fork. */
  branch: string | null;
  /** Null unless the pull request is open. */
  mergeBase: string | null;
  holdsQuestCommits: boolean;
  /** Why it is reviewed only on request, so that strangers cannot spend the budget. */
  onRequest: "fork" | "bot" | "draft" | "outsider" | null;
  /** Who merged it past a required gate, and its merge base then. Read only in the pull request's own pass. */
  bypass?: { by: string; mergeBase: string };
}

/** A review, other than an approval, from someone with write access. */
export interface Remark {
  by: string;
  body: string;
  /** The threads that it wrote in, with what writers and the hub have said there. */
  threads: {
    id: string;
    key: string;
    place: string;
    code: string;
    said: { by: string; text: string; isNew: boolean }[];
  }[];
}

export interface CiFailure {
  name: string;
  /** The end of its log, and its annotations. */
  evidence: string;
  isOnBase: boolean;
}

/** What goes on in a quest's open pull request. */
export interface PullLife {
  reviews: number[];
  remarks: Remark[];
  ci: "none" | "running" | "passed" | "failed";
  isCiExpected: boolean;
  /** The checks that have neither passed nor failed. */
  undecided: string[];
  /** Read only for a head whose CI has not been dealt with. */
  failures: CiFailure[];
  /** The base's tip, if the two conflict. */
  conflictsWith: Revision | null;
  /** GitHub has yet to work out whether they do. */
  isUnsettled: boolean;
  /** GitHub would merge it for anyone, with no rule bypassed, and nobody has asked for changes. */
  isClear: boolean;
}

export interface Command {
  /** Below zero for what is no comment: a review, or a press of a check run's button. */
  comment: number;
  /** The issue or pull request that the comment is on. */
  on: number;
  by: string;
  at: number;
  maySteer: boolean;
  /** Its writer opened the issue. */
  isAuthors: boolean;
  /** For an override: they are an admin, and the gate was on the present head when they wrote. */
  isAdmin?: boolean;
  sawHead?: boolean;
  /** Empty for a comment that only quotes something, which may be an agent's question. */
  name: string;
  quote?: string;
  /** What follows the name, to the end of the comment. */
  text: string;
}

export interface Facts {
  number: number;
  subject: IssueFacts | ({ kind: "pull"; author: string } & Text) | { kind: "gone" };
  trunk: Revision & { branch: string };
  /** Where a quest would start now. Null when that is not in question. */
  base: (Revision & { branch: string }) | Extract<Stop, { reason: "base" }> | null;
  /** The tip of `quest/<issue>`. */
  branch: Revision | null;
  pull: PullFacts | null;
  life: PullLife | null;
  /** Commands past the ledger's cursor, oldest first. */
  commands: Command[];
  lastComment: number;
  /** Keys of the replies that are on GitHub already. */
  answered: string[];
  /** Jobs that the ledger has as live, but whose run is over. */
  lostJobs: { attempt: string; run: number | null }[];
  /** Replies in the review threads of open questions, oldest first. `name` is the question's id. */
  threadReplies: Command[];
  /** Oldest first, and only those that are new. */
  taskEvents: TaskEvent[];
  companions: CompanionFacts[];
}

export interface Context {
  /** The repository's `max_jobs`, or fewer while GitHub's limits leave too few writes for them. */
  jobLimit?: number;
  rules: Rules;
  now: number;
  /** In `actions` mode no job can reach the hub. Each is given its work when it is asked for, and keeps a journal. */
  isDetached?: boolean;
  neighbours: Neighbour[];
  /** What the repository's other quests and pull requests hold and want. */
  others: Demand[];
  /** How many quests are open in the repository, as far as the hub has seen. */
  openQuests?: () => number;
  /** What they have spent today, and all the installation's repositories this month. */
  pools: { daily: Spend; monthly: Spend };
  /** By `mergeBase...head`: the entries of `gate.require` whose `paths` that change touches. */
  touched: ReadonlyMap<string, string[]>;
  /** What each assignment that is under way has reported using, by its id. */
  usage: ReadonlyMap<number, UsageSoFar>;
  /** The MAC over this repository, a head, a merge base and the entry of `gate.require` that was approved for. */
  seal(head: string, mergeBase: string, required: string): string;
}

export type Saying =
  | "label_needs_write"
  | "label_edited"
  | "label_part_edited"
  | "label_bad_block"
  | "label_too_many"
  | "label_too_deep"
  | "nothing_to_restore"
  | "task_label_unknown"
  | "needs_write"
  | "role_usage"
  | "role_unknown_agent"
  | "role_elsewhere"
  | "role_unchanged"
  | "publish_protected"
  | "help"
  | "override_usage"
  | "override_admin"
  | "override_moved"
  | "nothing_to_fix"
  | "fix_fork"
  | "unknown"
  | "requests"
  | "request_usage"
  | "request_full"
  | "answer_usage"
  | "no_question"
  | "tell_usage"
  | "too_many"
  | "budget"
  | "budget_usage"
  | "budget_policy"
  | "budget_spent"
  | "status"
  | "no_quest"
  | "is_task"
  | "no_rules"
  | "merged"
  | "ended"
  | "not_stopped"
  | "not_paused"
  | "is_paused"
  | "plan_waits"
  | "no_plan"
  | "revise_usage"
  | "needs_label"
  | "needs_reopening"
  | "nothing_to_publish"
  | "nothing_to_approve"
  | "outdated"
  | "not_reviewable";

/** An answer that changes no state. It is sent before the ledger is saved, and its key keeps it from repeating. */
export interface Reply {
  key: string;
  on: number;
  to: string;
  /** The comment to react to. */
  comment: number | null;
  isInThread?: boolean;
  /** A command's name, as it was typed. */
  typed?: string;
  accepted: boolean;
  say: Saying | null;
  problems?: Problem[];
  /** The other issues that it speaks of. */
  issues?: number[];
  /** The hub opens a pull request for this, and answers with its number. */
  roleChange?: { agent: Agent; role: Role };
}
