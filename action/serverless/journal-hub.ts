// The worker's side of `actions` mode: a hub in the worker's own memory, and a journal for the real one.
import { setTimeout as sleep } from "node:timers/promises";
import type { Objects } from "../../app/github/objects.ts";
import { reach, type Setting } from "../../app/job/reach.ts";
import { readFor, Understudy } from "../../app/job/understudy.ts";
import { Repository } from "../../app/repository.ts";
import { type Entry, partName, resealed, workersChoice } from "../../core/journal.ts";
import { LIMITS } from "../../core/limits.ts";
import { type Checkpoint, PROTOCOL, Refusal } from "../../core/messages.ts";
import { numberOfAttempt } from "../../core/names.ts";
import type { Report } from "../../core/reports.ts";
import { upload } from "../artifact.ts";
import type { Job, WorkerHub } from "../job.ts";
import type { Workspace } from "../workspace/index.ts";

/** A job may have 500 artifacts, and its last assignment needs some. */
const MOST_PARTS = 400;
/** A reading may lag behind the save that came before the dispatch. */
const READINGS = 4;

export function createJournalHub(setting: Setting, env: NodeJS.ProcessEnv): WorkerHub {
  let desk: Understudy;
  let scratch: string;
  let about = "";
  let sent: Checkpoint;
  let parts = 0;
  const entries: Entry[] = [];
  let flushed: Promise<void> = Promise.resolve();

  /** Reports have had their secrets taken out, and an artifact is as public as the repository. */
  function note(report: Report): void {
    const common = { at: Date.now(), about };
    if (report.kind === "tool") entries.push({ ...common, kind: "tool", call: report.call });
    if (report.kind === "checkpoint") {
      const { cleaned, notes } = report.kept;
      entries.push({ ...common, kind: "checkpoint", checkpoint: { ...sent, ...cleaned, notes } });
    }
    if (report.kind !== "claim" && report.kind !== "finish") return;
    const next = desk.signature(desk.job?.assignment);
    about = next ?? "";
    if (report.kind === "claim") return;
    const { kept: _made, ...finish } = report.finish;
    entries.push({ ...common, kind: "finish", finish, next });
  }

  /** What one part could not take goes in the next, under the same number. */
  function flush(): Promise<void> {
    const next = async (): Promise<void> => {
      const part = { protocol: PROTOCOL, entries: [...entries] };
      if (part.entries.length === 0) return;
      await upload(partName(parts + 1, part), JSON.stringify(part), scratch);
      entries.splice(0, part.entries.length);
      if (++parts >= MOST_PARTS) desk.choose = undefined;
    };
    return (flushed = flushed.then(next, next));
  }

  return {
    async claim(attempt, job) {
      if (env.GITHUB_RUN_ATTEMPT !== "1")
        throw new Refusal("stale", "A re-run does no work. The hub starts a new job.");
      scratch = job.dir;
      desk = await understudyFor(setting, attempt, job);
      desk.choose = workersChoice;
      desk.onReport = note;
      return desk.claim({ event_name: env.GITHUB_EVENT_NAME ?? "", workflow_ref: env.GITHUB_WORKFLOW_REF ?? "" });
    },
    progress: (progress) => desk.calls.progress(desk.ticket, progress),
    async callTool(call) {
      const reply = await desk.calls.tool(desk.ticket, call);
      return "pending" in reply ? { ok: true, result: { inbox: [] } } : reply;
    },
    async checkpoint(checkpoint) {
      sent = checkpoint;
      await desk.calls.checkpoint(desk.ticket, checkpoint);
      await flush();
    },
    async finish(finish) {
      const next = await desk.calls.finish(desk.ticket, finish);
      await flush();
      return next;
    },
  };
}

async function understudyFor(setting: Setting, attempt: string, { workspace }: Job): Promise<Understudy> {
  const { remote, services } = await reach(setting);
  const alone = { rulesChanged() {}, wake() {}, all: () => [] };
  const repository = new Repository({ ...remote, objects: objectsIn(workspace) }, services, alone);
  for (let tries = 1; tries <= READINGS; tries++) {
    const { ledger, ...reading } = await readFor(repository, numberOfAttempt(attempt));
    const job = ledger?.jobs.find((each) => each.attempt === attempt);
    if (!ledger || !job) {
      await sleep(services.timing.retry * tries);
      continue;
    }
    if (!job.journal) throw new Error("A hub server asked for this job. Give its address as the Action's `hub` input.");
    if (job.state === "ended") throw new Refusal("stale", "This attempt is over.");
    if ((job.run ?? setting.run) !== setting.run) throw new Refusal("stale", "Another run has this attempt.");
    const own = resealed(ledger, job, repository.context(ledger.number, reading));
    return new Understudy(repository, { ...reading, ledger: own }, { attempt, run: setting.run });
  }
  throw new Refusal("stale", "No quest has this attempt.");
}

function objectsIn(workspace: Promise<Workspace>): Objects {
  return {
    readText: async (commit, path) => (await (await workspace).read(commit, [path], LIMITS.fileBytes)).get(path) ?? "",
    writeTree: async (base, edits) => (await workspace).writeTree(base, edits),
    writeCommit: async (message, tree, ...parents) => (await workspace).writeCommit(message, tree, parents),
  };
}
