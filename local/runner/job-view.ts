import type { Job, LogCommand, Progress, Run, Step } from "../model/records.ts";

/** A job as it stands now. Times are in milliseconds since the epoch. */
export interface JobView extends Progress {
  id: number;
  runId: number;
  attempt: number;
  repository: string;
  name: string;
  /** The run's display title. */
  title: string;
  inputs: Run["inputs"];
  /** The process of the step that runs now, or ran last. */
  pid: number | undefined;
  queuedAt: number;
  steps: Step[];
  readonly log: string;
  /** The log commands that the runner acted on. */
  commands: LogCommand[];
  /** What steps wrote to GITHUB_STEP_SUMMARY. */
  summary: string;
}

export function jobView(job: Job): JobView {
  const { run, log, key: _key, outputs: _outputs, annotations: _annotations, ...facts } = job;
  return {
    ...facts,
    pid: job.pid,
    runId: run.id,
    repository: run.repo.fullName,
    title: run.title,
    inputs: run.inputs,
    get log() {
      return log.map((line) => `${line.text}\n`).join("");
    },
  };
}
