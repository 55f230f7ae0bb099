import { userJson } from "../json/accounts.ts";
import { repositoryJson } from "../json/repositories.ts";
import type { Permissions, Run } from "../model/records.ts";
import { shortName } from "../model/refs.ts";
import type { World } from "../model/world.ts";
import { evaluate, type Scope, type Token } from "./expressions.ts";

const JOB_SCOPES =
  "actions attestations checks contents deployments discussions id-token issues packages pages pull-requests security-events statuses";

/** Such a run gets no secrets, and a token that only reads. */
export function isFromFork(run: Run): boolean {
  return run.head.repo !== run.repo;
}

/** The facts about a run that are both `github.NAME` and `GITHUB_NAME`. */
export function runFacts(world: World, run: Run): Record<string, string> {
  const { repo, actor, commit, ref, workflow, head } = run;
  return {
    actor: actor.account.login,
    actor_id: String(actor.account.id),
    event_name: run.event,
    base_ref: head.base ?? "",
    head_ref: head.base ? head.branch : "",
    ref,
    ref_name: shortName(ref).replace("refs/pull/", ""),
    ref_type: ref.startsWith("refs/tags/") ? "tag" : "branch",
    repository: repo.fullName,
    repository_id: String(repo.id),
    repository_owner: repo.owner.login,
    repository_owner_id: String(repo.owner.id),
    run_id: String(run.id),
    run_number: String(run.number),
    run_attempt: String(run.attempt),
    sha: commit.sha,
    triggering_actor: actor.account.login,
    workflow: workflow.name,
    workflow_ref: `${repo.fullName}/${workflow.path}@${ref}`,
    workflow_sha: commit.sha,
    api_url: world.url,
    graphql_url: `${world.url}/graphql`,
    server_url: world.url,
  };
}

export function eventPayload(world: World, run: Run): object {
  if (run.payload) return run.payload;
  return {
    inputs: Object.fromEntries(Object.entries(run.inputs).map(([name, value]) => [name, String(value)])),
    ref: run.ref,
    workflow: run.workflow.path,
    repository: repositoryJson({ world, repo: run.repo }),
    sender: userJson(world, run.actor.account),
  };
}

/** The contexts that exist before any job starts. `more` adds to `github`. */
export function runContexts(world: World, run: Run, more: object = {}): Scope["contexts"] {
  const github = { ...runFacts(world, run), event: eventPayload(world, run), ...more };
  return { github, inputs: run.inputs, vars: run.repo.variables };
}

/** What a `permissions:` key grants. Without one, a job gets GitHub's restricted default. */
export function jobPermissions(token: Token): Permissions {
  const declared = (evaluate(token, { contexts: {} }) ?? { contents: "read", packages: "read" }) as string | object;
  const levels =
    typeof declared === "string"
      ? JOB_SCOPES.split(" ").map((scope) => [scope, declared.replace("-all", "")])
      : Object.entries(declared);
  const granted = levels.filter(([, level]) => level !== "none");
  return {
    ...Object.fromEntries(granted.map(([scope, level]) => [scope.replaceAll("-", "_"), level])),
    metadata: "read",
  };
}
