// A security review: one run of the agent for each part of the diff, and one verdict.
import { type Briefing, buildPrompt } from "../../agents/prompt.ts";
import type { Assignment } from "../../core/messages.ts";
import { Verdict } from "../../core/verdict.ts";
import { type AgentRun, runAgent } from "../agent.ts";
import type { AgentWork, Job } from "../job.ts";
import type { Outcome } from "../outcome.ts";
import { Notes } from "../watch/notes.ts";
import { combine } from "./combine.ts";
import type { GateReview } from "./prepare.ts";

/** The verdicts of a review that stopped half-way, so that this job's next try does not pay for them again. */
const unfinished = new WeakMap<Job, { key: string; verdicts: Verdict[] }>();

export async function reviewInParts(
  work: AgentWork,
  review: GateReview,
  briefing: Briefing,
  launch: Omit<AgentRun, "prompt">,
): Promise<Outcome> {
  const { job, assignment, reporter, halt } = work;
  const { request, agent, rules, parent, commit, feedback } = assignment;
  const of = review.parts.length;
  const key = JSON.stringify([request, agent, launch.choice.key, rules.commit, parent, commit, review.since, feedback]);
  const last = unfinished.get(job);
  const verdicts = last?.key === key ? last.verdicts : [];
  unfinished.set(job, { key, verdicts });

  while (verdicts.length < of) {
    job.signal.throwIfAborted();
    const part = { review: key, number: verdicts.length + 1, of };
    const prompt = promptFor(assignment, briefing, review, verdicts.length);
    if (of > 1 && !halt.reason) reporter.runs = (reporter.runs ?? 0) + 1;
    const notes = new Notes(job.redactor, assignment.notes);
    const outcome = halt.reason ?? (await runAgent({ ...work, notes }, { ...launch, prompt, part }));
    if ("result" in outcome) verdicts.push(Verdict.parse(outcome.result));
    else if (of === 1 || !("failure" in outcome)) return outcome;
    else return { ...outcome, detail: `${outcome.detail}\nPart ${part.number} of ${of} of the diff has no verdict.` };
  }
  unfinished.delete(job);
  return { result: combine(verdicts, review.secrets, feedback?.findings ?? []) };
}

function promptFor(assignment: Assignment, briefing: Briefing, review: GateReview, index: number): string {
  const { parts, binaryPaths, ...whole } = review;
  const { text, continues, paths } = parts[index]!;
  // Every open finding is some part's to check: the first takes those whose file is in none.
  const isOwn = ({ path = "" }: { path?: string }): boolean =>
    paths.has(path) || (index === 0 && !parts.some((other) => other.paths.has(path)));
  const { feedback } = assignment;
  return buildPrompt(
    { ...assignment, feedback: feedback && { ...feedback, findings: feedback.findings.filter(isOwn) } },
    {
      ...briefing,
      binaryPaths: binaryPaths.filter((path) => paths.has(path)),
      part: { ...whole, number: index + 1, of: parts.length, text, continues },
    },
  );
}
