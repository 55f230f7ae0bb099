// The least GitHub and worker that `decide` can be run against, many thousands of times a second.
import { dutyOf } from "../../core/assignment.ts";
import { Config } from "../../core/config.ts";
import { decide } from "../../core/decide.ts";
import type { Command, Context, Facts, TaskEvent } from "../../core/facts.ts";
import { type Act, type Assigned, isQuest, type Ledger, taskOf } from "../../core/ledger.ts";
import type { Assignment, Finish } from "../../core/messages.ts";
import { type Receipt, settle } from "../../core/receipts.ts";
import { NOTHING } from "../../core/records.ts";
import type { Report } from "../../core/reports.ts";
import type { Demand } from "../../core/slots.ts";
import { issueChanges } from "../../core/task-issues.ts";
import { ROLE_NAMES } from "../../core/roles.ts";
import { builtInAgent } from "../../core/team.ts";
import { liveJobs } from "../../core/transitions.ts";

export type Result = "good" | "bad" | "crash" | "empty";

export interface Node {
  depends_on: number[];
  paths?: string[];
  agent?: string;
}

export class Model {
  ledger: Ledger | null = null;
  demand: Demand | undefined;
  others: Demand[] = [];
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
  #taskEvents: TaskEvent[] = [];
  /** What security really approved, and what people really put on the branch or published. */
  readonly approved = new Set<string>();
  readonly overridden = new Set<string>();
  readonly vouched = new Set([this.base]);
  /** The tasks whose work each commit really holds, and the trees that really passed `verify`. */
  readonly holds = new Map<string, Set<string>>([[this.base, new Set()]]);
  readonly passed = new Set([this.base]);
  /** The kinds of work that each job was given. */
  readonly given = new Map<string, Set<string>>();
  agentRuns = 0;
  readonly graph: Node[];
  readonly rules: Context["rules"];

  constructor(graph: Node[], settings: object = {}) {
    this.graph = graph;
    const config = Config.parse({
      verify: ["test"],
      gate: { quiet_seconds: 0 },
      targets: [{ cli: "any" }],
      ...settings,
    });
    const agents = ROLE_NAMES.map((role) => builtInAgent(role, config.targets)).map((agent) =>
      agent.role === "qa" ? { ...agent, maxParallel: 1 } : agent,
    );
    const knowledge = { organisation: "", repository: "" };
    const team = { config, agents, knowledge, policies: [], skills: [], commands: [], problems: [], blockers: [] };
    this.rules = { ...team, commit: this.base, hasWorkflow: true, hasOtherWorkflows: false, mayWriteWorkflows: false };
  }

  #sha() {
    return (++this.#serial).toString(16).padStart(40, "0");
  }

  #commit(on: string, task?: string | null) {
    const commit = this.#sha();
    this.holds.set(commit, new Set([...this.holds.get(on)!, ...(task ? [task] : [])]));
    return { commit, tree: commit };
  }

  get context(): Context {
    const { rules, others } = this;
    const pools = { daily: NOTHING, monthly: NOTHING };
    return {
      rules,
      others,
      pools,
      usage: new Map(),
      touched: new Map(),
      neighbours: [],
      now: this.#serial,
      seal: (...approval) => `seal:${approval.join(":")}`,
    };
  }

  get facts(): Facts {
    const { label, ledger, branch, pull, open, lastClose } = this;
    const isNew = label && label.event !== ledger?.quest?.label.event && label.at > Number(lastClose);
    const terms = { by: "writer", maySteer: true, parts: [], leftOut: [], edited: [], partOf: null };
    const labelling = isNew
      ? { ...terms, label: { ...label, name: "quest", agent: null }, text: { title: "Do it", body: "" } }
      : null;
    const issue = { open, labels: label ? ["quest"] : [], lastClose, labelling };
    const mergeBase = pull === "open" ? this.mergeBase : null;
    const trunk = { branch: "main", commit: this.base, tree: this.base };
    return {
      number: 1,
      subject: {
        kind: "issue",
        ...issue,
        text: { title: "Do it", body: "" },
        editedAt: null,
        isUrgent: false,
        rivals: [],
        taskOf: null,
      },
      trunk,
      base: trunk,
      branch: branch ? { commit: branch, tree: branch } : null,
      pull:
        pull && branch && ledger?.pull
          ? {
              number: 2,
              state: pull,
              head: branch,
              base: "main",
              branch: "quest/1",
              mergeBase,
              holdsQuestCommits: true,
              onRequest: "bot",
            }
          : null,
      commands: this.#commands.filter(({ comment }) => comment > (ledger?.cursor ?? 0)),
      lastComment: this.#commands.at(-1)?.comment ?? 0,
      answered: [],
      lostJobs: this.#lost.map((attempt) => ({ attempt, run: 1 })),
      taskEvents: this.#taskEvents,
      companions: [],
      life: null,
      threadReplies: [],
    };
  }

  pass(...reports: Report[]) {
    const { facts } = this;
    const decision = decide(this.ledger, facts, this.context, reports);
    if (facts.commands.some(({ name, isAdmin }) => name === "override" && isAdmin))
      this.overridden.add(`${this.branch}:${this.mergeBase}`);
    ({ ledger: this.ledger, demand: this.demand } = decision);
    this.#taskEvents = [];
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
      for (const { id, act } of this.ledger.intents)
        this.ledger = settle(this.ledger, id, this.#perform(act), this.context);
    }
  }

  #perform(act: Act): Receipt {
    const { ledger } = this;
    if (!isQuest(ledger)) return {};
    if (act.kind === "open" && this.pull !== "open") this.branch = ledger.quest.delivered;
    if (act.kind === "issues") {
      const changes = issueChanges(ledger).map(
        ({ task, wanted }) => [task.id, { id: task.id, number: 9, ...wanted }] as const,
      );
      return { issues: { run: ledger.quest.run, changed: new Map(changes), refused: false } };
    }
    if (act.kind !== "deliver") return {};
    [this.branch, this.pull] = [act.commit, "open"];
    return { delivered: true, pull: 2 };
  }

  /** The next message of one of the live jobs. Returns it, so that it can be sent again. */
  work(result: Result, which = 0): Report | undefined {
    const jobs = this.ledger ? liveJobs(this.ledger) : [];
    const job = jobs[which % jobs.length];
    if (!job) return undefined;
    const caller = { attempt: job.attempt, holder: `holder of ${job.attempt}` };
    const { assignment: work } = job;
    if (!work) return this.#send({ ...caller, kind: "claim", run: 1, workflow: "main" });

    if (work.agent) this.agentRuns++;
    const kept = { assignment: work.id, refused: [], held: [], protected: [], heldCommit: null };
    const finish = (outcome: Finish["outcome"], more = {}) =>
      this.#send({ ...caller, kind: "finish", finish: { assignment: work.id, outcome, ...more } });
    const verification = (tree: string) => {
      if (result !== "bad") this.passed.add(tree);
      return result === "bad"
        ? { tree, passed: [], failed: { command: "test", output: "no" } }
        : { tree, passed: ["test"] };
    };
    if (result === "crash") return finish({ failure: "crash", detail: "boom" });
    if (work.kind === "plan") {
      return finish({
        result: { tasks: this.#plan(work, dutyOf(this.ledger!, job, this.context) as Assignment, result) },
      });
    }
    if (work.kind === "verify") return finish({ result: null, verification: verification(work.commit) });
    if (work.kind === "merge") {
      const merged = this.#commit(work.onto!.commit, work.task);
      const merge = { tree: merged.tree, files: [], conflicts: result === "bad" ? ["a.txt"] : [] };
      return finish({ merge }, { kept: { ...kept, work: merged } });
    }
    if (work.kind === "implement") {
      const made = result === "empty" ? null : this.#commit(work.parent, work.task);
      this.#send({ ...caller, kind: "checkpoint", kept: { ...kept, work: made } });
      return finish({ result: { summary: "Done" }, verification: verification(made?.tree ?? work.parent) });
    }
    if (work.kind === "security" && result === "good") {
      this.approved.add(`${work.commit}:${work.parent}:${work.required}`);
      if (work.required === "security") this.vouched.add(work.commit);
    }
    return finish(
      { result: { verdict: result === "good" ? "approve" : "request_changes", summary: "Seen" } },
      { about: work },
    );
  }

  /** A good replan rewrites what failed, a bad one repeats itself, and an empty one swaps the first task for a new one. */
  #plan({ id: serial }: Assigned, { unfinished }: Assignment, result: Result) {
    if (!unfinished)
      return result === "bad"
        ? []
        : this.graph.map((node, id) => ({ id, title: "Task", description: "Task", ...node }));
    if (result === "bad") return unfinished;
    if (result === "good")
      return unfinished.map((task) => (task.why ? { ...task, description: `Try ${serial}` } : task));
    const [gone, ...rest] = unfinished;
    const id = `new-${serial}`;
    const after = rest.map((task) => ({
      ...task,
      depends_on: [id, ...task.depends_on!.filter((on) => on !== gone!.id)],
    }));
    return [{ id, title: "New", description: "New" }, ...after];
  }

  #send(report: Report) {
    this.pass(report);
    return report;
  }

  /** Something that a person or the platform does. The hub does not hear of it until its next pass. */
  happen(event: string, which = 0) {
    const at = ++this.#serial;
    if (event.startsWith("/")) {
      this.#commands.push({
        comment: at,
        on: 1,
        by: "writer",
        at,
        maySteer: true,
        isAuthors: false,
        isAdmin: which % 2 === 0,
        sawHead: true,
        name: event.slice(1),
        text: "More.",
      });
    }
    if (event === "edit config") this.rules.config.gate.require = which % 2 ? ["security", "lead"] : ["security"];
    if (event === "break config")
      this.rules.blockers = which % 3 ? [] : [{ file: "a", line: 1, severity: "error", message: "No." }];
    if (event === "label") this.label ??= { event: `label ${at}`, at };
    if (event === "unlabel") this.label = null;
    if (event === "close") [this.open, this.lastClose] = [false, String(at)];
    if (event === "reopen") this.open = true;
    const jobs = this.ledger ? liveJobs(this.ledger) : [];
    if (event === "lose job" && jobs.length > 0) this.#lost.push(jobs[which % jobs.length]!.attempt);
    const task = taskOf(this.ledger, String(which % this.graph.length));
    if (task && event.endsWith(" task")) {
      const what = { "close task": { kind: "closed" }, "reopen task": { kind: "reopened" } }[event];
      const about = { task: task.id, event: String(at), at, by: "writer" };
      this.#taskEvents.push({ ...about, ...(what ?? { kind: "labelled", agent: "devops" }) } as TaskEvent);
    }
    if (event === "forge" && this.ledger?.pull) {
      const { head, mergeBase } = this.ledger.pull;
      const review = {
        head,
        mergeBase,
        required: "security",
        agent: "security",
        model: null,
        summary: "",
        findings: [],
      };
      this.ledger.reviews.push({ ...review, approved: true, seal: "forged", postedOn: 2 });
      this.ledger.overrides.push({ head, mergeBase, by: "admin", reason: "Forged", seal: "forged" });
    }
    if (this.pull !== "open") return;
    if (event === "push") {
      this.branch = this.#commit(this.branch!).commit;
      this.vouched.add(this.branch);
      this.passed.add(this.branch);
    }
    if (event === "move merge base") this.mergeBase = this.#sha();
    if (event === "close pull") this.pull = "closed";
  }
}
