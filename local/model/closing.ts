import { canWrite } from "./access.ts";
import { closeIssue, isPullRequest } from "./issues.ts";
import type { Issue, PullRequest, Repository } from "./records.ts";
import type { Act, World } from "./world.ts";

const CLOSING =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:([\w.-]+\/[\w.-]+)?#|GH-|https?:\/\/[^\s/]+\/([\w.-]+\/[\w.-]+)\/issues\/)(\d+)\b/gi;

/** The issues that closing keywords name in a text of `repo`. */
export function issuesNamedIn(world: World, repo: Repository, text: string): Issue[] {
  const named = [...text.matchAll(CLOSING)].flatMap(([, name, linked, number]) => {
    const home = world.repositories.get((name ?? linked ?? repo.fullName).toLowerCase());
    return home?.issues[Number(number) - 1] ?? [];
  });
  return [...new Set(named)].filter((issue) => !issue.pull);
}

/** Keywords count only in prose, and only in a pull request into the default branch. */
export function issuesClosedBy(world: World, { repo, pull, body }: PullRequest): Issue[] {
  if (pull.base !== repo.defaultBranch) return [];
  return issuesNamedIn(world, repo, (body ?? "").replaceAll(/(?<!`)(`+)[^`][^]*?(?<!`)\1(?!`)/g, "_"));
}

export function pullsClosing(world: World, issue: Issue): PullRequest[] {
  const pulls = [...world.issues.values()].filter(isPullRequest);
  return pulls.filter((it) => it.body?.includes(String(issue.number)) && issuesClosedBy(world, it).includes(issue));
}

/** An issue in another repository closes only for someone who may close it there. */
export function closeByKeyword(act: Act, issues: Issue[]): void {
  for (const issue of issues) {
    const { repo } = issue;
    if (repo === act.repo || canWrite(act.actor, repo, "issues")) closeIssue({ ...act, repo }, issue);
  }
}
