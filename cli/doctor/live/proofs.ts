// What the scripted quest shows of GitHub's behaviour, where GitHub's documentation does not say.
import { unless } from "../../../app/github/errors.ts";
import type { QuestLedger } from "../../../core/ledger.ts";
import { GATE, questRefs } from "../../../core/names.ts";
import { gateRequirements } from "../../../app/read/branch-rules.ts";
import { hasOnlyJobToken } from "../../init/offers.ts";
import { fault, type Finding, ok, type Result, run, unknown, warning } from "../finding.ts";
import type { InstalledSite } from "../site.ts";
import type { Stage } from "./stage.ts";

type CheckRun = Awaited<ReturnType<InstalledSite["octokit"]["rest"]["checks"]["get"]>>["data"];

const REPORT = "Please report this to Questline's maintainers.";
const UNREACHED = unknown("The quest did not get that far.");

export function checksOn({ octokit, at }: InstalledSite, ref: string): Promise<CheckRun[]> {
  return octokit.paginate(octokit.rest.checks.listForRef, { ...at, ref, filter: "all", per_page: 100 });
}

/** The gate on a commit, once it has a result. */
export async function gateOn(site: InstalledSite, ref: string): Promise<{ state: string; app?: number } | undefined> {
  if (hasOnlyJobToken(site.choices)) {
    const { data } = await site.octokit.rest.repos.getCombinedStatusForRef({ ...site.at, ref, per_page: 100 });
    return data.statuses.find(({ context, state }) => context === GATE && state !== "pending");
  }
  const gate = (await checksOn(site, ref)).find(({ name, conclusion }) => name === GATE && conclusion);
  return gate && { state: gate.conclusion ?? "", app: gate.app?.id };
}

export async function prove(site: InstalledSite, stage: Stage, ledger: QuestLedger | undefined): Promise<Finding[]> {
  const { quest, jobs = [], pull } = ledger ?? {};
  const checks = quest?.anchor ? await checksOn(site, quest.anchor) : [];
  const hasRun = quest?.tasks.some(({ summary }) => summary);
  const proofs: Record<string, (() => Result | Promise<Result>) | false> = {
    identity:
      site.choices.mode === "app" &&
      (() =>
        jobs.some(({ holder }) => holder)
          ? ok("With `id-token: write`, a job got an RS256 token that the hub accepts.")
          : UNREACHED),
    sandbox: () => {
      if (!site.rules.config.sandbox) return unknown("The config turns it off.");
      return hasRun ? ok("bubblewrap works on the workflow's runner.") : UNREACHED;
    },
    "hidden checks": () => {
      if (checks.length > 0) return ok("A commit that no branch has can carry check runs.");
      return pull ? warning("The quest's own commit has no check run, so no progress is shown.", REPORT) : UNREACHED;
    },
    "check updates": hasOnlyJobToken(site.choices) && (() => (pull ? laterUpdates(checks) : UNREACHED)),
    "old workflows": () => oldWorkflows(stage, ledger),
    "scripted gate": () => (pull ? heldBack(site, pull.head) : UNREACHED),
    "label case": () => labelCase(site, stage),
    "custom refs": () => (quest?.anchor ? rewinding(site, stage, quest.anchor, quest.start.commit) : UNREACHED),
  };
  const found: Finding[] = [];
  for (const [name, proof] of Object.entries(proofs))
    if (proof) found.push(...(await run(name, async () => [await proof()])));
  return found;
}

/** One hub job begins a task's check run, and the one after the worker ends it, or failing that makes a second. */
function laterUpdates(checks: CheckRun[]): Result {
  const left = checks.some((old) => !old.conclusion && checks.some(({ id, name }) => name === old.name && id > old.id));
  if (left) return warning("A later job cannot update a check run, so the hub makes a second one.", REPORT);
  return checks.some(({ started_at, completed_at }) => started_at && completed_at && started_at < completed_at)
    ? ok("A later job can update a check run that GITHUB_TOKEN made.")
    : unknown("No check run lasted from one job to the next.");
}

function oldWorkflows({ notBehind }: Stage, ledger: QuestLedger | undefined): Result {
  if (notBehind) return unknown(notBehind);
  if (ledger?.pull)
    return ok("The hub can save work and advance a branch whose workflows are behind the default branch's.");
  const { stop } = ledger ?? {};
  return stop?.reason === "refused" && ["keep", "branch"].includes(stop.act) && /workflow/i.test(stop.detail)
    ? fault(
        "A quest cannot go on once the default branch's workflows have changed.",
        "Give the hub an App with the `workflows` permission.",
      )
    : UNREACHED;
}

async function heldBack(site: InstalledSite, head: string): Promise<Result> {
  const gate = await gateOn(site, head);
  if (!gate) return fault(`The hub set no ${GATE} on the pull request.`, "Read the hub's log.");
  if (gate.state !== "failure") return fault(`A script's approval left the gate at ${gate.state}.`, REPORT);
  const required = await gateRequirements(site, site.defaultBranch);
  const other = required.find(({ source }) => source && gate.app && source !== gate.app);
  return other
    ? fault(
        `App ${gate.app} sets the gate, and only App ${other.source} counts.`,
        `Run \`questline init --app-id ${gate.app}\`.`,
      )
    : ok("The hub set the gate, and a script's approval did not open it.");
}

async function labelCase({ octokit, at }: InstalledSite, { label }: Stage): Promise<Result> {
  return (await unless([404], octokit.rest.issues.getLabel({ ...at, name: label.toUpperCase() })))
    ? ok("GitHub ignores the case of a label, as the hub does.")
    : warning(
        "GitHub tells labels apart by case, and the hub does not.",
        "Keep no two labels that differ only in case.",
      );
}

/** Either answer is safe, since the ledger is on a branch. */
async function rewinding(
  { octokit, at }: InstalledSite,
  { number }: Stage,
  child: string,
  parent: string,
): Promise<Result> {
  const ref = `${questRefs(number)}probe`;
  await octokit.rest.git.createRef({ ...at, ref, sha: child });
  const moved = await unless(
    [422],
    octokit.rest.git.updateRef({ ...at, ref: ref.slice(5), sha: parent, force: false }),
  );
  return ok(
    `GitHub ${moved ? "does not hold" : "holds"} refs outside refs/heads to fast-forwards. Nothing relies on that.`,
  );
}
