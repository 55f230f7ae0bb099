// How the gate shows on a commit. A check run that a workflow's token made may not count as a required check,
// so there the gate is a commit status, which links to a check run that has the reasons.
import { GATE } from "../../core/names.ts";
import { cut } from "../../core/text.ts";
import { isActionsBot, type Remote } from "../github/remote.ts";
import type { Face } from "../wording/checks.ts";
import { type Extras, type Posted, readCheckRuns, writeCheckRun } from "./check-run.ts";

const DESCRIPTION_CHARS = 140;

export function gateCheckName(remote: Remote): string {
  return isActionsBot(remote) ? `${GATE}-details` : GATE;
}

export async function readGate(remote: Remote, ref: string): Promise<Posted | undefined> {
  const posted = (await readCheckRuns(remote, ref, gateCheckName(remote))).at(-1);
  if (!posted || !isActionsBot(remote)) return posted;
  const { data } = await remote.octokit.rest.repos.getCombinedStatusForRef({ ...remote.at, ref, per_page: 100 });
  const status = data.statuses.find(({ context }) => context === GATE);
  const agrees = status?.target_url === posted.url && status.state === stateOf(posted);
  return agrees ? posted : { ...posted, digest: "" };
}

export async function writeGate(remote: Remote, sha: string, face: Face & Extras, posted?: Posted): Promise<Posted> {
  const isStatus = isActionsBot(remote);
  // No workflow hears of a button on such a check run.
  const run = { ...face, key: "gate", name: gateCheckName(remote), ...(isStatus && { actions: undefined }) };
  const written = await writeCheckRun(remote, sha, run, posted);
  if (!isStatus) return written;
  await remote.octokit.rest.repos.createCommitStatus({
    ...remote.at,
    sha,
    context: GATE,
    state: stateOf(written),
    description: cut(face.title, DESCRIPTION_CHARS),
    target_url: written.url,
  });
  return written;
}

function stateOf({ conclusion }: Posted): "success" | "failure" | "pending" {
  if (conclusion === "success") return "success";
  return conclusion === null || conclusion === "action_required" ? "pending" : "failure";
}
