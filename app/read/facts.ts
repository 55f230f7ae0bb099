// The first stage of a pass: all that GitHub says about one issue or pull request.
import type { Context, Facts, IssueFacts, Neighbour } from "../../core/facts.ts";
import { mayChangeBase } from "../../core/follow.ts";
import { isQuest, type Job, type Ledger, type QuestLedger } from "../../core/ledger.ts";
import { branchOf } from "../../core/names.ts";
import { candidateOf } from "../../core/next-work.ts";
import { openQuestions } from "../../core/questions.ts";
import type { Rules } from "../../core/rules.ts";
import type { Revision } from "../../core/schema.ts";
import { liveJobs } from "../../core/transitions.ts";
import { unless } from "../github/errors.ts";
import type { Repository } from "../repository.ts";
import { scrubbed } from "../secrets.ts";
import { accessCheck, type MaySteer, standingToOverride } from "./access.ts";
import { readBase } from "./base.ts";
import { readBypass } from "./bypass.ts";
import { readTouched } from "./change.ts";
import { readCommands, readThreadReplies, repeatsIn } from "./comments.ts";
import { type Gathered, lastRemarkOn, readDiscussion } from "./discussion.ts";
import { type LabelHint, readIssue } from "./issue.ts";
import { readLife } from "./life.ts";
import { readCompanions, readNeighbours } from "./neighbours.ts";
import { readPull } from "./pulls.ts";
import { type IssueNode, type PullNode, readSnapshot, revisionOf, type Snapshot } from "./queries.ts";
import { readLostJobs } from "./runs.ts";
import { isIn, readTaskEvents } from "./sub-issues.ts";
import { readThreads, type ReviewThread } from "./threads.ts";
import { readPastRun } from "./traces.ts";

/** Of a check run's button, or its "Re-run". */
export interface Press {
  name: string;
  by: string;
  check: number;
  head: string;
}

export interface Hints {
  presses: Press[];
  label?: LabelHint;
  /** Someone may have done something on a task's issue. */
  tasks: boolean;
  /** Whether this job's run is worth a request. */
  suspects(job: Job): boolean;
}

export interface Reading {
  ledger: Ledger | null;
  facts: Facts;
  rules: Rules;
  neighbours: Neighbour[];
  touched: Context["touched"];
  pullNode: PullNode | null;
  /** How the repository lets it be merged. With `queueId`, only through the merge queue. */
  merging: { method: "merge" | "squash" | "rebase"; queueId: string | undefined };
  repeats: number[];
  /** GraphQL's ids, for its mutations. */
  nodeIds: { repository: string; issue: string };
  /** When a person last wrote something on the issue that is neither a command nor an answer. */
  remarkedAt?: number;
  /** For the quest that a new label starts. It costs requests, so it is read only once that is decided. */
  discussion?: (started: QuestLedger) => Promise<Gathered>;
}

export class EmptyRepository extends Error {}

export async function readFacts(repository: Repository, number: number, hints: Hints): Promise<Reading> {
  const { remote } = repository;
  const { snapshot, ledger } = await readWithLedger(repository, number);
  if (!snapshot.trunk) throw new EmptyRepository();
  const trunk = { branch: snapshot.trunk.name, ...revisionOf(snapshot.trunk) };
  const { subject, tips, visibility } = snapshot;
  const pullNode = subject?.__typename === "PullRequest" ? subject : (snapshot.pull ?? null);
  const isOwnPull = subject?.__typename === "PullRequest";
  const talk = [subject ?? [], isOwnPull ? [] : (snapshot.pull ?? [])].flat();
  let reviewThreads: Promise<ReviewThread[]> | undefined;
  const threads = (): Promise<ReviewThread[]> => (reviewThreads ??= readThreads(remote, pullNode?.number ?? number));
  const maySteer = accessCheck(remote);

  const undispatched = new Set(ledger?.intents.map(({ act }) => act.kind === "dispatch" && act.attempt));
  const suspects = (ledger ? liveJobs(ledger) : []).filter(
    (job) => !undispatched.has(job.attempt) && hints.suspects(job),
  );
  const hasQuestions = ledger !== null && openQuestions(ledger).length > 0;
  const listening = { cursor: ledger?.cursor, author: subject?.author?.login, hasQuestions, maySteer };
  const rules = await repository.rulesAt(trunk.commit, tips);
  const tip = isOwnPull ? (subject.isCrossRepository ? null : subject.headRef) : snapshot.branch;
  const [pull, commands, threadReplies, lostJobs, branch] = await Promise.all([
    pullNode && readPull(remote, pullNode, maySteer, rules),
    readCommands(remote, talk, listening),
    readThreadReplies(threads, ledger, listening),
    readLostJobs(remote, suspects),
    confirmed(repository, ledger, tip && revisionOf(tip)),
  ]);

  if (ledger ?? pullNode ?? commands.commands[0] ?? (subject?.__typename === "Issue" && subject.labels.nodes[0])) {
    await repository.spending.load(rules);
  }

  for (const { name, by, check, head } of hints.presses) {
    // A button speaks of the commit that its check run is on.
    if (name !== "rerun" && head !== pull?.head) continue;
    const who = { by, maySteer: await maySteer({ __typename: "User", login: by }), isAuthors: false };
    commands.commands.push({ comment: -check, on: pull?.number ?? number, at: Date.now(), name, text: "", ...who });
  }
  for (const command of commands.commands.filter(({ name, maySteer: isAllowed }) => name === "override" && isAllowed)) {
    Object.assign(command, await standingToOverride(remote, command, pull));
  }
  if (pull && isOwnPull) pull.bypass = await readBypass(repository, subject, ledger, rules);
  const isTended = isQuest(ledger) && !ledger.ended && !isOwnPull && pull?.state === "open";
  const life =
    isTended && snapshot.pull
      ? await readLife({ remote, rules, maySteer, threads }, ledger, pull, snapshot.pull)
      : null;
  commands.commands.push(...(life?.commands ?? []));
  const candidates = [
    ledger && candidateOf(ledger),
    pull?.mergeBase ? { head: pull.head, mergeBase: pull.mergeBase } : null,
  ];
  const touched = await readTouched(
    remote,
    rules,
    candidates.filter((each) => each !== null),
  );

  const facts: Facts = {
    number,
    subject: { kind: "gone" },
    trunk,
    base: null,
    branch,
    pull,
    life,
    lostJobs,
    threadReplies,
    taskEvents: [],
    companions: [],
    ...commands,
  };
  const nodeIds = { repository: snapshot.id, issue: subject?.__typename === "Issue" ? subject.id : "" };
  const method = snapshot.mergeCommitAllowed ? "merge" : snapshot.squashMergeAllowed ? "squash" : "rebase";
  const merging = { method, queueId: snapshot.pull?.isMergeQueueEnabled ? snapshot.pull.id : undefined } as const;
  const reading: Reading = {
    ledger,
    rules,
    pullNode,
    facts,
    nodeIds,
    touched,
    merging,
    neighbours: [],
    repeats: repeatsIn(talk),
  };
  if (subject?.__typename === "Issue") {
    const issue = await addIssue(repository, reading, subject, hints, maySteer);
    if (!ledger && issue.open && issue.labelling)
      issue.labelling.pastRun = await readPastRun(repository, subject, issue.labelling, branch !== null);
    reading.remarkedAt = lastRemarkOn(subject);
    // An agent wrote a companion's text, and its numbers are those of another repository.
    if (issue.labelling && !issue.labelling.partOf)
      reading.discussion = (started) => readDiscussion(remote, subject, started, maySteer);
    if (ledger ?? issue.labelling) {
      reading.neighbours = await readNeighbours(repository, { config: rules.config, visibility, tips }, ledger);
      facts.companions = await readCompanions(repository, ledger, reading.neighbours);
    }
  } else if (subject) {
    const text = await scrubbed({ title: subject.title, body: subject.body });
    facts.subject = { kind: "pull", ...text, author: subject.author?.login ?? "ghost" };
  }
  return reading;
}

async function addIssue(
  repository: Repository,
  { ledger, facts, rules: { config, blockers } }: Reading,
  node: IssueNode,
  hints: Hints,
  maySteer: MaySteer,
): Promise<IssueFacts> {
  const { remote } = repository;
  const question = { remote, config, known: ledger?.quest?.label, hint: hints.label, maySteer };
  const issue = await readIssue(node, question);
  facts.subject = issue;
  if (facts.commands.length > 0) issue.text = await scrubbed(issue.text);
  const running = isQuest(ledger) && !ledger.ended ? ledger : undefined;
  if (!running && node.parent && isIn(remote)(node.parent)) {
    issue.taskOf = await questOfTask(repository, node, node.parent.number, issue);
    if (issue.taskOf) issue.labelling = null;
  }

  // A broken config does not say which base it means.
  if (blockers.length === 0 && (issue.labelling ?? (isQuest(ledger) && (!running || mayChangeBase(running))))) {
    const settled =
      running?.quest.opened && !issue.labelling ? { branch: running.quest.base, ...running.quest.start } : undefined;
    facts.base = await readBase(node, question, facts.trunk, settled);
  }
  if (running && hints.tasks && running.quest.tasks.some((task) => task.issue)) {
    facts.taskEvents = await readTaskEvents(remote, running, config.label, maySteer);
  }
  return issue;
}

/** On a task's issue a label reassigns the task, and must not start a quest as well, then or later. */
async function questOfTask(
  { ledgers }: Repository,
  { number, viewerDidAuthor }: IssueNode,
  parent: number,
  { labelling }: IssueFacts,
): Promise<number | null> {
  const ledger = await ledgers.latest(parent);
  if (!isQuest(ledger)) return null;
  const task = ledger.quest.tasks.find(({ issue }) => issue?.number === number);
  const isSpent = labelling && task?.heard && task.heard.at >= labelling.label.at;
  return isSpent || (!ledger.ended && (task ?? viewerDidAuthor)) ? parent : null;
}

/** A read that lags behind the hub's own move of the branch would look like a person's push. */
async function confirmed(
  { remote }: Repository,
  ledger: Ledger | null,
  branch: Revision | null,
): Promise<Revision | null> {
  if (!isQuest(ledger) || !ledger.pull?.open || !branch || branch.commit === ledger.quest.delivered) return branch;
  const ref = `heads/${branchOf(ledger)}`;
  const now = (await unless([404], remote.octokit.rest.git.getRef({ ...remote.at, ref })))?.data.object.sha;
  return now === branch.commit ? branch : null;
}

/** Only the ledger knows a quest's pull request, so a ledger that was not cached can take a second query. */
async function readWithLedger(
  repository: Repository,
  number: number,
): Promise<{ snapshot: Snapshot; ledger: Ledger | null }> {
  const { remote, ledgers } = repository;
  const pullOf = (ledger: Ledger | null): number | undefined => (ledger?.quest ? ledger.pull?.number : undefined);
  for (let asked = pullOf(ledgers.cached(number)); ;) {
    const snapshot = await readSnapshot(remote, number, asked, repository.related);
    ledgers.hasBranch ||= snapshot.ledgerBranch !== null;
    const ledger = await ledgers.load(number, snapshot.ledger?.oid ?? null);
    if (pullOf(ledger) === asked) return { snapshot, ledger };
    asked = pullOf(ledger);
  }
}
