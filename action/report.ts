// How a duty is named and how it ended: the banners in the job's log, and the completion report in its summary.
import { appendFileSync, statSync } from "node:fs";
import type { Duty, Usage, Verification } from "../core/messages.ts";
import { count, cut, oneLine, tail } from "../core/text.ts";
import { TOOL_ARGUMENTS } from "../core/tools.ts";
import { Verdict } from "../core/verdict.ts";
import type { Job } from "./job.ts";
import { messageOf, type Outcome } from "./outcome.ts";
import type { Reporter } from "./progress.ts";

/** GitHub drops the whole summary of a step that writes more than 1 MiB. */
const SUMMARY_BYTES = 1_000_000;
const TEXT_CHARS = 8_000;

interface Account {
  isGood: boolean;
  /** The worker's own words. */
  headline: string;
  /** HTML. */
  details: string[];
}

export function titleOf(duty: Duty): string {
  if (!("agent" in duty)) return `${duty.kind} ${duty.commit.slice(0, 7)}`;
  const { request, agent, kind, task, round } = duty;
  return `#${request.number} ${agent.name}: ${kind}${task ? ` ${task.id}` : ""}, round ${round}`;
}

/** Outside the duty's group, so that a collapsed log still reads as who did what. With no outcome, it was stopped. */
export function reportEnd(job: Job, duty: Duty, reporter: Reporter, outcome?: Outcome): void {
  const { isGood, headline, details } = accountOf(duty, outcome && job.redactor.message(outcome));
  const { cli, model } = reporter.target;
  const facts = [duration(Date.now() - reporter.startedAt), ...costOf(reporter.measure().usage)];
  const mark = isGood ? "✔" : "✖";
  job.log.say(`${mark} ${titleOf(duty)}: ${headline} (${facts.join(", ")})`);

  const file = job.options.env.GITHUB_STEP_SUMMARY;
  if (!file) return;
  const subject = "agent" in duty ? (duty.task ?? duty.request).title : "";
  const heading = `<h3>${mark} ${html(job.redactor.text(titleOf(duty)))}: ${headline}</h3>\n`;
  const line = job.redactor.text([subject, cli, model, ...facts].filter(Boolean).join(" · "));
  const section = `${heading}<p>${html(line)}</p>\n${details.join("\n")}\n\n`;
  try {
    const room = SUMMARY_BYTES - statSync(file).size;
    const texts = [section, `${heading}<p>The summary is full. The log has the rest.</p>\n\n`];
    appendFileSync(file, texts.find((text) => Buffer.byteLength(text) <= room) ?? "");
  } catch (error) {
    job.log.say(`Could not write the job's summary: ${messageOf(error)}`);
  }
}

function accountOf(duty: Duty, outcome: Outcome | undefined): Account {
  if (!outcome) return { isGood: false, headline: "stopped", details: [] };
  if ("failure" in outcome)
    return { isGood: false, headline: `no result (${outcome.failure})`, details: [output(outcome.detail)] };
  if ("asked" in outcome) return { isGood: true, headline: "waits for an answer", details: [] };
  if ("merge" in outcome) {
    const { conflicts, files } = outcome.merge;
    const isGood = conflicts.length === 0;
    const headline = isGood ? `merged ${count(files.length, "file")}` : count(conflicts.length, "conflict");
    return { isGood, headline, details: [list(conflicts)] };
  }
  if (duty.kind === "plan") {
    const tasks = TOOL_ARGUMENTS.plan_submit.safeParse(outcome.result).data?.tasks ?? [];
    const details = [list(tasks.map(({ id, title }) => `${id}: ${title}`))];
    return { isGood: true, headline: `planned ${count(tasks.length, "task")}`, details };
  }
  if (duty.kind === "review" || duty.kind === "security") {
    const { verdict, summary = "", evidence = [], findings = [] } = Verdict.safeParse(outcome.result).data ?? {};
    const found = findings.map(({ severity, path, line, message }) =>
      [severity, [path, line].filter(Boolean).join(":"), message].filter(Boolean).join(": "),
    );
    // The hub weighs the findings, and one may block whatever the verdict.
    const withFindings = found.length > 0 ? `, with ${count(found.length, "finding")}` : "";
    const isGood = verdict === "approve";
    const headline = (isGood ? "approved" : "asked for changes") + withFindings;
    return { isGood, headline, details: [quote(summary), list(evidence), list(found)] };
  }
  const { summary = "" } = TOOL_ARGUMENTS.task_complete.safeParse(outcome.result).data ?? {};
  const checked = verified(outcome.verification);
  return { ...checked, details: [quote(summary), ...checked.details] };
}

function verified({ passed = [], failed, inherited = [], weakened = [] }: Partial<Verification> = {}): Account {
  const lines = [
    ...passed.map((command) => `Passed: ${command}`),
    ...inherited.map(({ command }) => `Failed as on the base branch: ${command}`),
    ...(failed ? [`Failed: ${failed.command}`] : []),
    ...weakened.map(({ path, how }) => `Weakened test in ${path}: ${how}`),
  ];
  const done =
    inherited.length > 0
      ? `done, with ${count(inherited.length, "command")} failing as on the base branch`
      : passed.length > 0
        ? "done and verified"
        : "done";
  const headline = failed ? "verification failed" : done;
  return { isGood: !failed, headline, details: [list(lines), output(failed?.output ?? "")] };
}

function duration(ms: number): string {
  return ms < 120_000 ? `${Math.round(ms / 1000)} s` : `${Math.round(ms / 60_000)} min`;
}

function costOf(usage: Usage | undefined): string[] {
  if (!usage?.tokens) return [];
  const { tokens, costUsd } = usage;
  return [`${tokens.toLocaleString("en-US")} tokens`, ...(costUsd === null ? [] : [`$${costUsd.toFixed(2)}`])];
}

/** With no line break left, the text stays inside its HTML block, where Markdown means nothing. */
function html(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`).replace(/\r\n?|\n/g, "<br>");
}

function quote(text: string): string {
  return text && `<blockquote>${html(cut(text, TEXT_CHARS))}</blockquote>`;
}

function output(text: string): string {
  return text && `<pre>${html(tail(text, TEXT_CHARS))}</pre>`;
}

function list(items: string[]): string {
  return items.length > 0 ? `<ul>${items.map((item) => `<li>${html(oneLine(item))}</li>`).join("")}</ul>` : "";
}
