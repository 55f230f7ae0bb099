// The least GitHub and worker that `decide` can be run against, many thousands of times a second.
import { BUILT_IN_TEAM } from "../../agents/team.ts";
import { Config } from "../../core/config.ts";
import { decide } from "../../core/decide.ts";
import type { Command, Context, Facts } from "../../core/facts.ts";
import type { Ledger } from "../../core/ledger.ts";
import type { Finish } from "../../core/messages.ts";
import { type Receipt, settle } from "../../core/receipts.ts";
import { type Report, writableTask } from "../../core/reports.ts";
import { liveJobs } from "../../core/transitions.ts";

export type Result = "good" | "bad" | "crash" | "empty";

export class Model {
  ledger: Ledger | null = null;
  #serial = 0;
  readonly base = this.#sha();
  mergeBase = this.base;
  branch: string | null = null;
  pull: "open" | "closed" | "merged" | null = null;
  open = true;
  label: { event: string; at: number } | null = null;
  lastClose: string | null = null;
  readonly #commands: Command[] = [];
  readonly #lost: string[] = [];
  /** What security really approved, and what people really put on the branch or published. */
  readonly approved = new Set<string>();
  readonly vouched = new Set([this.base]);
  /** The kinds of assignment that each job was given. */
  readonly given = new Map<string, Set<string>>();
  agentRuns = 0;
  readonly graph: number[][];

  constructor(graph: number[][]) {
    this.graph = graph;
  }

  #sha() {
    return (++this.#serial).toString(16).padStart(40, "0");
  }

  get context(): Context {
    const rules = { commit: this.base, config: Config.parse({}), team: BUILT_IN_TEAM, problems: [], hasWorkflow: true };
    return { rules, now: this.#serial, seal: (head, mergeBase) => `seal:${head}:${mergeBase}` };
  }

  get facts(): Facts {
    const { label, ledger, branch, pull, open, lastClose } = this;
    const isNew = label && label.event !== ledger?.quest?.label.event && label.at > Number(lastClose);
    const labelling = isNew ? { ...label, by: "writer", maySteer: true, text: { title: "Do it", body: "" } } : null;
    const mergeBase = pull === "open" ? this.mergeBase : null;
    return {
      number: 1,
      subject: { kind: "issue", open, labels: label ? ["quest"] : [], editedAt: null, lastClose, labelling },
      trunk: { branch: "main", commit: this.base, tree: this.base },
      branch: branch ? { commit: branch, tree: branch } : null,
      pull:
        pull && branch && ledger?.pull
          ? { number: 2, state: pull, head: branch, base: "main", mergeBase, holdsQuestCommits: true, onRequest: "bot" }
          : null,
      commands: this.#commands.filter(({ comment }) => comment > (ledger?.cursor ?? 0)),
      lastComment: this.#commands.at(-1)?.comment ?? 0,
      answered: [],
      lostJobs: this.#lost.map((attempt) => ({ attempt, run: 1 })),
    };
  }

  pass(report?: Report) {
    const decision = decide(this.ledger, this.facts, this.context, report);
    this.ledger = decision.ledger;
    const published = this.ledger?.quest?.published;
    if (published) this.vouched.add(published.commit);
    for (const { attempt, assignment } of this.ledger?.jobs ?? []) {
      if (assignment) this.given.set(attempt, (this.given.get(attempt) ?? new Set()).add(assignment.kind));
    }
    return decision;
  }

  /** A pass, and then all that its intents ask for. */
  act() {
    for (this.pass(); this.ledger?.intents[0]; this.pass()) {
      const { id, act } = this.ledger.intents[0];
      let receipt: Receipt = {};
      if (act.kind === "open" && this.pull !== "open") this.branch = this.ledger.quest!.delivered;
      if (act.kind === "deliver") {
        [this.branch, this.pull] = [act.commit, "open"];
        receipt = { delivered: true, pull: 2 };
      }
      this.ledger = settle(this.ledger, id, receipt, this.context);
    }
  }

  /** The live job's next message. Returns it, so that it can be sent again. */
  work(result: Result): Report | undefined {
    const [job] = this.ledger ? liveJobs(this.ledger) : [];
    if (!job) return undefined;
    const caller = { attempt: job.attempt, holder: `holder of ${job.attempt}` };
    const { assignment } = job;
    if (!assignment) return this.#send({ ...caller, kind: "claim", run: 1, workflow: "main" });

    this.agentRuns++;
    const verdict = { verdict: result === "good" ? "approve" : "request_changes", summary: "Seen" };
    let outcome: Finish["outcome"] = { result: verdict };
    if (assignment.kind === "plan") {
      const tasks = this.graph.map((depends_on, id) => ({ id, title: "Task", description: "Task", depends_on }));
      outcome = { result: { tasks: result === "bad" ? [] : tasks } };
    } else if (assignment.kind === "implement") {
      const { from } = writableTask(this.ledger, assignment);
      const commit = this.#sha();
      const work = result === "empty" ? null : { commit, tree: commit };
      const kept = { assignment: assignment.id, work, refused: [], held: [], protected: [], heldCommit: null };
      this.#send({ ...caller, kind: "checkpoint", kept });
      const failed = result === "bad" ? { command: "test", output: "no" } : undefined;
      outcome = { result: { summary: "Done" }, verification: { tree: (work ?? from).tree, passed: [], failed } };
    } else if (assignment.kind === "security" && result === "good") {
      this.approved.add(`${assignment.commit}:${assignment.parent}`);
      this.vouched.add(assignment.commit);
    }
    if (result === "crash") outcome = { failure: "crash", detail: "boom" };
    return this.#send({ ...caller, kind: "finish", finish: { assignment: assignment.id, outcome } });
  }

  #send(report: Report) {
    this.pass(report);
    return report;
  }

  /** Something that a person or the platform does. The hub does not hear of it until its next pass. */
  happen(event: string) {
    const at = ++this.#serial;
    if (event.startsWith("/"))
      this.#commands.push({ comment: at, on: 1, by: "writer", at, maySteer: true, name: event.slice(1) });
    if (event === "label") this.label ??= { event: `label ${at}`, at };
    if (event === "unlabel") this.label = null;
    if (event === "close") [this.open, this.lastClose] = [false, String(at)];
    if (event === "reopen") this.open = true;
    if (event === "lose job")
      this.#lost.push(...(this.ledger ? liveJobs(this.ledger) : []).map(({ attempt }) => attempt));
    if (event === "forge" && this.ledger?.pull) {
      const { head, mergeBase } = this.ledger.pull;
      this.ledger.reviews.push({
        head,
        mergeBase,
        approved: true,
        seal: "forged",
        agent: "security",
        model: null,
        summary: "",
        findings: [],
        postedOn: 2,
      });
    }
    if (this.pull !== "open") return;
    if (event === "push") this.vouched.add((this.branch = this.#sha()));
    if (event === "move merge base") this.mergeBase = this.#sha();
    if (event === "close pull") this.pull = "closed";
  }
}
