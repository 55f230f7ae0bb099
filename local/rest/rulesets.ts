import { z } from "zod";
import { type Call, Reply, type Routes } from "../http/call.ts";
import { rulesetJson } from "../json/repositories.ts";
import { canWrite } from "../model/access.ts";
import type { Ruleset } from "../model/records.ts";
import { found } from "../model/refusal.ts";
import { rulesetsFor, saveRuleset } from "../model/rulesets.ts";

const Rule = z.discriminatedUnion(
  "type",
  [
    z.looseObject({ type: z.enum(["creation", "update", "deletion", "non_fast_forward"]) }),
    z.object({
      type: z.literal("required_status_checks"),
      parameters: z.object({
        required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.int().optional() })),
        strict_required_status_checks_policy: z.boolean(),
        do_not_enforce_on_create: z.boolean().optional(),
      }),
    }),
    z.object({
      type: z.literal("pull_request"),
      parameters: z
        .object({
          required_approving_review_count: z.int().min(0).max(10),
          dismiss_stale_reviews_on_push: z.boolean(),
          require_last_push_approval: z.boolean(),
          require_code_owner_review: z.boolean(),
          required_review_thread_resolution: z.boolean(),
          allowed_merge_methods: z.array(z.enum(["merge", "squash", "rebase"])).optional(),
        })
        .default({
          required_approving_review_count: 0,
          dismiss_stale_reviews_on_push: false,
          require_last_push_approval: false,
          require_code_owner_review: false,
          required_review_thread_resolution: false,
        }),
    }),
    z.object({
      type: z.literal("merge_queue"),
      parameters: z
        .object({
          merge_method: z.enum(["MERGE", "SQUASH", "REBASE"]),
          grouping_strategy: z.enum(["ALLGREEN", "HEADGREEN"]),
          check_response_timeout_minutes: z.int().min(1).max(360),
          max_entries_to_build: z.int().min(0).max(100),
          max_entries_to_merge: z.int().min(0).max(100),
          min_entries_to_merge: z.int().min(0).max(100),
          min_entries_to_merge_wait_minutes: z.int().min(0).max(360),
        })
        .default({
          merge_method: "MERGE",
          grouping_strategy: "ALLGREEN",
          check_response_timeout_minutes: 60,
          max_entries_to_build: 5,
          max_entries_to_merge: 5,
          min_entries_to_merge: 1,
          min_entries_to_merge_wait_minutes: 5,
        }),
    }),
  ],
  "this GitHub stand-in does not model that type of rule",
);
const BypassActor = z.object({
  actor_id: z.int().nullable().default(null),
  actor_type: z.enum(["Integration", "OrganizationAdmin", "RepositoryRole", "Team", "DeployKey"]),
  bypass_mode: z.enum(["always", "pull_request", "exempt"]).default("always"),
});
const Patterns = z.array(z.string()).default([]);
const NewRuleset = z.object({
  name: z.string().min(1),
  target: z.enum(["branch", "tag"]).default("branch"),
  enforcement: z.enum(["active", "disabled", "evaluate"]),
  bypass_actors: z.array(BypassActor).default([]),
  conditions: z.object({ ref_name: z.object({ include: Patterns, exclude: Patterns }).prefault({}) }).prefault({}),
  rules: z.array(Rule).default([]),
});

function rulesetOf(call: Call): Ruleset {
  return found(call.repo.rulesets.get(call.number("id")));
}

export const rulesetRoutes: Routes = {
  "GET REPO/rulesets": (call) =>
    call.page([...call.repo.rulesets.values()], (ruleset) => ({
      ...rulesetJson(call, ruleset),
      rules: undefined,
      conditions: undefined,
      bypass_actors: undefined,
    })),
  "POST REPO/rulesets": (call) => {
    const act = call.write("administration", "admin");
    return new Reply(201, rulesetJson(act, saveRuleset(act, { id: act.world.nextId(), ...call.body(NewRuleset) })));
  },
  "GET REPO/rulesets/:id": (call) => {
    const isAdmin = canWrite(call.caller, call.repo, "administration", "admin");
    return { ...rulesetJson(call, rulesetOf(call)), ...(!isAdmin && { bypass_actors: undefined }) };
  },
  "PUT REPO/rulesets/:id": (call) => {
    const act = call.write("administration", "admin");
    const old = rulesetOf(call);
    const changed = call.body(
      z
        .looseObject({})
        .transform((body): unknown => ({ ...old, ...body }))
        .pipe(NewRuleset),
    );
    return rulesetJson(act, saveRuleset(act, { id: old.id, ...changed }));
  },
  "DELETE REPO/rulesets/:id": (call) => {
    call.write("administration", "admin").repo.rulesets.delete(rulesetOf(call).id);
    return new Reply(204);
  },
  "GET REPO/rules/branches/:branch{.+}": (call) => {
    const source = { ruleset_source_type: "Repository", ruleset_source: call.repo.fullName };
    const rules = rulesetsFor(call.repo, `refs/heads/${call.param("branch")}`).flatMap((ruleset) =>
      ruleset.rules.map((rule) => ({ ...rule, ...source, ruleset_id: ruleset.id })),
    );
    return call.page(rules, (rule) => rule);
  },
};
