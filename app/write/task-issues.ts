// Makes the tasks' sub-issues, links them and closes them. Mutations travel in batches, so a task costs few requests.
import type { QuestLedger } from "../../core/ledger.ts";
import type { Receipt } from "../../core/receipts.ts";
import { issueChanges } from "../../core/task-issues.ts";
import type { Task, TaskIssue } from "../../core/task.ts";
import { chunks } from "../github/graphql.ts";
import { mutate, mutateAll, type Mutation } from "../github/mutations.ts";
import type { Remote } from "../github/remote.ts";
import type { Reading } from "../read/facts.ts";
import { readSubIssues } from "../read/sub-issues.ts";
import { keyOf, taskIssueKey } from "../wording/markers.ts";
import { taskIssueText } from "../wording/tasks.ts";

/** GitHub gives a request ten seconds, and making an issue is slow. */
const CREATIONS = 10;

export async function syncIssues(
  remote: Remote,
  stored: QuestLedger,
  nodeIds: Reading["nodeIds"],
  mayHaveRun: boolean,
): Promise<Receipt["issues"]> {
  const ledger = structuredClone(stored);
  const { quest } = ledger;
  const changed = new Map<string, TaskIssue>();
  const record = (task: Task, issue: TaskIssue): void => void changed.set(task.id, (task.issue = issue));
  if (mayHaveRun) await findEarlier(remote, ledger, record);

  const missing = issueChanges(ledger).flatMap(({ task }) => (task.issue ? [] : [task]));
  for (const batch of chunks(missing, CREATIONS)) {
    const where = { repositoryId: nodeIds.repository, parentIssueId: nodeIds.issue };
    const made = await mutate(
      remote,
      batch.map((task) => ["createIssue", { ...where, ...taskIssueText(ledger, task) }]),
    );
    for (const [index, task] of batch.entries()) {
      const issue = made[index]?.issue;
      if (issue) record(task, { ...issue, state: "open", blockedBy: [], edition: task.edition });
      else quest.issuesRefused = true;
    }
    if (quest.issuesRefused) break;
  }

  const idOf = (id: string): string | undefined => quest.tasks.find((task) => task.id === id)?.issue?.id;
  const mutations: Mutation[] = [];
  for (const { task, wanted } of issueChanges(ledger)) {
    if (!task.issue) continue;
    const { id, state, edition, blockedBy } = task.issue;
    const link = (name: Mutation[0], ids: string[], but: string[]): Mutation[] =>
      ids.filter((other) => !but.includes(other)).map((other) => [name, { issueId: id, blockingIssueId: idOf(other) }]);
    if (edition !== wanted.edition) mutations.push(["updateIssue", { id, ...taskIssueText(ledger, task) }]);
    // Links go before any are added, or GitHub might see a cycle.
    mutations.unshift(...link("removeBlockedBy", blockedBy, wanted.blockedBy));
    mutations.push(...link("addBlockedBy", wanted.blockedBy, blockedBy));
    if (state !== wanted.state) mutations.push(stateChange(id, wanted.state));
    record(task, { ...task.issue, ...wanted });
  }
  await mutateAll(remote, mutations);
  return { run: quest.run, changed, refused: quest.issuesRefused };
}

export async function retireIssues(remote: Remote, issues: { id: string; reopen: boolean }[]): Promise<void> {
  const mutations = issues.map(({ id, reopen }) => stateChange(id, reopen ? "open" : "not_planned"));
  await mutateAll(remote, mutations);
}

function stateChange(issueId: string, state: TaskIssue["state"]): Mutation {
  return state === "open"
    ? ["reopenIssue", { issueId }]
    : ["closeIssue", { issueId, stateReason: state.toUpperCase() }];
}

/** The issues of a try whose end nobody saw. */
async function findEarlier(
  remote: Remote,
  ledger: QuestLedger,
  record: (task: Task, issue: TaskIssue) => void,
): Promise<void> {
  const nodes = (await readSubIssues(remote, ledger.number))?.subIssues.nodes ?? [];
  const byKey = new Map(nodes.filter((node) => node.viewerDidAuthor).map((node) => [keyOf(node.body), node]));
  for (const task of ledger.quest.tasks.filter(({ issue }) => !issue)) {
    const node = byKey.get(taskIssueKey(ledger, task));
    if (node) record(task, { id: node.id, number: node.number, state: "open", blockedBy: [], edition: task.edition });
  }
}
