// The duties that need no agent.
import type { Chore } from "../core/messages.ts";
import { count } from "../core/text.ts";
import { verify } from "./commands.ts";
import type { Job } from "./job.ts";
import type { Outcome } from "./outcome.ts";
import type { Reporter } from "./progress.ts";

export async function doChore(job: Job, chore: Chore, reporter: Reporter): Promise<Outcome> {
  const workspace = await job.workspace;
  if (chore.kind === "merge") {
    reporter.step("merging");
    const merge = await workspace.merge(chore);
    job.log.say(`Merged a change of ${count(merge.files.length, "file")}`);
    if (merge.conflicts.length > 0) job.log.say(`In conflict: ${merge.conflicts.join(", ")}`);
    return { merge };
  }
  reporter.step("setup");
  const [sandbox, tree] = await Promise.all([job.sandbox(chore.rules.config), workspace.treeOf(chore.commit)]);
  return { result: null, verification: await verify({ job, assignment: chore, reporter, sandbox, workspace }, tree) };
}
