import { type Duty, type Hub, Refusal } from "../core/messages.ts";
import { perform } from "./assignment.ts";
import { doChore } from "./chores.ts";
import { Job, type WorkerOptions } from "./job.ts";
import { AssignmentFailed, messageOf, type Outcome } from "./outcome.ts";
import { Reporter } from "./progress.ts";
import { reportEnd, titleOf } from "./report.ts";
import { SandboxUnavailable } from "./sandbox/index.ts";
import { hideSecrets } from "./secrets.ts";

/** Claims the attempt and works until the hub has nothing more. Throws when the job should fail. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  const job = new Job(options);
  try {
    const claim = options.hub.claim(options.attempt, job);
    job.warmUp();
    let next = await claim;
    while (next) next = await work(job, next);
    job.log.say("The hub has no more work for this job.");
  } catch (error) {
    if (!(error instanceof Refusal && error.kind === "stale")) throw error;
    job.log.say(`This job is no longer needed: ${error.message}`);
  } finally {
    await job.close();
  }
}

async function work(job: Job, duty: Duty): Promise<Duty | null> {
  const { id } = duty;
  const { hub } = job.options;
  const send: Hub["progress"] = (progress) => hub.progress(job.redactor.message(progress));
  const reporter = new Reporter(id, send, (error) => job.heed(error));
  // A result and a command's output were redacted as they came, and the hub must get the rest of a verification as it is.
  const finish = (outcome: Outcome): Promise<Duty | null> =>
    hub.finish({
      assignment: id,
      ...(duty.kind === "security" && {
        about: { kind: duty.kind, agent: duty.agent.name, commit: duty.commit, parent: duty.parent },
      }),
      ...job.redactor.message({
        ...reporter.target,
        ...reporter.measure(),
        runs: reporter.runs,
        unfetched: reporter.unfetched,
      }),
      outcome: "failure" in outcome ? { ...outcome, detail: job.redactor.text(outcome.detail) } : outcome,
    });

  job.signal.throwIfAborted();
  hideSecrets(job, duty);
  const outcome = await job.log.group(titleOf(duty), async () => {
    const doing = "agent" in duty ? perform(job, duty, reporter) : doChore(job, duty, reporter);
    const ended = await doing.catch((error: unknown) => {
      job.heed(error);
      return failureOf(error);
    });
    reporter.close();
    if ("failure" in ended && !job.signal.aborted) {
      job.log.say(`No result (${ended.failure}):`);
      job.log.quote(ended.detail);
    }
    return ended;
  });
  reportEnd(job, duty, reporter, job.signal.aborted ? undefined : outcome);
  // A cancelled job does not finish: it could not take the next assignment, and the hub sees its run end.
  job.signal.throwIfAborted();
  return finish(outcome).catch((error: unknown) => {
    if (!(error instanceof Refusal && error.kind === "invalid")) throw error;
    job.log.say(`The hub refused the result: ${error.message}`);
    reportEnd(job, duty, reporter, failureOf(error));
    return finish(failureOf(error));
  });
}

function failureOf(error: unknown): Outcome {
  const detail = messageOf(error);
  if (error instanceof AssignmentFailed) return { failure: error.failure, detail };
  return { failure: error instanceof SandboxUnavailable ? "sandbox" : "worker", detail };
}
