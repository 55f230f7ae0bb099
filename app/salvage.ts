// Picks up the work that a lost job could only leave in a parcel.
import { serialIn, unwrap } from "../agents/parcel.ts";
import { writableTask } from "../core/checkpoints.ts";
import { Checkpoint, Refusal } from "../core/messages.ts";
import type { Report } from "../core/reports.ts";
import { listArtifacts, readArtifact } from "./read/artifacts.ts";
import type { Reading } from "./read/facts.ts";
import type { Repository } from "./repository.ts";
import { commitCheckpoint } from "./write/commit.ts";

/** The checkpoints that those jobs would have sent. */
export async function salvage({ remote, services }: Repository, { ledger, facts, rules }: Reading): Promise<Report[]> {
  const reports: Report[] = [];
  for (const { attempt, run } of facts.lostJobs) {
    const { assignment: work, holder, journal, saved = 0 } = ledger?.jobs.find((job) => job.attempt === attempt) ?? {};
    if (work?.kind !== "implement" || !holder || !run || journal) continue;
    const [last] = (await listArtifacts(remote, run)).sort((a, b) => serialIn(b.name) - serialIn(a.name));
    if (!last || serialIn(last.name) <= saved) continue;
    try {
      const key = services.keys.parcelKey(holder);
      const checkpoint = await readArtifact(remote, last, Checkpoint, (bytes) => unwrap(bytes, key));
      const kept = await commitCheckpoint(remote, writableTask(ledger, work, rules), checkpoint, rules);
      reports.push({ kind: "checkpoint", attempt, holder, kept });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      services.log.warn({ repository: remote.at, run }, `The work that a lost job left is not used: ${error.message}`);
    }
  }
  return reports;
}
