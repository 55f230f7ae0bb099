// What talking costs: between agents, to people, and on a pull request.
import { AT, isGreen, type Local, until, withLocal } from "./quest.ts";
import { type Shape, withSample } from "./sample.ts";

const run = <Result>(shape: Partial<Shape>, use: (local: Local) => Promise<Result>): Promise<Result> =>
  withSample(shape, (repository) => withLocal(repository, 0, use));

/** Ten messages against none, each read before the next is sent. Check runs' updates count too, and vary a little. */
export async function messageWrites(): Promise<number> {
  const writesFor = (messages: number): Promise<number> => {
    const prelude = `until [ $(questline-tool board_read | grep -o '"doing":"implement"' | wc -l) = 2 ]; do :; done
    sleep 1
    for n in $(seq ${messages}); do
      if [ $QUESTLINE_TASK = t0 ]; then questline-tool msg_send '{"to": "t1", "text": "Hello"}'; sleep 0.2
      else questline-tool inbox_read '{"wait": 20}'; fi
    done > /dev/null
    sleep ${messages > 0 ? 0 : 3}`;
    return run({ graph: [[], []], prelude }, async (local) => {
      await local.start();
      await until(() => isGreen(local.rest));
      return (await local.stats()).writes;
    });
  };
  return Math.round(((await writesFor(10)) - (await writesFor(0))) / 10);
}

export function waitingJobs(): Promise<number> {
  const prelude = `questline-tool ask '{"to": "human", "question": "Which?"}'; exit`;
  return run({ prelude }, async (local) => {
    const { issues, actions } = local.rest;
    await local.start();
    await until(async () => (await issues.get({ ...AT, issue_number: 1 })).data.labels.length > 1);
    await local.stats();
    return (await actions.listWorkflowRunsForRepo(AT)).data.workflow_runs.filter(({ status }) => status !== "completed")
      .length;
  });
}

export function revisionCost(amount: number): Promise<{ commits: number; jobs: number; requests: number }> {
  return run({ changedFiles: amount }, async (local) => {
    const { pulls } = local.rest;
    const pull = { ...AT, pull_number: 2, per_page: 100 };
    await local.start();
    await until(() => isGreen(local.rest));
    const before = await local.stats();
    const comments = Array.from({ length: amount }, (_, n) => ({
      path: `parts/t0/${n + 1}.txt`,
      line: 1,
      body: "Reword this.",
    }));
    await pulls.createReview({ ...pull, event: "REQUEST_CHANGES", body: "See the comments.", comments });
    await until(async () => (await pulls.listReviewComments(pull)).data.length === 2 * amount);
    const after = await local.stats();
    const commits = (await pulls.listCommits(pull)).data.length - 1;
    return { commits, jobs: after.jobs - before.jobs, requests: after.requests - before.requests };
  });
}

/** The judge prints how many files' diffs each of its prompts holds. */
export function largePull(files: number): Promise<{ shown: number; requests: number }> {
  return run({}, async (local) => {
    const { git, pulls, actions } = local.rest;
    const { sha: base } = (await git.getRef({ ...AT, ref: "heads/main" })).data.object;
    const entries = Array.from(
      { length: files },
      (_, n) => ({ path: `many/${n % 50}/${n}.txt`, mode: "100644", type: "blob", content: `${n}\n` }) as const,
    );
    const base_tree = (await git.getCommit({ ...AT, commit_sha: base })).data.tree.sha;
    const tree = (await git.createTree({ ...AT, base_tree, tree: entries })).data.sha;
    const { sha } = (await git.createCommit({ ...AT, message: "Add many", tree, parents: [base] })).data;
    await git.createRef({ ...AT, ref: "refs/heads/many", sha });
    const before = await local.stats();
    await pulls.create({ ...AT, title: "Many files", head: "many", base: "main" });
    await until(() => isGreen(local.rest));
    const { requests } = await local.stats();
    const run_id = (await actions.listWorkflowRunsForRepo(AT)).data.workflow_runs[0]?.id ?? 0;
    const job_id = (await actions.listJobsForWorkflowRun({ ...AT, run_id })).data.jobs[0]?.id ?? 0;
    const log = String((await actions.downloadJobLogsForWorkflowRun({ ...AT, job_id })).data);
    const shown = [...log.matchAll(/files shown: (\d+)/g)].reduce((sum, [, amount]) => sum + Number(amount), 0);
    return { shown, requests: requests - before.requests };
  });
}
