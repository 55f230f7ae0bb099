import type { Routes } from "../http/call.ts";
import { resolveCommit } from "../model/commits.ts";
import { found, Refusal } from "../model/refusal.ts";

const DEFAULTS = {
  change_type: "added",
  manifest: "package.json",
  ecosystem: "npm",
  scope: "runtime",
  package_url: null,
  license: null,
  source_repository_url: null,
};

export const dependencyRoutes: Routes = {
  "GET REPO/dependency-graph/compare/:range{.+}": async (call) => {
    const { world, repo } = call.read("contents");
    if (!repo.dependencyChanges) throw new Refusal(403, "Forbidden");
    const [base = "", head = ""] = call.param("range").split("...");
    const shaOf = async (name: string): Promise<string> => found(await resolveCommit(repo, name)).sha;
    return repo.dependencyChanges(await shaOf(base), await shaOf(head)).map(({ vulnerabilities = [], ...change }) => ({
      ...DEFAULTS,
      ...change,
      vulnerabilities: vulnerabilities.map((it) => ({
        ...it,
        advisory_url: `${world.url}/advisories/${it.advisory_ghsa_id}`,
      })),
    }));
  },
};
