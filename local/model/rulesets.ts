import { isAncestor } from "../git/history.ts";
import { isAtLeast, roleIn } from "./access.ts";
import { requiredCheckState } from "./checks.ts";
import type { Actor, Pull, PullRequest, Repository, Role, Rule, Ruleset } from "./records.ts";
import { invalid, Refusal } from "./refusal.ts";
import { standingVerdicts } from "./verdicts.ts";
import { type Act, ACTIONS_APP_ID } from "./world.ts";

const ROLE_IDS: Record<number, Role> = { 2: "maintain", 4: "write", 5: "admin" };

const QUEUE_ONLY = "Changes must be made through the merge queue";

export class RuleViolation extends Refusal {
  constructor(reasons: string[], status = 422) {
    super(status, `Repository rule violations found\n\n${reasons.join("\n\n")}\n\n`);
  }
}

/** Adds a ruleset, or replaces the one with this id. */
export function saveRuleset({ repo }: Act, ruleset: Ruleset): Ruleset {
  if (ruleset.bypass_actors.some((it) => it.actor_type === "Integration" && it.actor_id === ACTIONS_APP_ID)) {
    throw invalid("Ruleset", "Actor GitHub Actions integration must be part of the ruleset source or owner");
  }
  if ([...repo.rulesets.values()].some((other) => other.name === ruleset.name && other.id !== ruleset.id)) {
    throw invalid("Ruleset", "Name must be unique", "name");
  }
  repo.rulesets.set(ruleset.id, ruleset);
  return ruleset;
}

/** As in Ruby's fnmatch, which GitHub uses, only a `**` that a slash follows crosses folders. */
function matches(repo: Repository, pattern: string, ref: string): boolean {
  if (pattern === "~ALL") return true;
  if (pattern === "~DEFAULT_BRANCH") return ref === `refs/heads/${repo.defaultBranch}`;
  const source = pattern.replaceAll(/\*\*\/|\*+|[^\w/]/g, (part) => {
    if (part === "**/") return "(?:[^/]+/)*";
    if (part.startsWith("*")) return "[^/]*";
    return part === "?" ? "[^/]" : `\\${part}`;
  });
  return new RegExp(`^${source}$`).test(ref);
}

export function rulesetsFor(repo: Repository, ref: string): Ruleset[] {
  return [...repo.rulesets.values()].filter(
    ({ enforcement, target, conditions: { ref_name: names } }) =>
      enforcement === "active" &&
      ref.startsWith(target === "tag" ? "refs/tags/" : "refs/heads/") &&
      names.include.some((pattern) => matches(repo, pattern, ref)) &&
      !names.exclude.some((pattern) => matches(repo, pattern, ref)),
  );
}

function bypasses(repo: Repository, actor: Actor, ruleset: Ruleset, isMerge: boolean): boolean {
  return ruleset.bypass_actors.some(({ actor_type: type, actor_id: id, bypass_mode: mode }) => {
    if (mode === "pull_request" && !isMerge) return false;
    if (type === "Integration") return actor.integration?.id === id;
    const role = type === "OrganizationAdmin" ? "admin" : type === "RepositoryRole" && ROLE_IDS[id ?? 0];
    return role && !actor.grant && isAtLeast(roleIn(repo, actor.account), role);
  });
}

function bindingRules(repo: Repository, ref: string, actor: Actor | undefined, isMerge: boolean): Rule[] {
  return rulesetsFor(repo, ref).flatMap((ruleset) =>
    actor && bypasses(repo, actor, ruleset, isMerge) ? [] : ruleset.rules,
  );
}

/** The active rules of one type on a branch, whoever may bypass them. */
export function rulesOn<Type extends Rule["type"]>(
  repo: Repository,
  branch: string,
  type: Type,
): Extract<Rule, { type: Type }>[] {
  const rules = bindingRules(repo, `refs/heads/${branch}`, undefined, true);
  return rules.filter((rule): rule is Extract<Rule, { type: Type }> => rule.type === type);
}

function unmetChecks(repo: Repository, rule: Extract<Rule, { type: "required_status_checks" }>, sha: string): string[] {
  return rule.parameters.required_status_checks.flatMap(({ context, integration_id: appId }) => {
    const state = requiredCheckState(repo, sha, context, appId);
    return state === "passing" ? [] : [`Required status check "${context}" is ${state}.`];
  });
}

/** Refuses a direct change to a ref that a ruleset forbids. */
export async function checkPush({ repo, actor }: Act, ref: string, before?: string, after?: string): Promise<void> {
  const reasons: string[] = [];
  for (const rule of bindingRules(repo, ref, actor, false)) {
    if (rule.type === "creation" && !before) reasons.push("Cannot create ref due to creations being restricted.");
    if (rule.type === "deletion" && !after) reasons.push("Cannot delete this protected ref.");
    if (rule.type === "required_status_checks" && after && (before || !rule.parameters.do_not_enforce_on_create)) {
      reasons.push(...unmetChecks(repo, rule, after));
    }
    if (!before || !after) continue;
    if (rule.type === "update") reasons.push("Cannot update this protected ref.");
    if (rule.type === "pull_request") reasons.push("Changes must be made through a pull request.");
    if (rule.type === "merge_queue") reasons.push(QUEUE_ONLY);
    if (rule.type === "non_fast_forward" && !(await isAncestor(repo.git, before, after))) {
      reasons.push("Cannot force-push to this branch");
    }
  }
  if (reasons.length > 0) throw new RuleViolation(reasons);
}

function unmetReviews(pull: Pull, { parameters }: Extract<Rule, { type: "pull_request" }>): string[] {
  const latest = standingVerdicts(pull);
  if (latest.some((review) => review.state === "CHANGES_REQUESTED")) {
    return ["Changes were requested by a reviewer with write access."];
  }
  const current = latest.filter((review) => review.sha === pull.headSha);
  const needed = parameters.required_approving_review_count;
  if ((parameters.dismiss_stale_reviews_on_push ? current : latest).length < needed) {
    return [`At least ${needed} approving review is required by reviewers with write access.`];
  }
  return parameters.require_last_push_approval && current.length === 0 ? ["New changes require approval."] : [];
}

/** Null where no rule asks for an approval and nobody has asked for changes. */
export function reviewDecision({ repo, pull }: PullRequest): string | null {
  if (standingVerdicts(pull).some((review) => review.state === "CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
  const rules = rulesOn(repo, pull.base, "pull_request");
  if (rules.some((rule) => unmetReviews(pull, rule).length > 0)) return "REVIEW_REQUIRED";
  return rules.some((rule) => rule.parameters.required_approving_review_count > 0) ? "APPROVED" : null;
}

function hasOpenThread(pull: Pull): boolean {
  return pull.reviews.some(
    (review) => review.state !== "PENDING" && review.comments.some((it) => !it.thread.resolvedBy),
  );
}

export const BEHIND = "The head branch is not up to date with the base branch.";

/** Why rulesets forbid merging `pull` onto `baseTip`. With no attempt, no bypass applies. */
export async function mergeBlockers(
  repo: Repository,
  pull: Pull,
  baseTip: string,
  attempt?: { actor: Actor; method: string },
): Promise<string[]> {
  const reasons: string[] = [];
  for (const rule of bindingRules(repo, `refs/heads/${pull.base}`, attempt?.actor, true)) {
    if (rule.type === "update") reasons.push("Cannot update this protected ref.");
    if (rule.type === "merge_queue" && attempt) reasons.push(QUEUE_ONLY);
    if (rule.type === "pull_request") {
      reasons.push(...unmetReviews(pull, rule));
      if (rule.parameters.required_review_thread_resolution && hasOpenThread(pull)) {
        reasons.push("A conversation must be resolved before this pull request can be merged.");
      }
      if (attempt && rule.parameters.allowed_merge_methods?.includes(attempt.method) === false) {
        reasons.push(`The merge method ${attempt.method} is not allowed.`);
      }
    }
    if (rule.type === "required_status_checks") {
      const isStrict = rule.parameters.strict_required_status_checks_policy;
      if (isStrict && !(await isAncestor(repo.git, baseTip, pull.headSha))) reasons.push(BEHIND);
      reasons.push(...unmetChecks(repo, rule, pull.headSha));
    }
  }
  return reasons;
}
