// A commit's CI: all of its checks and statuses but Questline's own.
import type { CiFailure, PullFacts, PullLife } from "../../core/facts.ts";
import { LIMITS } from "../../core/limits.ts";
import { cut, tail } from "../../core/text.ts";
import { unless } from "../github/errors.ts";
import { ask } from "../github/graphql.ts";
import { isActionsBot, type Remote } from "../github/remote.ts";
import { scrubbed } from "../secrets.ts";
import { type CheckNode, ROLLUP, type Rollup } from "./queries.ts";

const FAILED = ["FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"];
const PASSED = ["SUCCESS", "NEUTRAL", "SKIPPED"];
const OF_COMMIT = `query($owner: String!, $repo: String!, $oid: GitObjectID!) {
  repository(owner: $owner, name: $repo) { object(oid: $oid) { ${ROLLUP} } }
}`;

const resultOf = ({ conclusion, state }: CheckNode): string => conclusion ?? state ?? "PENDING";
export const hasPassed = (check: CheckNode): boolean => PASSED.includes(resultOf(check));
export const hasFailed = (check: CheckNode): boolean => FAILED.includes(resultOf(check));

/** A check that only borrows one of Questline's names is nobody's CI. Its own jobs have such names. */
export function checksIn(remote: Remote, commit: Rollup | undefined): CheckNode[] {
  const isOwn = ({ name, checkSuite }: CheckNode): boolean =>
    name.startsWith("questline/") || (checkSuite?.app?.databaseId === remote.appId && !isActionsBot(remote));
  return commit?.statusCheckRollup?.contexts.nodes.filter((check) => !isOwn(check)) ?? [];
}

/** One that was cancelled, or waits for a click, has neither passed nor failed. */
export function ciOf(remote: Remote, commit: Rollup | undefined): PullLife["ci"] {
  const checks = checksIn(remote, commit);
  if (checks.length === 0) return "none";
  if (checks.some((check) => ["PENDING", "EXPECTED"].includes(resultOf(check)))) return "running";
  if (checks.some(hasFailed)) return "failed";
  // Past the first hundred, only GitHub's own summary speaks for the rest.
  const { contexts, state } = commit?.statusCheckRollup ?? {};
  const isWhole = !contexts?.pageInfo.hasNextPage || state === "SUCCESS";
  return isWhole && checks.every(hasPassed) ? "passed" : "running";
}

export async function readFailures(
  remote: Remote,
  { mergeBase }: PullFacts,
  head: Rollup | undefined,
  base: Rollup | undefined,
): Promise<CiFailure[]> {
  const { object: common } = await ask<{ object: Rollup | null }>(remote, OF_COMMIT, { oid: mergeBase });
  const onBase = [base, common ?? undefined].flatMap((commit) => checksIn(remote, commit).filter(hasFailed));
  const failures: CiFailure[] = [];
  for (const check of checksIn(remote, head).filter(hasFailed)) {
    const isOnBase = onBase.some(({ name }) => name === check.name);
    const isShown = !isOnBase && failures.filter((each) => !each.isOnBase).length < LIMITS.ciFailures;
    failures.push({ name: check.name, isOnBase, evidence: isShown ? await evidenceOf(remote, check) : "" });
  }
  return await scrubbed(failures);
}

async function evidenceOf(
  { octokit, at }: Remote,
  { databaseId: id, title, description, checkSuite }: CheckNode,
): Promise<string> {
  if (!id) return description ?? "";
  const isJob = checkSuite?.app?.slug === "github-actions";
  const [annotations, log, run] = await Promise.all([
    unless([403, 404], octokit.rest.checks.listAnnotations({ ...at, check_run_id: id, per_page: 30 })),
    isJob
      ? unless([403, 404, 410], octokit.rest.actions.downloadJobLogsForWorkflowRun({ ...at, job_id: id }))
      : undefined,
    isJob ? undefined : unless([403, 404], octokit.rest.checks.get({ ...at, check_run_id: id })),
  ]);
  const notes =
    annotations?.data.map(({ path, start_line, message }) => `${path}:${start_line}: ${cut(message ?? "", 500)}`) ?? [];
  const { summary, text } = run?.data.output ?? {};
  const output = log
    ? relevantPart(String(log.data))
    : tail([summary, text].filter(Boolean).join("\n"), LIMITS.outputChars);
  return [title, ...notes, output].filter(Boolean).join("\n");
}

/** What led up to the last error. A job's log goes on after it with the clean-up. */
function relevantPart(log: string): string {
  const end = log.indexOf("\n", log.lastIndexOf("##[error]") < 0 ? log.length : log.lastIndexOf("##[error]"));
  const part = log.slice(0, end < 0 ? undefined : end).slice(-4 * LIMITS.outputChars);
  return tail(part.replace(/^\S+Z /gm, "").replace(/\p{Cc}\[[\d;]*m/gu, ""), LIMITS.outputChars);
}
