// What a change between two commits touches, where the gate needs to know.
import { LRUCache } from "lru-cache";
import { approverIn } from "../../core/config.ts";
import { type Candidate, rangeOf } from "../../core/gate.ts";
import { pathMatcher } from "../../core/paths.ts";
import type { Rules } from "../../core/rules.ts";
import { cut } from "../../core/text.ts";
import type { Finding, Severity } from "../../core/verdict.ts";
import { statusOf, unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";

const answers = new LRUCache<string, string[]>({ max: 5_000 });
const SEVERITIES: Record<string, Severity> = { low: "low", moderate: "medium", high: "high", critical: "critical" };

/** From the two whole trees, since GitHub's diffs stop at 3,000 files. A rename is then two paths, and both count. */
export async function readTouched(
  remote: Remote,
  { config }: Rules,
  candidates: Candidate[],
): Promise<Map<string, string[]>> {
  const rules = config.gate.require.flatMap((entry) =>
    typeof entry !== "string" && entry.paths ? [{ name: approverIn(entry), paths: entry.paths }] : [],
  );
  const touched = new Map<string, string[]>();
  for (const candidate of rules.length > 0 ? candidates : []) {
    const key = JSON.stringify([remote.id, rangeOf(candidate), rules]);
    let names = answers.get(key);
    if (!names) {
      const changed = await changedPaths(remote, candidate);
      names = rules
        .filter(({ paths }) => changed?.some(pathMatcher(paths, { anyCase: true })) ?? true)
        .map(({ name }) => name);
      answers.set(key, names);
    }
    touched.set(rangeOf(candidate), names);
  }
  return touched;
}

/** Undefined when a tree is too large for GitHub to list. */
async function changedPaths({ octokit, at }: Remote, { head, mergeBase }: Candidate): Promise<string[] | undefined> {
  const trees = await Promise.all(
    [mergeBase, head].map((tree_sha) => octokit.rest.git.getTree({ ...at, tree_sha, recursive: "1" })),
  );
  if (trees.some(({ data }) => data.truncated)) return undefined;
  const [before, after] = trees.map(
    ({ data }) =>
      new Map(data.tree.filter(({ type }) => type !== "tree").map(({ path, mode, sha }) => [path, mode + sha])),
  );
  return [...new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])].filter(
    (path) => before?.get(path) !== after?.get(path),
  );
}

/** GitHub's dependency review, as text for the judge and as findings. Undefined where the repository lacks it. */
export async function readDependencies(
  { octokit, at, id, installation }: Remote,
  candidate: Candidate,
): Promise<{ text: string; findings: Finding[] } | undefined> {
  if (installation.known.get(`dependencies:${id}`) === false) return undefined;
  const answer = await unless(
    [400, 403, 404],
    // GitHub's reference shows no pages here, but its own dependency-review-action follows them.
    octokit.paginate(octokit.rest.dependencyGraph.diffRange, { ...at, basehead: rangeOf(candidate) }).catch(lacks),
  );
  if (!answer) return undefined;
  const added = answer.filter(({ change_type }) => change_type === "added");
  const findings = added.flatMap(({ manifest, name, version, vulnerabilities }) =>
    vulnerabilities.map(({ severity, advisory_ghsa_id: advisory, advisory_summary: summary }) => ({
      path: manifest,
      severity: SEVERITIES[severity] ?? "high",
      message: cut(
        `${name} ${version} has a known vulnerability (${advisory}): ${summary}. Use a version without it.`,
        2_000,
      ),
    })),
  );
  const lines = added.map(
    ({ manifest, name, version, license }) => `${manifest}: adds ${name} ${version} (${license ?? "no known licence"})`,
  );
  return {
    findings,
    text: cut([...findings.map(({ severity, message }) => `${severity}: ${message}`), ...lines].join("\n"), 20_000),
  };

  function lacks(error: unknown): never {
    if (statusOf(error) === 403) installation.known.set(`dependencies:${id}`, false);
    throw error;
  }
}
