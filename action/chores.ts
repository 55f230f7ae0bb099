// The duties that need no agent.
import { lockfilesAmong } from "../agents/lockfiles.ts";
import type { Chore } from "../core/messages.ts";
import { count } from "../core/text.ts";
import type { Job } from "./job.ts";
import { resolveLockfiles } from "./lockfiles.ts";
import type { Outcome } from "./outcome.ts";
import type { Reporter } from "./progress.ts";
import { verify } from "./verify.ts";

export async function doChore(job: Job, chore: Chore, reporter: Reporter): Promise<Outcome> {
  const workspace = await job.workspace;
  if (chore.kind === "merge") {
    reporter.step("merging");
    let merge = await workspace.merge(chore);
    if (lockfilesAmong(merge.conflicts).length > 0) {
      const sandbox = await job.sandbox(chore.rules.config);
      merge = await resolveLockfiles({ job, assignment: chore, reporter, sandbox, workspace }, merge);
    }
    job.log.say(`Merged a change of ${count(merge.files.length, "file")}`);
    if (merge.conflicts.length > 0) job.log.say(`In conflict: ${merge.conflicts.join(", ")}`);
    return { merge };
  }
  reporter.step("setup");
  const [sandbox, tree] = await Promise.all([job.sandbox(chore.rules.config), workspace.treeOf(chore.commit)]);
  const work = { job, assignment: chore, reporter, sandbox, workspace };
  return { result: null, verification: await verify(work, tree, chore.base ?? chore.parent) };
}
