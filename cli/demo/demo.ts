// A whole quest on the sample repository. Only the agent is scripted; what is shown is read back from the stand-in.
import { setTimeout as sleep } from "node:timers/promises";
import { styleText } from "node:util";
import { Octokit } from "@octokit/rest";
import { stringify } from "yaml";
import { sandboxAvailable } from "../../action/sandbox/index.ts";
import { CONFIG_PATH, GATE } from "../../core/names.ts";
import { SAMPLE_DIR } from "../assets.ts";
import { filesIn } from "../installation.ts";
import { type Rehearsal, REPOSITORY, startRehearsal } from "../rehearsal.ts";
import { signalled } from "../signals.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";

const PATIENCE = 120_000;
const ISSUE = {
  title: "Read a note by its name",
  body: "The web app lists notes, and now needs to show one. Add `readNote(name)`; a note that does not exist gives `null`.",
};

const heading = (text: string): void => console.log(`\n${styleText("bold", text)}`);
const indented = (text: string): void =>
  console.log(
    printable(text)
      .trimEnd()
      .replace(/^(?=.)/gm, "  "),
  );

export async function demo(): Promise<void> {
  const sandbox = await sandboxAvailable();
  heading("Questline demo");
  indented("The hub, the worker, git and the tests are real. GitHub is a stand-in on this machine.");
  indented("The agent is scripted: no model is called, and no account or key is used.");
  indented(
    sandbox
      ? "The sandbox is on."
      : "No sandbox is available here (it needs Linux and bubblewrap), so this scripted demo runs without one.",
  );

  const config = {
    verify: ["node --test --test-reporter=spec"],
    targets: [{ cli: "command", argv: ["node", "{repo}/tools/scripted-agent.js"], model: "scripted" }],
    sandbox,
  };
  const stopped = signalled();
  const rehearsal = await startRehearsal({
    files: { ...(await filesIn(SAMPLE_DIR)), [CONFIG_PATH]: stringify(config) },
  });
  const stopping = new AbortController();
  try {
    await Promise.race([play(rehearsal, stopping.signal), stopped.then(() => (process.exitCode = 130))]);
  } finally {
    stopping.abort();
    await rehearsal.close();
  }
}

async function play({ github }: Rehearsal, signal: AbortSignal): Promise<void> {
  const { rest } = new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.writer });
  const deadline = Date.now() + PATIENCE;
  const until = async <Found>(look: () => Promise<Found | undefined>): Promise<Found> => {
    while (Date.now() < deadline) {
      const found = await look();
      if (found) return found;
      await sleep(50, undefined, { signal });
    }
    throw new UserError("The demo's quest did not finish in two minutes. The lines above show how far it got.");
  };

  heading(`A maintainer labels the issue "${ISSUE.title}"`);
  indented(ISSUE.body);
  github.onJobLog(narrator());
  const issue = { ...REPOSITORY, issue_number: (await rest.issues.create({ ...REPOSITORY, ...ISSUE })).data.number };
  await rest.issues.addLabels({ ...issue, labels: ["quest"] });

  const pull = await until(async () => {
    const call = (await rest.issues.listComments(issue)).data[1];
    if (call) throw new UserError(`The demo's quest stopped:\n${printable(call.body ?? "")}`);
    return (await rest.pulls.list(REPOSITORY)).data[0];
  });
  const gate = await until(async () => {
    const { data } = await rest.checks.listForRef({ ...REPOSITORY, ref: pull.head.sha, check_name: GATE });
    return data.check_runs.find(({ conclusion }) => conclusion);
  });
  heading(`Pull request #${pull.number}: ${pull.title}`);
  indented((pull.body ?? "").replace(/^<!--.*\n?/gm, "").replace(/\n## Check runs[^]*/, ""));
  heading(`${GATE} on ${pull.head.sha.slice(0, 7)}: ${gate.conclusion}`);
  indented(gate.output.title ?? "");

  const merge = (await rest.pulls.merge({ ...REPOSITORY, pull_number: pull.number, sha: pull.head.sha })).data;
  await until(async () => (await rest.git.listMatchingRefs({ ...REPOSITORY, ref: "questline" })).data.length === 0);
  const { data } = await rest.repos.compareCommitsWithBasehead({
    ...REPOSITORY,
    basehead: `${pull.base.sha}...${merge.sha}`,
  });
  heading("The maintainer merges. The merged diff:");
  for (const { filename, patch = "" } of data.files ?? []) {
    indented(`--- a/${filename}\n+++ b/${filename}`);
    for (const line of printable(patch).split("\n"))
      console.log(`  ${styleText(line[0] === "+" ? "green" : line[0] === "-" ? "red" : "dim", line)}`);
  }
  const { jobs, requests } = github.stats();
  heading(
    `Done: the issue is ${(await rest.issues.get(issue)).data.state} and the quest's refs are gone. ${jobs} jobs, ${requests} API requests.`,
  );
  indented("A quest takes 2 jobs. The security finding cost two more: one to fix it, and one to review the fix.");
  indented("Next, rehearse on a repository of your own (docs/rehearsal.md), or set it up on GitHub (docs/setup.md).");
}

/** Shows the jobs' logs: the worker's steps, what the agents say, and each test's result. */
function narrator(): (job: { runId: number }, line: string) => void {
  const runs: number[] = [];
  const shown = new Set<string>();
  return ({ runId }, line) => {
    const assignment = /^(?:::group::|##\[group\])#\d+ (.*)/.exec(line)?.[1];
    if (assignment) {
      if (!runs.includes(runId)) heading(`Job ${runs.push(runId)}`);
      console.log(`  ${styleText("cyan", printable(assignment))}`);
      shown.clear();
    }
    const text = /^\| (?:says: (.*)|([✔✖] .*?) \([\d.]+ms\))$|^(Running verify.*|That failed.*|No result.*)/
      .exec(line)
      ?.slice(1)
      .find(Boolean);
    if (!text || shown.has(text)) return;
    shown.add(text);
    indented(`  ${text.startsWith("That failed") ? "Verification failed, so the output goes back to dev." : text}`);
  };
}
