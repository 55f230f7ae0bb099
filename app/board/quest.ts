// All that a quest's page shows.
import { accountsOf } from "../../core/budget.ts";
import { blockersIn } from "../../core/graph.ts";
import { startOf } from "../../core/history.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import { awaitedBy, openAsks, personIn } from "../../core/mail.ts";
import type { Usage } from "../../core/messages.ts";
import { approvalOf } from "../../core/orders/quest.ts";
import { openQuestions } from "../../core/questions.ts";
import { NOTHING, type Seat } from "../../core/records.ts";
import type { Rules } from "../../core/rules.ts";
import { isUnfinished } from "../../core/task.ts";
import { liveJobs, underWay } from "../../core/transitions.ts";
import type { Finding } from "../../core/verdict.ts";
import type { Scene } from "../scene.ts";
import { directEdges, rowsOf } from "../wording/graph.ts";
import { progress } from "../wording/status.ts";
import { commandsFor } from "./commands.ts";
import { rowOf, sceneFrom } from "./digest.ts";
import { entries, MEASURES } from "./format.ts";
import type { FindingView, JobView, QuestView, Said, TaskView } from "./model.ts";
import { passagesOf, plainOf } from "./passages.ts";
import type { Place } from "./viewer.ts";

/** The Answer button puts text that looks like HTML in a code block. */
const ALL_FENCED = /^(`{3,})text\n((?:(?!\1)[^])*)\n\1$/;

/** What a hub has heard from running assignments and never stores, by their ids. */
export interface Heard {
  notes: ReadonlyMap<number, string>;
  usage: ReadonlyMap<number, Usage>;
}

export type Hearing = (repositoryId: number, number: number) => Heard | undefined;

export function questView(ledger: QuestLedger, place: Place, rules: Rules, heard: Heard | undefined): QuestView {
  const { url, name: repository, canWrite } = place;
  const { number, quest, pull, request } = ledger;
  const now = Date.now();
  const scene = sceneFrom(ledger, url, rules);
  const pools = { daily: NOTHING, monthly: NOTHING };
  const [account] = accountsOf(ledger, { rules, now, pools, usage: heard?.usage ?? new Map() });
  const { caps = {}, spent = ledger.spent } = account ?? {};
  const links = [
    { label: `Issue #${number}`, url: `${url}/issues/${number}` },
    pull && { label: `Pull request #${pull.number}`, url: `${url}/pull/${pull.number}` },
    quest.anchor && ledger.ended !== "merged" && { label: "Checks", url: `${url}/commit/${quest.anchor}/checks` },
  ];
  return {
    repository,
    url: `${url}/issues/${number}`,
    ...rowOf(ledger),
    spent,
    by: request.by,
    run: quest.run,
    details: passagesOf(progress(scene).details, url),
    canWrite,
    commands: commandsFor(ledger),
    approval: approvalOf(ledger),
    assumptions: quest.assumptions,
    links: links.flatMap((link) => link || []),
    graph: graphOf(scene),
    agents: underWay(ledger).flatMap(({ id, agent, kind, task, leases = [] }) =>
      agent ? [{ agent, kind, task, leases, note: heard?.notes.get(id) ?? null }] : [],
    ),
    waits: ledger.ended ? [] : waitsOf(ledger, now),
    jobs: jobsOf(ledger, url),
    threads: threadsOf(ledger),
    findings: findingsOf(ledger),
    budget: entries(MEASURES).map(([measure]) => ({ measure, spent: spent[measure], cap: caps[measure] ?? null })),
  };
}

function graphOf(scene: Scene): TaskView[] {
  const { ledger, url } = scene;
  const edges = Map.groupBy(directEdges(ledger.quest.tasks), ([, to]) => to);
  return rowsOf(scene).map(({ task, look, note }) => {
    const { id, title, description, acceptance, summary, repository, companion, issue } = task;
    const away = repository && companion && `${new URL(url).origin}/${repository}/issues/${companion.issue}`;
    return {
      id,
      title,
      agent: repository ?? task.agent ?? task.role,
      state: look,
      note: plainOf(note),
      description,
      acceptance,
      summary,
      after: edges.get(id)?.map(([from]) => from) ?? [],
      url: away || (issue && `${url}/issues/${issue.number}`),
    };
  });
}

function nameOf(seat: Seat): string {
  const person = personIn(seat);
  return person
    ? `@${person}`
    : `${seat.agent ?? (seat.task ? "an agent" : "Questline")}${seat.task ? ` (${seat.task})` : ""}`;
}

function waitsOf(ledger: QuestLedger, now: number): QuestView["waits"] {
  const { tasks, requests, plan } = ledger.quest;
  const blockers = blockersIn(tasks);
  const asks = [...ledger.jobs.flatMap((job) => awaitedBy(ledger, job, now) ?? []), ...openAsks(ledger)];
  return [
    ...openQuestions(ledger).map((question) => ({ who: nameOf(question), on: "a person", why: "an answer" })),
    ...requests.flatMap(({ from, state }) =>
      state === "open" ? [{ who: nameOf(from), on: "a person", why: "a new agent" }] : [],
    ),
    ...asks.map(({ from, to }) => ({ who: nameOf(from), on: nameOf(to), why: "a reply" })),
    ...(plan === "accepted" ? tasks.filter(isUnfinished) : []).flatMap((task) => {
      const on = blockers(task).map(({ id }) => id);
      return on.length > 0 ? [{ who: task.id, on: on.join(", "), why: "" }] : [];
    }),
  ];
}

function jobsOf(ledger: QuestLedger, url: string): JobView[] {
  const jobs = new Map<string, JobView>();
  const jobFor = (id: string, run: number | null): JobView => {
    const job = jobs.get(id) ?? { id, url: null, isQueued: false, attempts: [] };
    if (run !== null) job.url = `${url}/actions/runs/${run}`;
    jobs.set(id, job);
    return job;
  };
  for (const { id: _id, job, run, kind, ...attempt } of ledger.attempts ?? []) {
    if (kind) jobFor(job, run).attempts.push({ kind, ...attempt });
  }
  for (const job of liveJobs(ledger)) {
    const shown = jobFor(job.attempt, job.run);
    shown.isQueued = job.state === "requested";
    if (!job.assignment) continue;
    const { kind, agent, task } = job.assignment;
    const open = { model: null, result: "running", until: null, spent: null };
    shown.attempts.push({ kind, agent, task, at: startOf(ledger, job), ...open });
  }
  const start = ({ attempts }: JobView): number => attempts[0]?.at ?? Number.MAX_SAFE_INTEGER;
  return [...jobs.values()].sort((a, b) => start(a) - start(b));
}

function threadsOf({ quest }: QuestLedger): Said[][] {
  const threadOf = new Map<string | null, Said[]>();
  for (const { id, from, to, text, at, replyTo } of quest.messages) {
    const thread = threadOf.get(replyTo) ?? [];
    thread.push({ from: nameOf(from), to: nameOf(to), text, at });
    threadOf.set(id, thread);
  }
  const answered = quest.questions.flatMap(({ text, at, answer, ...seat }) => {
    if (!answer) return [];
    const [agent, person] = [nameOf(seat), `@${answer.by}`];
    const question = { from: agent, to: person, text, at };
    return [[question, { from: person, to: agent, text: answer.text.replace(ALL_FENCED, "$2"), at }]];
  });
  return [...new Set(threadOf.values()), ...answered].sort((a, b) => (a[0]?.at ?? 0) - (b[0]?.at ?? 0));
}

/** Open ones first. A gate's finding is open until the same judge has reviewed again. */
function findingsOf({ reviews, quest }: QuestLedger): FindingView[] {
  const shown = (by: string, findings: Finding[], isOpen: boolean): FindingView[] =>
    findings.map(({ severity, path = "", line, message }) => {
      return { by, severity, place: path && line ? `${path}:${line}` : path, message, isOpen };
    });
  const all = [
    ...reviews.flatMap((review) =>
      shown(review.agent, review.findings, review === reviews.findLast(({ required }) => required === review.required)),
    ),
    ...quest.tasks.flatMap(({ id, feedback, state, approval }) =>
      feedback?.from === "reviewer"
        ? shown(`reviewer (${id})`, feedback.findings, !approval && state !== "done" && state !== "dropped")
        : [],
    ),
  ];
  const distinct = new Map(all.map((finding) => [`${finding.by} ${finding.place} ${finding.message}`, finding]));
  return [...distinct.values()].sort((a, b) => Number(b.isOpen) - Number(a.isOpen));
}
