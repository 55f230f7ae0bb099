import { appJson, type Json, nodeId, timestamp } from "../json/accounts.ts";
import { forbidden } from "../model/access.ts";
import { latestCheckRuns, latestStatuses, PASSING } from "../model/checks.ts";
import type { CheckRun, CommitStatus, Integration } from "../model/records.ts";
import type { Act } from "../model/world.ts";
import { connection, failure, type Paging, readable } from "./connection.ts";
import { actorNode } from "./post-nodes.ts";

/** Every App but Actions counts as private, and so is hidden from other Apps and from jobs. */
function appNode({ world, actor }: Act, { id, slug }: Integration): Json {
  const isShown = actor.kind === "user" || [world.actions.id, actor.integration?.id].includes(id);
  if (!isShown) throw failure("FORBIDDEN", forbidden(actor).message);
  return { databaseId: id, slug, name: slug };
}

function checkRunNode(view: Act, run: CheckRun): Json {
  const { world } = readable(view, "checks");
  const { suite, integration } = run;
  return {
    __typename: "CheckRun",
    ...run.output,
    id: nodeId("CR", run.id),
    databaseId: run.id,
    name: run.name,
    status: run.status.toUpperCase(),
    conclusion: run.conclusion?.toUpperCase(),
    externalId: run.externalId,
    detailsUrl: run.detailsUrl ?? appJson(world, integration).external_url,
    startedAt: timestamp(run.startedAt),
    completedAt: timestamp(run.completedAt),
    checkSuite: {
      databaseId: suite.id,
      app: () => appNode(view, integration),
      workflowRun: suite.run && { databaseId: suite.run.id, event: suite.run.event },
    },
  };
}

function statusNode(view: Act, { id, state, creator, createdAt, ...texts }: CommitStatus): Json {
  readable(view, "statuses");
  return {
    __typename: "StatusContext",
    ...texts,
    id: nodeId("SC", id),
    state: state.toUpperCase(),
    creator: actorNode(creator.account),
    createdAt: timestamp(createdAt),
  };
}

/** Nothing for a commit without checks. A context that the token may not read is null, with an error. */
export function rollupNode(view: Act, sha: string): Json | undefined {
  const contexts = [...latestCheckRuns(view.repo, sha), ...latestStatuses(view.repo, sha)];
  if (contexts.length === 0) return undefined;
  const results = contexts.map((it) => ("state" in it ? it.state : (it.conclusion ?? "pending")));
  const unfailed = results.includes("pending") ? "PENDING" : "SUCCESS";
  return {
    state: results.every((it) => it === "pending" || PASSING.has(it)) ? unfailed : "FAILURE",
    contexts: (paging: Paging) =>
      connection(contexts, paging, async (it) => ("state" in it ? statusNode(view, it) : checkRunNode(view, it))),
  };
}
