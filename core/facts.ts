// What the hub reads from GitHub for one decision. Times are milliseconds since the epoch.
import type { Config } from "./config.ts";
import type { Revision } from "./ledger.ts";
import type { Agent } from "./team.ts";

export interface Problem {
  file: string;
  line: number;
  message: string;
}

/** What the default branch says. */
export interface Rules {
  commit: string;
  /** With problems, only `label` is the repository's own, and no agent starts. */
  config: Config;
  team: Agent[];
  problems: Problem[];
  hasWorkflow: boolean;
}

export interface Text {
  title: string;
  body: string;
}

export interface Labelling {
  event: string;
  by: string;
  at: number;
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
  /** The newest event that added the configured label, unless it is known already or the issue was closed since. */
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
  /** The MAC over this repository, a head and a merge base. */
  seal(head: string, mergeBase: string): string;
}

export type Saying =
  | "label_needs_write"
  | "label_edited"
  | "needs_write"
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
}
