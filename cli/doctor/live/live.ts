// `doctor --live`: one scripted quest through the real hub, workflow and runner.
import { isRefusal, reasonOf, unless } from "../../../app/github/errors.ts";
import { parseLedger } from "../../../app/ledger-store.ts";
import { attemptIn } from "../../../app/read/runs.ts";
import { explainStop } from "../../../app/wording/stops.ts";
import { isQuest, type QuestLedger } from "../../../core/ledger.ts";
import { LEDGER_BRANCH, ledgerPath, numberOfAttempt, questBranch, WORKFLOW_FILE } from "../../../core/names.ts";
import { cut } from "../../../core/text.ts";
import { liveJobs } from "../../../core/transitions.ts";
import { liveRuns, pause } from "../../runs.ts";
import { UserError } from "../../user-error.ts";
import { fault, type Finding, ok, type Result } from "../finding.ts";
import type { InstalledSite } from "../site.ts";
import { checksOn, gateOn, prove } from "./proofs.ts";
import { Stage } from "./stage.ts";

const ENDING_MS = 3 * 60_000;

export interface LiveOptions {
  timeoutMs: number;
  /** Ends the wait. The cleaning up still happens. */
  signal: AbortSignal;
  say: (text: string) => void;
}

export async function live(site: InstalledSite, options: LiveOptions): Promise<Finding[]> {
  const stage = new Stage(site);
  const findings: Finding[] = [];
  try {
    await stage.open();
    options.say(`Running a scripted quest at ${site.url}/issues/${stage.number}`);
    const { ledger, result } = await follow(site, stage, options);
    findings.push({ check: "quest", ...result }, ...(await prove(site, stage, ledger)));
  } catch (error) {
    findings.push({ check: "quest", ...fault(explain(error), "Run this again, with a token that can write here.") });
  } finally {
    if (stage.number) {
      options.say("Cleaning up.");
      findings.push({ check: "clean-up", ...(await cleanUp(site, stage, options)) });
    }
  }
  return findings;
}

function explain(error: unknown): string {
  if (error instanceof UserError) return error.message;
  if (isRefusal(error)) return `GitHub refused: ${reasonOf(error)}`;
  throw error;
}

async function readLedger({ octokit, at }: InstalledSite, number: number): Promise<QuestLedger | undefined> {
  const place = { ...at, path: ledgerPath(number), ref: `refs/heads/${LEDGER_BRANCH}` };
  const file = (await unless([404], octokit.rest.repos.getContent(place)))?.data;
  if (!file || !("content" in file)) return undefined;
  const ledger = parseLedger(number, file.sha, Buffer.from(file.content, "base64").toString());
  return isQuest(ledger) ? ledger : undefined;
}

async function follow(
  site: InstalledSite,
  { number }: Stage,
  { timeoutMs, signal, say }: LiveOptions,
): Promise<{ ledger?: QuestLedger; result: Result }> {
  const began = Date.now();
  const runs = `${site.url}/actions/workflows/${WORKFLOW_FILE}`;
  for (let said = ""; ; await pause(site)) {
    const ledger = await readLedger(site, number);
    const isLate = signal.aborted || Date.now() - began > timeoutMs;
    if (ledger?.pull && (isLate || (await isShown(site, ledger)))) {
      const seconds = Math.round((Date.now() - began) / 1000);
      return {
        ledger,
        result: ok(`#${number} went from its label to pull request #${ledger.pull.number} in ${seconds} s.`),
      };
    }
    if (ledger?.stop) {
      const { headline, details } = explainStop(ledger, ledger.stop, site);
      const fix = `The whole reason is at ${site.url}/issues/${number}`;
      return { ledger, result: fault(cut(`${headline}. ${details}`, 600), fix) };
    }
    if (ledger?.ended) return { ledger, result: fault(`It ended early, as ${ledger.ended}.`, "Run this again.") };
    const [doing, advice] = stateOf(site, ledger, runs);
    if (isLate) return { ledger, result: fault(`${signal.aborted ? "Stopped" : "Gave up"} while ${doing}.`, advice) };
    if (doing !== said) say(`  ${(said = doing)}`);
  }
}

/** Check runs are written apart from the ledger, and a little later. */
async function isShown(site: InstalledSite, { pull, quest }: QuestLedger): Promise<boolean> {
  if (!pull || !(await gateOn(site, pull.head))) return false;
  const checks = quest.anchor ? await checksOn(site, quest.anchor) : [];
  return checks.every(({ name }) => checks.some((each) => each.name === name && each.conclusion));
}

function stateOf({ choices }: InstalledSite, ledger: QuestLedger | undefined, runs: string): [string, string] {
  const log = choices.mode === "app" ? "Read the hub's log." : `Read the hub's job at ${runs}`;
  if (!ledger) return ["waiting for the hub to take up the label", log];
  const [job] = liveJobs(ledger);
  if (!job) return ["waiting for the hub's next step", log];
  const advice = `See its job at ${runs}, and check \`runs_on\`. --timeout allows more time.`;
  return [job.assignment ? `the ${job.assignment.kind} step is under way` : "waiting for a runner", advice];
}

async function cleanUp(site: InstalledSite, stage: Stage, { timeoutMs }: LiveOptions): Promise<Result> {
  const { octokit, at } = site;
  const { number } = stage;
  try {
    await stage.close();
    // A hub that has yet to hear of the end would make again what is deleted now.
    const deadline = Date.now() + Math.min(timeoutMs, ENDING_MS);
    for (; Date.now() < deadline; await pause(site)) {
      const ledger = await readLedger(site, number);
      if (!ledger || (ledger.ended && ledger.intents.length === 0)) break;
    }
    for (const { id, display_title } of await liveRuns(site)) {
      if (numberOfAttempt(attemptIn(display_title) ?? "") !== number) continue;
      await unless([409], octokit.rest.actions.cancelWorkflowRun({ ...at, run_id: id }));
    }
    await stage.clear();
    return ok("The issue and pull request are closed, and their branches, refs and labels deleted.");
  } catch (error) {
    const left = `${questBranch(number)}, refs/questline/${number}/*, and the branch and labels with questline-doctor in their names`;
    return fault(explain(error), `Close #${number} and its pull request, and delete ${left}.`);
  }
}
