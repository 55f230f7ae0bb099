// A repository with Questline installed, and the things that people do there. The hub, the worker's bundle and git are real.
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { execa } from "execa";
import { pino } from "pino";
import { expect, onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { sandboxAvailable } from "../../action/sandbox/index.ts";
import { ACTIONS_APP } from "../../app/github/remote.ts";
import { startHub } from "../../app/hub.ts";
import { type RehearsalOptions, REPOSITORY as at, startRehearsal } from "../../cli/rehearsal.ts";
import { CONFIG_PATH, GATE, LEDGER_BRANCH, ledgerPath } from "../../core/names.ts";
import type { Exchange } from "../../local/index.ts";
import { checkTraffic } from "./github-schemas.ts";
import { LINKED_ACTION } from "./linked-action.ts";
import { MODE, needsServer, workersOnly } from "./modes.ts";
import { agentRuns, agentSource, type Script } from "./script.ts";
import { runWarm } from "./warm-workers.ts";

export { at };
export const hasSandbox = process.env.CI === "true" || (await sandboxAvailable());
/** No sweep comes unasked, so that a story cannot pass by waiting for one. */
const TIMING = { sweep: 3_600_000, silence: 3_600_000, grace: 300, retry: 50, gather: 100 };
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };
/** With these set, Node loads its whole HTTP client and the certificates at start, which triples the cost of a run. */
export const AGENT = ["env", "-u", "NODE_USE_ENV_PROXY", "-u", "NODE_EXTRA_CA_CERTS", "node", "{repo}/tools/agent.cjs"];

type Role = "admin" | "writer" | "triager" | "reader";

interface Options extends Omit<RehearsalOptions, "observe"> {
  script?: Script;
  config?: object;
  /** The story makes the hub fail, so its warnings are expected. */
  faulty?: boolean;
  /** Each job starts a new process, as on a runner. For a story about that process. */
  fresh?: boolean;
}

export function configText(config: object = {}) {
  const targets = [{ cli: "command", argv: AGENT, model: "scripted" }];
  return stringify({ targets, sandbox: hasSandbox, ...config });
}

export function eventually<Value>(look: () => Value | Promise<Value>, timeout = 45_000) {
  return vi.waitFor(look, { timeout, interval: 40 });
}

export async function story({ script = {}, config, faulty, fresh, ...options }: Options = {}) {
  const isServerless = (options.mode ?? MODE) === "actions";
  if (isServerless && options.others?.some(({ fullName }) => !fullName.endsWith("/.github"))) needsServer("companions");
  const schemas = checkTraffic();
  const traffic: Exchange[] = [];
  const warnings: string[] = [];
  const rehearsal = await startRehearsal({
    action: LINKED_ACTION,
    mode: MODE,
    label: (config as { label?: string } | undefined)?.label,
    ...options,
    files: {
      "README.md": "An app.\n",
      "tools/agent.cjs": agentSource(script),
      [CONFIG_PATH]: configText(config),
      ...options.files,
    },
    hub: {
      timing: { ...TIMING, ...options.hub?.timing },
      log: pino({ level: "warn" }, { write: (line) => warnings.push(line) }),
    },
    observe: (exchange) => {
      traffic.push(exchange);
      schemas.observe(exchange);
    },
  });
  const { repository, hubOptions } = rehearsal;
  const github = isServerless && !options.mode ? workersOnly(rehearsal.github) : rehearsal.github;
  const hasStatusGate = isServerless && !options.withApp;
  if (!fresh && !options.action) github.runActionsWith(runWarm);
  const hubs = [rehearsal.hub];
  onTestFinished(async () => {
    for (const hub of hubs) await hub.close();
    await rehearsal.close();
    expect(await schemas.problems()).toEqual([]);
    expect(faulty ? [] : warnings).toEqual([]);
  });

  const as = (role: Role) => new Octokit({ baseUrl: github.apiUrl, auth: github.tokens[role], log: QUIET }).rest;
  const { issues, pulls, checks, git, repos } = as("writer");
  const readGit = async (...args: string[]) => (await execa("git", ["--git-dir", repository.gitDir, ...args])).stdout;
  const tip = async (branch: string) => (await git.getRef({ ...at, ref: `heads/${branch}` })).data.object.sha;
  const refs = async (prefix: string) => (await git.listMatchingRefs({ ...at, ref: prefix })).data;
  const checksOn = async (ref: string, check_name?: string) =>
    (
      await checks.listForRef({ ...at, ref, check_name, app_id: hasStatusGate ? ACTIONS_APP : github.app.id })
    ).data.check_runs.toSorted((a, b) => a.id - b.id);

  const firstPull = async () => (await pulls.list({ ...at, state: "all", direction: "asc" })).data[0]!.number;

  function stillBusy() {
    const jobs = github.jobs().filter(({ status }) => status !== "completed");
    const sides = [
      ...jobs.map(({ runId, status, pid }) => `run ${runId} is ${status} (process ${pid ?? "not started"})`),
      ...(hubs.at(-1)!.isBusy() ? ["the hub has a pass or a write under way or owed"] : []),
    ];
    const calls = traffic.slice(-5).map((each) => ("path" in each ? `${each.method} ${each.path}` : each.event));
    return [
      `Still busy: ${sides.join(", and ") || "neither a job nor the hub, so webhooks or the stand-in's chores"}.`,
      `Last traffic: ${calls.join(", ")}`,
      ...warnings.slice(-3),
      (jobs.at(-1) ?? github.jobs().at(-1))?.log.slice(-2000),
    ].join("\n");
  }

  const it = {
    github,
    repository,
    traffic,
    warnings,
    hubOptions,
    as,
    tip,
    refs,
    readGit,
    get hub() {
      return isServerless ? needsServer("server") : hubs.at(-1)!;
    },

    async open(title = "Greet people", body = "Say hello.") {
      return (await as("reader").issues.create({ ...at, title, body })).data.number;
    },
    async label(issue_number = 1, role: Role = "writer", name = "quest") {
      await as(role).issues.addLabels({ ...at, issue_number, labels: [name] });
    },
    async unlabel(issue_number = 1) {
      await issues.removeLabel({ ...at, issue_number, name: "quest" });
    },
    /** A reader opens an issue, and a writer labels it. */
    async start(title?: string, body?: string) {
      const number = await it.open(title, body);
      await it.label(number);
      return number;
    },
    async comment(body: string, issue_number = 1, role: Role = "writer") {
      return (await as(role).issues.createComment({ ...at, issue_number, body })).data.id;
    },
    /** Commits one file, as an admin: nobody else can push to the default branch. */
    async commit(branch: string, path: string, text: string) {
      const old = await repos.getContent({ ...at, path, ref: branch }).catch(() => undefined);
      const sha = (old?.data as { sha?: string } | undefined)?.sha;
      const file = { ...at, branch, path, sha, message: `Edit ${path}`, content: Buffer.from(text).toString("base64") };
      return (await as("admin").repos.createOrUpdateFileContents(file)).data.commit.sha!;
    },
    configure: (more: object) => it.commit(repository.defaultBranch, CONFIG_PATH, configText(more)),
    async branch(name: string, sha?: string) {
      await git.createRef({ ...at, ref: `refs/heads/${name}`, sha: sha ?? (await tip(repository.defaultBranch)) });
    },
    async openPull(head: string, more: object = {}) {
      return (await pulls.create({ ...at, title: "My change", head, base: repository.defaultBranch, ...more })).data;
    },
    /** Resolves to the HTTP status. */
    merge: async (number?: number) =>
      pulls.merge({ ...at, pull_number: number ?? (await firstPull()) }).then(
        ({ status }) => status as number,
        ({ status }) => status as number,
      ),

    /** Waits until neither GitHub nor the hub has anything left to do. */
    async settle(ms = 75_000) {
      const deadline = Date.now() + ms;
      const late = sleep(ms, false, { ref: false });
      for (let quiet = 0; quiet < 2; await sleep(15)) {
        if (Date.now() > deadline || (!faulty && warnings.length > 0)) throw new Error(stillBusy());
        const before = traffic.length;
        // `idle` polls, and cannot be called off, so only one is ever under way.
        const isIdle = await Promise.race([github.idle().then(() => true), late]);
        quiet = isIdle && !hubs.at(-1)!.isBusy() && traffic.length === before ? quiet + 1 : 0;
      }
    },
    /** The same for the hub alone, while jobs are held or at work. */
    async hubSettles() {
      const isAtWork = () =>
        rehearsal.github
          .jobs()
          .some(
            ({ name, status, runId }, _, all) =>
              /^questline\/(hub|wake)$/.test(name) &&
              status !== "completed" &&
              all.every(
                (each) => each.runId !== runId || each.name !== "questline/work" || each.status === "completed",
              ),
          );
      for (let quiet = 0; quiet < 2;) {
        expect(faulty ? [] : warnings).toEqual([]);

        const before = traffic.length;
        await sleep(20);
        quiet = !hubs.at(-1)!.isBusy() && !isAtWork() && traffic.length === before ? quiet + 1 : 0;
      }
    },
    async sweep() {
      await hubs.at(-1)!.sweep();
      await it.settle();
    },
    /** After something for which `actions` mode starts no job, so that its schedule has to find it. */
    async noticed() {
      await it.settle();
      if (isServerless) await it.sweep();
    },
    /** A hub with no memory. On the same port it replaces the last one. */
    async startHub(more: object = {}) {
      if (isServerless) needsServer("server");
      hubs.push(await startHub({ ...hubOptions, ...more }));
      return it.hub;
    },

    /** Questline's comments, oldest first. The first is the status comment. */
    async comments(issue_number = 1) {
      const { data } = await issues.listComments({ ...at, issue_number, per_page: 100 });
      return data.filter(({ user }) => user?.type === "Bot").map(({ body }) => body!);
    },
    status: async (issue = 1) => (await it.comments(issue))[0],
    reactions: async (comment_id: number) =>
      (await as("writer").reactions.listForIssueComment({ ...at, comment_id })).data.map(({ content }) => content),
    pulls: async () => (await pulls.list({ ...at, state: "all", direction: "asc" })).data,
    pull: async (number?: number) => (await pulls.get({ ...at, pull_number: number ?? (await firstPull()) })).data,
    reviews: async (pull_number = 2) => (await pulls.listReviews({ ...at, pull_number })).data,
    /** The gate on a pull request's head. */
    async gate(pull?: number) {
      const ref = (await it.pull(pull)).head.sha;
      const run = (await checksOn(ref, hasStatusGate ? `${GATE}-details` : GATE)).at(-1);
      if (hasStatusGate) {
        const { statuses } = (await repos.getCombinedStatusForRef({ ...at, ref })).data;
        expect(statuses.some(({ context, state }) => context === GATE && state === "success")).toBe(
          run?.conclusion === "success",
        );
      }
      return run && { state: run.conclusion ?? run.status, title: run.output.title, summary: run.output.summary };
    },
    /** The check runs on the quest's own commit. */
    checks: async (issue = 1, run = 1) => checksOn((await refs(`questline/${issue}/${run}/checks`))[0]!.object.sha),
    ledger: async (number = 1) => JSON.parse(await it.file(LEDGER_BRANCH, ledgerPath(number))),
    file: async (ref: string, path: string) =>
      (await repos.getContent({ ...at, ref, path, mediaType: { format: "raw" } })).data as unknown as string,
    runs: (kind?: string) =>
      agentRuns(
        workersOnly(rehearsal.github)
          .jobs()
          .map(({ log }) => log),
      ).filter((run) => !kind || run.kind === kind),
    said: (kind?: string) => it.runs(kind).flatMap(({ said }) => said),
    /** Lets no work be saved until this many tasks have begun, so that they all begin on the same commit. */
    together(tasks: number, ms?: number) {
      // There, each job's commit is fixed when it is asked for.
      if (isServerless) return;
      github.faults.beforeRequest(async ({ method, path }) => {
        if (method !== "POST" || !path.endsWith("/git/trees") || it.runs("implement").length === 0) return;
        await eventually(() => expect(it.runs("implement").length).toBeGreaterThanOrEqual(tasks), ms);
      });
    },
    labels: async (issue_number = 1) =>
      (await issues.listLabelsOnIssue({ ...at, issue_number })).data.map(({ name }) => name),
    subIssues: async (issue_number = 1) => (await issues.listSubIssues({ ...at, issue_number, per_page: 100 })).data,
    /** The subjects of the commits that a quest's branch adds, oldest first. */
    log: async (issue = 1, base = "main") =>
      (await readGit("log", "--reverse", "--format=%s", `${await tip(base)}..${await tip(`quest/${issue}`)}`)).split(
        "\n",
      ),
    hanging: () => eventually(() => expect(it.said()).toContain("hanging")),
  };
  return it;
}

export type Story = Awaited<ReturnType<typeof story>>;

/** A story in which no job starts, so that a test can play the workers. */
export async function held(options?: Options) {
  const it = await story(options);
  it.github.faults.holdJobs();
  return it;
}

/** A story whose first issue has been labelled, at the point where nothing more happens by itself. */
export async function rested(options?: Options) {
  const it = await story(options);
  await it.start();
  await it.settle();
  return it;
}

/** A story that has got as far as a pull request with a green gate. */
export async function delivered(options?: Options) {
  const it = await rested(options);
  if ((await it.pulls()).length === 0) {
    const logs = it.github.jobs().map(({ log }) => log.replace(/^\| PROMPT .*\n/gm, "").slice(-2000));
    throw new Error(["No pull request was opened.", ...(await it.comments()), ...logs].join("\n"));
  }
  expect(await it.gate()).toMatchObject({ state: "success" });
  return it;
}
