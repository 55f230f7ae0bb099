// One quest from label to green gate, driven through `questline local` as any user could drive it.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { execa } from "execa";
import { ACTION_PATH, GATE } from "../core/names.ts";
import { CLI } from "./measure.ts";
import { AGENT_STARTED } from "./sample.ts";

export const AT = { owner: "acme", repo: "app" };
/** Longer than the hub gathers changes to a comment, so that the last of them is counted. */
const QUIET_MS = 1500;

export interface Stats {
  jobs: number;
  requests: number;
  writes: number;
}

export interface Measured extends Stats {
  ms: number;
  /** From the runner starting the Action to the first line of the first agent. */
  startMs: number;
  /** From the label to the first agent: the dispatch, the runner, the checkout and the worker. */
  jobStartMs: number;
}

export interface Local {
  apiUrl: string;
  tokens: Record<"admin" | "writer" | "reader", string>;
  rest: Octokit["rest"];
  /** With an admin's token. */
  pushUrl: string;
  /** All that the hub has ever asked, its start-up and the ledger branch's creation included. */
  stats(): Promise<Stats>;
  /** Labels a new issue. */
  start(): Promise<unknown>;
}

export async function withLocal<Result>(
  repository: string,
  latency: number,
  use: (local: Local) => Promise<Result>,
  mode = "app",
): Promise<Result> {
  const args = [CLI, "local", "--json", "--repo", repository, "--latency", String(latency), "--mode", mode];
  // It takes a while to remove the checkouts of a large repository.
  const local = execa(process.execPath, args, { stderr: "inherit", timeout: 1_800_000, forceKillAfterDelay: 600_000 });
  try {
    const [line] = (await once(createInterface(local.stdout), "line")) as [string];
    type Started = Pick<Local, "apiUrl" | "tokens"> & { cloneUrl: string };
    const { apiUrl, cloneUrl, tokens } = JSON.parse(line) as Started;
    const { rest } = new Octokit({ baseUrl: apiUrl, auth: tokens.writer });
    return await use({
      apiUrl,
      tokens,
      rest,
      pushUrl: Object.assign(new URL(cloneUrl), { username: "admin", password: tokens.admin }).href,
      stats: async () => (await sleep(QUIET_MS), (await (await fetch(`${apiUrl}/_local/stats`)).json()) as Stats),
      start: () => rest.issues.create({ ...AT, title: "Write the parts", labels: ["quest"] }),
    });
  } finally {
    local.kill();
    await local;
  }
}

export async function until(test: () => Promise<boolean>, everyMs = 50): Promise<void> {
  while (!(await test())) await sleep(everyMs);
}

export function measureQuest(repository: string, latency: number): Promise<Measured> {
  return withLocal(repository, latency, async (local) => {
    const began = Date.now();
    await local.start();
    await until(() => isGreen(local.rest));
    const ms = Date.now() - began;
    const stats = await local.stats();
    const timesOf = await firstJobTimes(local.rest);
    const [[action = Number.NaN], [agent = Number.NaN]] = [timesOf(`Run ./${ACTION_PATH}`), timesOf(AGENT_STARTED)];
    return { ...stats, ms, startMs: agent - action, jobStartMs: agent - began };
  });
}

export async function isGreen({ pulls, checks }: Octokit["rest"]): Promise<boolean> {
  const [pull] = (await pulls.list(AT)).data;
  const gate = pull && (await checks.listForRef({ ...AT, ref: pull.head.sha, check_name: GATE })).data.check_runs[0];
  return gate?.conclusion === "success";
}

/** When the first job printed each line that holds a text. */
export async function firstJobTimes({ actions }: Octokit["rest"]): Promise<(text: string) => number[]> {
  const { workflow_runs: runs } = (await actions.listWorkflowRunsForRepo({ ...AT, per_page: 100 })).data;
  const run_id = runs.at(-1)?.id ?? 0;
  const job_id = (await actions.listJobsForWorkflowRun({ ...AT, run_id })).data.jobs[0]?.id ?? 0;
  const lines = String((await actions.downloadJobLogsForWorkflowRun({ ...AT, job_id })).data).split("\n");
  return (text) => lines.filter((line) => line.includes(text)).map((line) => Date.parse(line.split(" ")[0] ?? ""));
}
