// What the hub reads from GitHub for one decision. Times are milliseconds since the epoch.
import type { Quest, Revision } from "./ledger.ts";
import type { Role } from "./roles.ts";
import type { Problem, Rules } from "./rules.ts";
import type { Agent } from "./team.ts";

export interface Text {
  title: string;
  body: string;
}

export interface Labelling {
  label: Quest["label"];
  by: string;
  /** A person, not a bot, with write access. */
  maySteer: boolean;
  /** The issue as it stood when it was labelled; null if it has been edited since and that text is not known. */
  text: Text | null;
}

export interface IssueFacts {
  kind: "issue";
  open: boolean;
  labels: string[];
  editedAt: number | null;
  lastClose: string | null;
  /** The newest event that added a quest label, unless it is known already or the issue was closed since. */
  labelling: Labelling | null;
}

export interface PullFacts {
  number: number;
  state: "open" | "closed" | "merged";
  head: string;
  base: string;
  /** Null unless the pull request is open. */
  mergeBase: string | null;
  holdsQuestCommits: boolean;
  /** Why it is reviewed only on request, so that strangers cannot spend the budget. */
  onRequest: "fork" | "bot" | "draft" | "outsider" | null;
}

export interface Command {
  comment: number;
  /** The issue or pull request that the comment is on. */
  on: number;
  by: string;
  at: number;
  maySteer: boolean;
  name: string;
  /** What follows the name on its line. */
  words: string[];
}

export interface Facts {
  number: number;
  subject: IssueFacts | ({ kind: "pull"; author: string } & Text) | { kind: "gone" };
  trunk: Revision & { branch: string };
  /** The tip of `quest/<issue>`. */
  branch: Revision | null;
  pull: PullFacts | null;
  /** Commands past the ledger's cursor, oldest first. */
  commands: Command[];
  lastComment: number;
  /** Keys of the replies that are on GitHub already. */
  answered: string[];
  /** Jobs that the ledger has as live, but whose run is over. */
  lostJobs: { attempt: string; run: number | null }[];
}

export interface Context {
  rules: Rules;
  now: number;
  /** The MAC over this repository, a head, a merge base and the entry of `gate.require` that was approved for. */
  seal(head: string, mergeBase: string, required: string): string;
}

export type Saying =
  | "label_needs_write"
  | "label_edited"
  | "label_bad_block"
  | "needs_write"
  | "role_usage"
  | "role_unknown_agent"
  | "role_elsewhere"
  | "role_unchanged"
  | "publish_protected"
  | "help"
  | "status"
  | "no_quest"
  | "merged"
  | "ended"
  | "not_stopped"
  | "needs_label"
  | "nothing_to_publish"
  | "nothing_to_approve"
  | "not_reviewable";

/** An answer that changes no state. It is sent before the ledger is saved, and its key keeps it from repeating. */
export interface Reply {
  key: string;
  on: number;
  to: string;
  /** The comment to react to. */
  comment: number | null;
  accepted: boolean;
  say: Saying | null;
  problems?: Problem[];
  /** The hub opens a pull request for this, and answers with its number. */
  roleChange?: { agent: Agent; role: Role };
}
