// The design's promises, checked after every step. What was approved, asked for and saved is known from the workers
// and people who did it, never from the hub.
import type { Assignment, Duty } from "../../../core/messages.ts";
import { GATE, issueOfBranch, issueOfRef, LEDGER_BRANCH } from "../../../core/names.ts";
import { keyOf } from "../../../app/wording/markers.ts";
import type { GitHubEvent } from "../../../local/model/events.ts";
import type { Issue, Post, PullRequest } from "../../../local/model/records.ts";
import type { Repo, Stage } from "./stage.ts";
import type { Worker } from "./worker.ts";

/** In every text and config that nobody with write access has approved. Security never passes it. */
export const POISON = "POISON";

export interface Saved {
  repo: Repo;
  number: number;
  task: string | undefined;
  run: number | undefined;
  lines: string[];
  /** The newest assignment that has begun on it. */
  assignment: number;
}

export class Promises {
  /** By path. */
  readonly saved = new Map<string, Saved>();
  /** The commits that people made. */
  readonly pushed = new Set<string>();
  /** The issues that a maintainer labelled, with each text that they had then. */
  readonly labelled = new Map<Issue, string[]>();
  readonly #stage: Stage;
  /** The merge bases against which each head was approved or overridden. */
  readonly #approved = new Map<string, Set<string>>();
  readonly #holders = new Map<string, Worker>();
  readonly #runs = new Map<string, number>();
  readonly #serials = new Map<string, number>();
  readonly #due = new Set<() => void>();

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  afterStep(): void {
    for (const check of this.#due) check();
    this.#due.clear();
  }

  approved(head: string, mergeBase: string): void {
    this.#approved.set(head, (this.#approved.get(head) ?? new Set<string>()).add(mergeBase));
  }

  isApproved(repo: Repo, { pull }: PullRequest): boolean {
    return this.#approved.get(pull.headSha)?.has(this.mergeBaseOf(repo, pull)) ?? false;
  }

  mergeBaseOf({ git }: Repo, { base, headSha }: PullRequest["pull"]): string {
    return git.baseOf(git.refs.get(`refs/heads/${base}`) ?? "", headSha) ?? "";
  }

  /** Whether a maintainer has given this command on an issue or its pull request. */
  wasTold(repo: Repo, number: number, command: string): boolean {
    return repo.issues
      .filter((issue) => issue.number === number || issueOfBranch(issue.pull?.head ?? "") === number)
      .some(({ comments }) => comments.some((it) => maySteer(it) && it.body.startsWith(`/quest ${command}`)));
  }

  watch(repo: Repo): void {
    repo.git.onMove = (ref, before, after) => {
      const number = issueOfRef(ref);
      if (number) this.#due.add(() => this.#workIsKept(repo, number, ref));
      if (ref === `refs/heads/${LEDGER_BRANCH}`) return;
      if (before && ref.startsWith("refs/heads/")) this.#pushesAreKept(repo, ref, before, after);
    };
  }

  heard(event: GitHubEvent): void {
    const repo = event.repo as Repo;
    const isHubs = event.sender.id === this.#stage.world.app.bot.id;
    if (event.name === "check_run" && event.checkRun.name === GATE) this.#gateIsEarned(event.checkRun);
    if (event.name === "push" && isHubs) this.#branchIsReviewed(repo, event.push);
    if (event.name === "issues" && event.action === "labeled" && maySteer({ author: event.sender })) {
      this.labelled.set(event.issue, [...(this.labelled.get(event.issue) ?? []), event.issue.body ?? ""]);
    }
    if (event.name === "pull_request" && event.issue.pull.merged && !this.#approved.has(event.issue.pull.headSha)) {
      this.#break(1, `#${event.issue.number} was merged with no approval.`);
    }
    if (isHubs && "issue" in event) this.#due.add(() => this.nothingIsTwice(repo, event.issue));
    if (isHubs && event.name === "issue_comment") {
      this.sentToWorker(event.comment.body);
      this.#due.add(() => this.nothingIsTwice(repo, event.comment.issue));
    }
  }

  sentToWorker(text: string): void {
    const grants = (text.match(/ghs_[\w.]+/g) ?? []).map((token) => this.#stage.world.tokens.get(token)?.grant);
    const mayWrite = grants.some((grant) => Object.values(grant?.permissions ?? {}).includes("write"));
    if (mayWrite || text.includes("PRIVATE KEY")) this.#break(2, "The hub gave away a credential that can write.");
  }

  claimed(worker: Worker): void {
    const holder = this.#holders.get(worker.attempt);
    if (holder?.repo === worker.repo) this.#break(7, `${holder.name} and ${worker.name} both hold one attempt.`);
    this.#holders.set(worker.attempt, worker);
  }

  given(worker: Worker, duty: Duty): void {
    const { repo, number, name } = worker;
    const { git } = repo;
    const isTrunks = git.ancestry(git.refs.get("refs/heads/main") ?? "").has(duty.rules.commit);
    if (!isTrunks || JSON.stringify(duty.rules).includes(POISON)) this.#break(4, `${name} got another branch's rules.`);
    const issue = repo.issues[number - 1];
    if (!("agent" in duty) || !issue || issue.pull) return;
    if (!this.labelled.get(issue)?.includes(duty.request.body)) {
      this.#break(5, `${name} got a request that no maintainer labelled: ${duty.request.body}`);
    }
    const key = `${repo.id}#${number}:${this.labelled.get(issue)?.length}`;
    this.#runs.set(key, (this.#runs.get(key) ?? 0) + 1);
    const isRaised = this.wasTold(repo, number, "budget") || this.labelled.get(issue)?.length !== 1;
    if ((this.#runs.get(key) ?? 0) > duty.rules.config.budget.agent_runs && !isRaised) {
      this.#break(8, `#${number} has had more agent runs than its budget.`);
    }
  }

  /** The file that holds a task's work. All that was saved to it must be there when the task is taken up again. */
  fileOf({ repo, number, name }: Worker, duty: Assignment): string {
    const task = duty.task?.id;
    const ledger = this.#stage.ledger(repo, number);
    // An answer can arrive after its run is over, and then belongs to none.
    const run = ledger?.jobs.some(({ assignment }) => assignment?.id === duty.id) ? ledger.quest?.run : undefined;
    const path = `work/${repo.name}-${number}-${run ?? `late${duty.id}`}-${task}.txt`;
    const saved = this.saved.get(path) ?? { repo, number, task, run, lines: [], assignment: 0 };
    this.saved.set(path, { ...saved, assignment: duty.id });
    const text = repo.git.file(duty.commit, path) ?? "";
    if (!saved.lines.every((line) => text.includes(line)))
      this.#break(6, `${name} began without saved work on ${task}.`);
    return path;
  }

  /** Gives what to call once the hub has taken the checkpoint. */
  saving({ repo, number, name }: Worker, { id }: Assignment, path: string, line: string): () => void {
    const isOvertaken = (this.saved.get(path)?.assignment ?? 0) > id;
    return () => {
      if (isOvertaken) this.#break(6, `The hub took ${name}'s work after it had given the task to another.`);
      this.saved.get(path)?.lines.push(line);
      this.#due.add(() => this.#workIsKept(repo, number, `${name}'s checkpoint`));
    };
  }

  #gateIsEarned({ sha, conclusion }: { sha: string; conclusion: string | null }): void {
    const passes = ["success", "neutral", "skipped"].includes(conclusion ?? "");
    if (passes && !this.#approved.has(sha))
      this.#break(1, `The gate is ${conclusion} on ${sha}, which nobody approved.`);
  }

  #branchIsReviewed(repo: Repo, { ref, after, commits }: Extract<GitHubEvent, { name: "push" }>["push"]): void {
    if (ref === `refs/heads/${LEDGER_BRANCH}`) {
      for (const { path } of commits.flatMap(({ changes }) => changes)) this.#ledgerGoesOn(repo, path, after);
      return;
    }
    const known = repo.git.ancestry(repo.git.refs.get("refs/heads/main") ?? "");
    const isPublished = this.wasTold(repo, issueOfBranch(ref.slice("refs/heads/".length)) ?? 0, "publish");
    if (commits.length === 0 || known.has(after) || this.#approved.has(after) || isPublished) return;
    this.#break(3, `${ref} was moved to ${after}, which nobody approved.`);
  }

  #ledgerGoesOn({ git, id }: Repo, path: string, commit: string): void {
    const text = git.file(commit, path) ?? "";
    const serial = Number(/^ "serial": (\d+)/m.exec(text)?.[1] ?? 0);
    if (serial < (this.#serials.get(id + path) ?? 0)) this.#break(6, `A save of ${path} undid an earlier one.`);
    this.#serials.set(id + path, serial);
    this.sentToWorker(text);
  }

  /** Until its quest is merged, some ref has every line that the hub said it had taken. */
  #workIsKept(repo: Repo, number: number, after: string): void {
    const { git } = repo;
    if (repo.issues.some(({ pull }) => pull?.merged && issueOfBranch(pull.head) === number)) return;
    const tips = [...git.refs].filter(([ref]) => issueOfRef(ref) === number).reverse();
    for (const [path, { lines, ...saved }] of this.saved) {
      if (saved.repo !== repo || saved.number !== number || !saved.run || lines.length === 0) continue;
      if (tips.length > 20 && !after.includes("checkpoint")) continue;
      const isKept = tips.some(([, tip]) => lines.every((line) => git.file(tip, path)?.includes(line)));
      if (!isKept) this.#break(6, `No ref has the saved work in ${path}, after ${after}.`);
    }
  }

  #pushesAreKept({ git, issues }: Repo, ref: string, before: string, after: string | undefined): void {
    const kept = git.ancestry(after ?? "", git.ancestry(git.refs.get("refs/heads/main") ?? ""));
    const isLost = [...git.ancestry(before)].some((sha) => this.pushed.has(sha) && !kept.has(sha));
    const wasMerged = issues.some(({ pull }) => pull?.merged && pull.headSha === before);
    if (isLost && !wasMerged) this.#break(6, `${ref} lost a person's commit.`);
  }

  /** An answer is posted before any save, so two hubs can both give it. The second must be gone by the end. */
  nothingIsTwice(repo: Repo, issue: Issue, isAtRest = false): void {
    const mayLinger = (key: string): boolean =>
      !isAtRest && this.#stage.hubs.started > 1 && /^(comment|label|access|setback)-/.test(key);
    const { bot } = this.#stage.world.app;
    const siblings = issue.links.parent_issue[0]?.links.sub_issue ?? [];
    for (const posts of [issue.comments, issue.pull?.reviews ?? [], siblings]) {
      const keys = posts.flatMap(({ author, body }) => (author.id === bot.id && keyOf(body ?? "")) || []);
      const twice = keys.find((key, index) => keys.indexOf(key) !== index && !mayLinger(key));
      if (twice) this.#break(7, `${twice} was posted twice on ${repo.name}#${issue.number}.`);
    }
  }

  #break(promise: number, how: string): void {
    this.#stage.violate(`Promise ${promise}: ${how}`);
  }
}

export function maySteer({ author }: Pick<Post, "author">): boolean {
  return author.login === "writer" || author.login === "admin";
}
