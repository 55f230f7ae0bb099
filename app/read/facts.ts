// The first stage of a pass: all that GitHub says about one issue or pull request.
import type { Facts, Rules } from "../../core/facts.ts";
import type { Job, Ledger } from "../../core/ledger.ts";
import { liveJobs } from "../../core/transitions.ts";
import type { Remote } from "../github/remote.ts";
import type { LedgerStore } from "../ledger-store.ts";
import { accessCheck } from "./access.ts";
import { readCommands } from "./comments.ts";
import { type LabelHint, readIssue } from "./issue.ts";
import { readPull } from "./pulls.ts";
import { type PullNode, readSnapshot, revisionOf, type Snapshot } from "./queries.ts";
import { readLostJobs } from "./runs.ts";

export interface Sources {
  remote: Remote;
  ledgers: LedgerStore;
  rulesAt(commit: string): Promise<Rules>;
}

export interface Hints {
  label?: LabelHint;
  /** Whether this job's run is worth a request. */
  suspects(job: Job): boolean;
}

export interface Reading {
  ledger: Ledger | null;
  facts: Facts;
  rules: Rules;
  pullNode: PullNode | null;
}

export class EmptyRepository extends Error {}

export async function readFacts(sources: Sources, number: number, hints: Hints): Promise<Reading> {
  const { remote } = sources;
  const { snapshot, ledger } = await readWithLedger(sources, number);
  if (!snapshot.trunk) throw new EmptyRepository();
  const trunk = { branch: snapshot.trunk.name, ...revisionOf(snapshot.trunk) };
  const { subject } = snapshot;
  const pullNode = subject?.__typename === "PullRequest" ? subject : (snapshot.pull ?? null);
  const threads = [subject ?? [], snapshot.pull ?? []].flat();
  const maySteer = accessCheck(remote);

  const undispatched = new Set(ledger?.intents.map(({ act }) => act.kind === "dispatch" && act.attempt));
  const suspects = (ledger ? liveJobs(ledger) : []).filter(
    (job) => !undispatched.has(job.attempt) && hints.suspects(job),
  );
  const [rules, pull, commands, lostJobs] = await Promise.all([
    sources.rulesAt(trunk.commit),
    pullNode && readPull(remote, pullNode, maySteer),
    readCommands(remote, threads, ledger?.cursor, maySteer),
    readLostJobs(remote, suspects),
  ]);

  let about: Facts["subject"] = { kind: "gone" };
  if (subject?.__typename === "Issue") {
    const { installedAt } = remote.installation;
    const question = { label: rules.config.label, known: ledger?.quest?.label, hint: hints.label, installedAt };
    about = await readIssue(subject, question, maySteer);
  } else if (subject) {
    about = { kind: "pull", title: subject.title, body: subject.body, author: subject.author?.login ?? "ghost" };
  }
  const branch = snapshot.branch && revisionOf(snapshot.branch);
  return { ledger, rules, pullNode, facts: { number, subject: about, trunk, branch, pull, lostJobs, ...commands } };
}

/** Only the ledger knows a quest's pull request, so a ledger that was not cached can take a second query. */
async function readWithLedger(
  { remote, ledgers }: Sources,
  number: number,
): Promise<{ snapshot: Snapshot; ledger: Ledger | null }> {
  const pullOf = (ledger: Ledger | null): number | undefined => (ledger?.quest ? ledger.pull?.number : undefined);
  for (let asked = pullOf(ledgers.cached(number)); ;) {
    const snapshot = await readSnapshot(remote, number, asked);
    ledgers.hasBranch ||= snapshot.ledgerBranch !== null;
    const ledger = await ledgers.load(number, snapshot.ledger?.oid ?? null);
    if (pullOf(ledger) === asked) return { snapshot, ledger };
    asked = pullOf(ledger);
  }
}
