// What the check runs say: one for the plan, and one for each task and each of the gate's reviews.
import { SECURITY } from "../../core/gate.ts";
import type { QuestLedger, Review, Work } from "../../core/ledger.ts";
import type { Chosen, Progress } from "../../core/messages.ts";
import { candidateOf } from "../../core/next-work.ts";
import { waitsForInput } from "../../core/questions.ts";
import type { Problem } from "../../core/rules.ts";
import { isPlanned, type Task } from "../../core/task.ts";
import { count, cut } from "../../core/text.ts";
import { underWay } from "../../core/transitions.ts";
import type { Scene } from "../scene.ts";
import { feedbackText, findingList, problemList, short } from "./parts.ts";
import { inheritedLine, judgeOf, verdictLine, weakenedList } from "./pull.ts";
import { explainStop } from "./stops.ts";
import { conversation } from "./talk.ts";
import { explainTaskStop } from "./task-stops.ts";
import { code, fenced, inline, paragraphs, plain, quoted } from "./text.ts";

export interface Face {
  /** Null while it is in progress. */
  conclusion: "success" | "failure" | "cancelled" | "action_required" | null;
  title: string;
  summary: string;
  /** Shown below the summary. */
  text?: string;
}

export interface Check extends Face {
  key: string;
  name: string;
  /** The name without agent text, for links. */
  label: string;
  /** How many messages its text shows. */
  said: number;
}

/** What is known of an assignment while it runs. */
export type Shown = Pick<Progress, "assignment"> & Partial<Progress> & { note?: string };

type Subject = Pick<Work, "kind" | "task" | "commit" | "required">;

export function checkKey({ kind, task, commit, required = SECURITY }: Subject): string {
  if (kind === "security") return `${encodeURIComponent(required)}:${commit}`;
  return task === null ? kind : `task:${task}`;
}

/** A task's reviewer and its merge report under the task's key too, and must not get the credit for it. */
export function authorKey(key: string): string {
  return `author:${key}`;
}

/** `progress` holds each check's latest report, by key. */
export function questChecks(scene: Scene, progress: ReadonlyMap<string, Shown>): Check[] {
  const { ledger, rules } = scene;
  const { tasks } = ledger.quest;
  const current = new Map(underWay(ledger).map((work) => [checkKey(work), work]));
  const halted = unfinished(scene);
  const wasPlanned = !ledger.quest.label.agent && !tasks.some(({ origin }) => origin === "issue");
  const check = (work: Subject, label: string, usual: string, result: Face | undefined, task?: Task): Check => {
    const key = checkKey(work);
    const live = current.get(key);
    const report = (!live && progress.get(authorKey(key))) || progress.get(key);
    const agent = live?.agent ?? usual;
    const idle = waitsForInput(ledger, work)
      ? "waiting for input"
      : task?.state === "merge"
        ? "waiting to be merged"
        : "waiting for a runner";
    const talk = conversation(ledger, work, key === "plan" || (!wasPlanned && task === tasks[0]));
    const step = live ? (report?.assignment === live.id && (report.note ?? report.step)) || "starting" : idle;
    const face = result ??
      (live ? undefined : halted) ?? {
        conclusion: null,
        title: cut(plain(`${agent}: ${step}`), 200),
        summary: paragraphs(`**Step:** ${inline(step)}`, task?.feedback && feedbackText(task.feedback)),
      };
    const facts = [
      `**Agent:** ${inline(agent)}`,
      `**Model:** ${report?.model ? code(report.model) : "not reported"}${report?.cli ? `, through ${code(report.cli)}` : ""}`,
      task && `**Round:** ${task.round} of ${rules.config.max_rounds}`,
    ];
    const activity = report?.activity?.length
      ? paragraphs("**Recent activity**", fenced(report.activity.join("\n")))
      : "";
    const name = cut(plain(`Questline / ${label}${task ? `: ${task.title}` : ""}`), 120);
    return {
      ...face,
      key,
      name,
      label,
      ...talk,
      summary: paragraphs(
        facts.filter(Boolean).join(" · "),
        report?.status && report.status !== report.model && code(report.status),
        face.summary,
        choiceText(report?.chosen),
        activity,
      ),
    };
  };

  const gateReview = (commit: string, required: string, review?: Review): Check =>
    check(
      { kind: "security", task: null, commit, required },
      `${judgeOf(required)} review of ${short(commit)}`,
      review?.agent ?? required,
      review && reviewFace(review),
    );
  const reviews = new Map(ledger.reviews.map((review) => [`${review.required}:${review.head}`, review]));
  const head = ledger.ended === "unchanged" || ledger.ended === "reported" ? undefined : candidateOf(ledger)?.head;
  const required = underWay(ledger).find(({ kind }) => kind === "security")?.required ?? SECURITY;
  const plan = current.has("plan") ? undefined : planFace(ledger);
  return [
    ...(wasPlanned || current.has("plan") || progress.has("plan")
      ? [check({ kind: "plan", task: null, commit: "" }, "Plan", "lead", plan)]
      : []),
    ...tasks.flatMap((task, index) => {
      if (task.skill || !(task.from ?? task.delivered)) return [];
      const work = { kind: "implement", task: task.id, commit: "" } as const;
      return [check(work, `Task ${index + 1}`, task.agent ?? task.role, taskFace(scene, task), task)];
    }),
    ...[...reviews.values()].map((review) => gateReview(review.head, review.required, review)),
    ...(head && !reviews.has(`${required}:${head}`) ? [gateReview(head, required)] : []),
  ];
}

function choiceText(chosen: Chosen | undefined): string {
  const { key, passedOver = [] } = chosen ?? {};
  const lines = [key && `Chosen: ${code(key)}`, ...passedOver.map(inline)];
  const list = lines.filter(Boolean).map((line) => `- ${line}`);
  return list.length > 0 ? `**Target**\n${list.join("\n")}` : "";
}

function unfinished(scene: Scene): Face | undefined {
  const { ledger } = scene;
  if (ledger.ended) return { conclusion: "cancelled", title: "Cancelled", summary: "The quest ended first." };
  if (ledger.quest.pausedBy)
    return { conclusion: "cancelled", title: "Paused", summary: "`/quest resume` goes on from here." };
  if (!ledger.stop) return undefined;
  const { headline, details } = explainStop(ledger, ledger.stop, scene);
  return { conclusion: "failure", title: headline, summary: details };
}

function planFace({ quest }: QuestLedger): Face | undefined {
  const planned = quest.tasks.filter((task) => isPlanned(task) && task.state !== "dropped");
  if (quest.plan === "wanted") return undefined;
  const summary = planned.map(({ title }, index) => `${index + 1}. ${inline(title)}`).join("\n");
  return { conclusion: "success", title: `Planned ${count(planned.length, "task")}`, summary };
}

function taskFace({ ledger, url }: Scene, task: Task): Face | undefined {
  const { state, stop, work, summary, approval, verified, reportOnly, weakened } = task;
  const said = summary ? quoted(summary) : "";
  if (state === "dropped") return { conclusion: "cancelled", title: "Dropped", summary: said };
  if (stop) {
    const { headline, details } = explainTaskStop(ledger, task, stop, url);
    return { conclusion: "failure", title: headline, summary: details };
  }
  if (state !== "done") return undefined;
  return {
    conclusion: "success",
    title: reportOnly ? "Reported" : work ? "Done and reviewed" : "Needed no change",
    summary: paragraphs(
      said,
      verified.length > 0 && `Passed: ${verified.map(code).join(", ")}`,
      inheritedLine(task.inherited),
      weakenedList(weakened),
      approval && paragraphs("The reviewer approved:", quoted(approval.summary)),
    ),
  };
}

export function reviewFace(review: Review): Face {
  const judge = judgeOf(review.required);
  return {
    conclusion: review.approved ? "success" : "failure",
    title: review.approved ? `${judge} approved this commit` : `${judge} found a problem`,
    summary: paragraphs(verdictLine(review), quoted(review.summary), findingList(review.findings)),
  };
}

export function configFace(problems: Problem[], agents: number): Face {
  const errors = problems.filter(({ severity }) => severity === "error").length;
  const warnings = problems.length > errors ? `, ${count(problems.length - errors, "warning")}` : "";
  return {
    conclusion: errors > 0 ? "failure" : "success",
    title: errors > 0 ? `${count(errors, "error")}${warnings}` : `The team of ${agents} agents is valid${warnings}`,
    summary: paragraphs(problemList(problems, 50), "These files take effect once they are on the default branch."),
  };
}
