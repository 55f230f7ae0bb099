// Whether GitHub's rules hold back what they should, and let the hub through where it writes.
import { unless } from "../../app/github/errors.ts";
import { GATE, LEDGER_BRANCH, questBranch } from "../../core/names.ts";
import { type BranchRule, branchRules, gateRequirements, type StoredRuleset } from "../../app/read/branch-rules.ts";
import { hasOnlyJobToken } from "../init/offers.ts";
import { ADMIN_ROLE } from "../installation.ts";
import { fault, ok, orElse, type Result, unknown, warning } from "./finding.ts";
import type { InstalledSite } from "./site.ts";

/** Each of these refuses the hub a branch's creation, or a commit on it. */
const BLOCKING = [
  "creation",
  "update",
  "pull_request",
  "required_status_checks",
  "merge_queue",
  "required_deployments",
];
const RESERVING = ["update", "deletion"];
const AS_ADMIN = "Run this with an admin's token.";

type Actor = NonNullable<StoredRuleset["bypass_actors"]>[number];

const isApp = ({ actor_type, actor_id }: Actor, appId?: number): boolean =>
  actor_type === "Integration" && actor_id === appId;
const isAdmins = ({ actor_type, actor_id }: Actor): boolean =>
  /Admin|Owner/.test(actor_type) || (actor_type === "RepositoryRole" && actor_id === ADMIN_ROLE);
const listed = (actors: Actor[]): string =>
  actors.map(({ actor_type, actor_id }) => `${actor_type} ${actor_id ?? ""}`.trim()).join(", ");
const pageOf = ({ url }: InstalledSite, { id }: StoredRuleset): string => `${url}/rules/${id}`;

async function rulesetsOf({ octokit, at }: InstalledSite, ids: (number | undefined)[]): Promise<StoredRuleset[]> {
  const known = [...new Set(ids)].filter((id) => id !== undefined);
  const found = await Promise.all(known.map((ruleset_id) => octokit.rest.repos.getRepoRuleset({ ...at, ruleset_id })));
  return found.map(({ data }) => data);
}

/** `appId` is who sets the gate: the App, or GitHub Actions. */
export async function checkGate(site: InstalledSite, branch: string, appId: number | undefined): Promise<Result[]> {
  const isJobToken = hasOnlyJobToken(site.choices);
  const source = isJobToken ? "GitHub Actions" : `App ${appId}`;
  const required = await gateRequirements(site, branch);
  const init = `questline init${isJobToken ? "" : ` --app-id ${appId ?? "ID"}`}`;
  const byHand = `require ${GATE} from ${appId ? source : "your App"} at ${site.url}/settings/rules`;
  const fix = (flag: string): string =>
    `${branch === site.defaultBranch ? `Run \`${init} ${flag}\`, or` : "In a ruleset for that branch,"} ${byHand}`;
  if (required.length === 0) {
    const plan = site.repository.private ? " A private repository needs a paid plan for that." : "";
    return [fault(`${GATE} is not required on ${branch}, so it is only advice.${plan}`, fix("--require-gate"))];
  }
  const pinned = required.filter((each) => each.source !== undefined);
  if (pinned.length === 0)
    return [fault(`${GATE} is not pinned on ${branch}, so any writer can set it.`, fix("--yes"))];
  if (appId === undefined)
    return [unknown(`${GATE} is required and pinned on ${branch}, and the App's id is not known.`)];
  const other = pinned.find((each) => each.source !== appId);
  if (other) {
    return [fault(`${branch} takes ${GATE} only from App ${other.source}, and ${source} sets it.`, fix("--yes"))];
  }

  const rulesets = await rulesetsOf(
    site,
    pinned.map(({ ruleset }) => ruleset),
  );
  const bypasses = rulesets.map((ruleset) => {
    const others = ruleset.bypass_actors?.filter((actor) => !isAdmins(actor));
    if (!others)
      return unknown(`${GATE} is required and pinned. Who may bypass "${ruleset.name}" is hidden.`, AS_ADMIN);
    const report = others.some((actor) => isApp(actor, appId) || actor.actor_type === "RepositoryRole")
      ? fault
      : warning;
    const removal = `Leave only admins on its bypass list, at ${pageOf(site, ruleset)}`;
    return others.length > 0 && report(`${listed(others)} may bypass "${ruleset.name}", and so the gate.`, removal);
  });
  // Every requirement applies, so one that nobody else can bypass is enough.
  const isTight = bypasses.includes(false) || pinned.some(({ ruleset }) => ruleset === undefined);
  return orElse(isTight ? [] : bypasses, `${GATE} is required on ${branch}, from ${source} alone.`);
}

async function checkPassage(site: InstalledSite, name: string, rules: BranchRule[], appId?: number): Promise<Result[]> {
  const isJobToken = hasOnlyJobToken(site.choices);
  const blocking = rules.filter(({ type }) => BLOCKING.includes(type));
  return (
    await rulesetsOf(
      site,
      blocking.map(({ ruleset_id }) => ruleset_id),
    )
  ).flatMap((ruleset) => {
    const { bypass_actors: actors } = ruleset;
    if (!isJobToken && (!actors || appId === undefined)) {
      const fix = actors ? "Run `questline init --app-id ID`." : AS_ADMIN;
      return unknown(`"${ruleset.name}" covers ${name}, and it is not known whether the App may bypass it.`, fix);
    }
    if (!isJobToken && actors?.some((actor) => isApp(actor, appId) && actor.bypass_mode !== "pull_request")) return [];
    const isOwn = ruleset.conditions?.ref_name?.include?.every((ref) => ref === `refs/heads/${name}`);
    // A bypass of a wider ruleset would let the App past it on the default branch too.
    const fix = !isOwn ? `Exclude ${name} from it` : isJobToken ? "Delete it" : `Let App ${appId} bypass it`;
    return fault(`"${ruleset.name}" keeps the hub from writing to ${name}.`, `${fix}, at ${pageOf(site, ruleset)}`);
  });
}

export async function checkLedger(site: InstalledSite, appId: number | undefined): Promise<Result[]> {
  const rules = await branchRules(site, LEDGER_BRANCH);
  const problems = await checkPassage(site, LEDGER_BRANCH, rules, appId);
  if (hasOnlyJobToken(site.choices)) {
    const message =
      "With GITHUB_TOKEN alone no ruleset can reserve it, so any writer can forge the ledger and the gate.";
    return problems.length > 0 ? problems : [warning(message, "Give the hub an App: `questline init --app-id ID`.")];
  }
  if (!RESERVING.every((type) => rules.some((rule) => rule.type === type))) {
    const fix = `Run \`questline init --app-id ${appId ?? "ID"} --yes\`.`;
    return [fault(`Any writer can change or delete ${LEDGER_BRANCH}.`, fix), ...problems];
  }
  const reserving = await rulesetsOf(
    site,
    rules.map(({ type, ruleset_id }) => (type === "update" ? ruleset_id : undefined)),
  );
  const leaks = reserving.map((ruleset) => {
    const others = ruleset.bypass_actors?.filter((actor) => !isAdmins(actor) && !isApp(actor, appId)) ?? [];
    const fix = `Leave only the App and admins on its bypass list, at ${pageOf(site, ruleset)}`;
    return others.length > 0 && warning(`${listed(others)} may write to ${LEDGER_BRANCH}.`, fix);
  });
  return orElse(
    problems.length > 0 || leaks.includes(false) ? problems : leaks,
    `Only the App and admins can write to ${LEDGER_BRANCH}.`,
  );
}

export async function checkBranches(site: InstalledSite, appId: number | undefined): Promise<Result[]> {
  const { octokit, at } = site;
  const clashes = [LEDGER_BRANCH, questBranch(1)].map(async (branch) => {
    const [folder] = branch.split("/");
    const clash = await unless([404], octokit.rest.git.getRef({ ...at, ref: `heads/${folder}` }));
    return clash && fault(`A branch is named ${folder}, so git allows no ${branch}.`, "Rename that branch.");
  });
  const blocks = await checkPassage(site, "quest/*", await branchRules(site, questBranch(1)), appId);
  const problems = [...(await Promise.all(clashes)), ...blocks].filter((each) => each !== undefined);
  return problems.length > 0 ? problems : [ok("No ruleset keeps the hub from quest/*.")];
}
