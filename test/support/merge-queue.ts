import { at, type Story } from "./story.ts";

export async function addMergeQueue(it: Story) {
  const parameters = {
    merge_method: "MERGE",
    grouping_strategy: "ALLGREEN",
    check_response_timeout_minutes: 60,
    max_entries_to_build: 5,
    max_entries_to_merge: 5,
    min_entries_to_merge: 1,
    min_entries_to_merge_wait_minutes: 0,
  } as const;
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } };
  const bypass_actors = [{ actor_type: "RepositoryRole", actor_id: 5, bypass_mode: "always" } as const];
  await it.as("admin").repos.createRepoRuleset({
    ...at,
    name: "Queue",
    enforcement: "active",
    target: "branch",
    conditions,
    bypass_actors,
    rules: [{ type: "merge_queue", parameters }],
  });
}
