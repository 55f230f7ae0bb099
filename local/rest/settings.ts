// The repository settings that an installation turns on. No job is held to an environment's branches.
import { z } from "zod";
import { type Call, Reply, type Routes } from "../http/call.ts";
import { appJson, timestamp } from "../json/accounts.ts";
import type { Environment } from "../model/records.ts";
import { found } from "../model/refusal.ts";

const WorkflowPermissions = z.object({
  default_workflow_permissions: z.enum(["read", "write"]).optional(),
  can_approve_pull_request_reviews: z.boolean().optional(),
});
const NewEnvironment = z.object({
  deployment_branch_policy: z
    .object({ protected_branches: z.boolean(), custom_branch_policies: z.boolean() })
    .nullish(),
});
const BranchPolicy = z.object({ name: z.string().min(1), type: z.enum(["branch", "tag"]).default("branch") });

function environmentOf(call: Call): Environment {
  return found(call.read("actions").repo.environments?.get(call.param("name").toLowerCase()));
}

/** GitHub has no list for an environment that is not limited by one. */
function branchesOf(call: Call): Environment["branches"] {
  const { policy, branches } = environmentOf(call);
  return found(policy?.custom_branch_policies ? branches : undefined);
}

function environmentJson({ world, repo }: Call, { id, name, policy }: Environment): object {
  return {
    id,
    node_id: `EN_${id}`,
    name,
    url: `${world.url}/repos/${repo.fullName}/environments/${encodeURIComponent(name)}`,
    html_url: `${world.url}/${repo.fullName}/deployments`,
    created_at: timestamp(repo.createdAt),
    updated_at: timestamp(repo.createdAt),
    deployment_branch_policy: policy,
  };
}

/** Only names are ever shown. No secret is an organisation's or an environment's here. */
function listSecrets(call: Call, names: string[]): Promise<Reply> {
  const at = timestamp(call.write("secrets", "admin").repo.createdAt);
  return call.countedPage("secrets", names, (name) => ({ name, created_at: at, updated_at: at }));
}

export const settingRoutes: Routes = {
  "GET REPO/actions/secrets": (call) => listSecrets(call, Object.keys(call.repo.secrets)),
  "GET REPO/actions/organization-secrets": (call) => listSecrets(call, []),
  "GET REPO/environments/:name/secrets": (call) => environmentOf(call) && listSecrets(call, []),
  "DELETE REPO/environments/:name": (call) => {
    call.write("administration", "admin").repo.environments?.delete(environmentOf(call).name.toLowerCase());
    return new Reply(204);
  },
  "GET REPO/actions/permissions": (call) => {
    call.write("administration", "admin");
    return { enabled: true, allowed_actions: "all" };
  },
  "GET /apps/:slug": (call) => {
    const { world } = call;
    return appJson(world, found([world.app, world.actions].find(({ slug }) => slug === call.param("slug"))));
  },
  "GET REPO/environments/:name": (call) => environmentJson(call, environmentOf(call)),
  "PUT REPO/environments/:name": (call) => {
    const { world, repo } = call.write("administration", "admin");
    const name = call.param("name");
    const environments = (repo.environments ??= new Map<string, Environment>());
    const old = environments.get(name.toLowerCase()) ?? { id: world.nextId(), name, branches: [] };
    const environment = { ...old, policy: call.body(NewEnvironment).deployment_branch_policy ?? null };
    environments.set(name.toLowerCase(), environment);
    return environmentJson(call, environment);
  },
  "GET REPO/environments/:name/deployment-branch-policies": (call) =>
    call.countedPage("branch_policies", branchesOf(call), (branch) => branch),
  "POST REPO/environments/:name/deployment-branch-policies": (call) => {
    const branch = { id: call.write("administration", "admin").world.nextId(), ...call.body(BranchPolicy) };
    branchesOf(call).push(branch);
    return branch;
  },
  "GET REPO/actions/permissions/workflow": (call) => ({
    default_workflow_permissions: "read",
    can_approve_pull_request_reviews: !call.write("administration", "admin").repo.barsActionsPulls,
  }),
  "PUT REPO/actions/permissions/workflow": (call) => {
    const { repo } = call.write("administration", "admin");
    const { can_approve_pull_request_reviews: isAllowed = !repo.barsActionsPulls } = call.body(WorkflowPermissions);
    repo.barsActionsPulls = !isAllowed;
    return new Reply(204);
  },
};
