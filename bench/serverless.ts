// A quest in `actions` mode, from the label until its last job has ended.
import { GATE } from "../core/names.ts";
import { AT, type Stats, until, withLocal } from "./quest.ts";
import { chain, withSample } from "./sample.ts";

export function serverlessQuest(tasks: number, latency: number): Promise<Stats & { ms: number }> {
  return withSample({ graph: chain(tasks) }, (repository) =>
    withLocal(
      repository,
      latency,
      async (local) => {
        const { actions, pulls, repos } = local.rest;
        const began = Date.now();
        await local.start();
        await until(async () => {
          const [pull] = (await pulls.list(AT)).data;
          const combined = pull && (await repos.getCombinedStatusForRef({ ...AT, ref: pull.head.sha })).data;
          return combined?.statuses.some(({ context, state }) => context === GATE && state === "success") ?? false;
        });
        const ms = Date.now() - began;
        await until(async () =>
          (await actions.listWorkflowRunsForRepo(AT)).data.workflow_runs.every(({ status }) => status === "completed"),
        );
        return { ...(await local.stats()), ms };
      },
      "actions",
    ),
  );
}
