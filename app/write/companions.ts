// What a quest writes in the other repositories that it spans.
import type { Act, Intent, QuestLedger } from "../../core/ledger.ts";
import type { Receipt } from "../../core/receipts.ts";
import type { Task } from "../../core/task.ts";
import { isRefusal, reasonOf } from "../github/errors.ts";
import { fullNameOf } from "../github/remote.ts";
import type { Repository } from "../repository.ts";
import type { Scene } from "../scene.ts";
import { companionIn, companionKey } from "../wording/markers.ts";
import { companionText } from "../wording/tasks.ts";
import { findComment, findIssue, marked, postComment } from "./comments.ts";

/** Opens a labelled issue there. That repository's own passes decide whether it starts a quest. */
export async function delegate(
  home: Repository,
  { ledger, neighbours }: Scene,
  task: Task,
  intent: Intent,
  mayHaveRun: boolean,
): Promise<Receipt["companion"]> {
  const isOpen = neighbours.some(
    (each) => each.repository === task.repository && "takesTasks" in each && each.takesTasks,
  );
  const other = isOpen ? home.sibling(task.repository ?? "") : undefined;
  if (!other?.rules) return { refusal: "The two repositories' configs and visibility no longer allow it." };
  const { octokit, at } = other.remote;
  const partOf = { repository: fullNameOf(home.remote), issue: ledger.number, commit: ledger.quest.head.commit };
  const { title, body } = companionText(ledger, task, partOf.repository);
  try {
    const earlier = mayHaveRun ? await findIssue(other.remote, intent) : undefined;
    if (earlier) return { issue: earlier };
    const text = marked(companionKey(partOf, ledger.request.by, intent.id), body);
    const { data } = await octokit.rest.issues.create({ ...at, title, body: text, labels: [other.rules.config.label] });
    return { issue: data.number };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { refusal: reasonOf(error) };
  }
}

/** Closing its issue ends the companion. The ledger is not proof that the issue is this quest's, but the issue is. */
export async function recall(
  home: Repository,
  ledger: QuestLedger,
  act: Extract<Act, { kind: "recall" }>,
): Promise<void> {
  const other = home.sibling(act.repository);
  if (!other) return;
  const { octokit, at } = other.remote;
  const where = { ...at, issue_number: act.issue };
  const { data } = await octokit.rest.issues.get(where);
  const partOf =
    data.performed_via_github_app?.id === other.remote.appId ? companionIn(data.body ?? "")?.partOf : undefined;
  if (data.state !== "open" || !isPartOf(partOf, home, ledger)) return;
  await octokit.rest.issues.update({ ...where, state: "closed", state_reason: "not_planned" });
}

/** The companion's pull request opened first, so it learns of this one by a comment. */
export async function linkPulls(
  home: Repository,
  ledger: QuestLedger,
  act: Extract<Act, { kind: "link" }>,
): Promise<void> {
  const other = home.sibling(act.repository);
  const issue = ledger.quest.tasks.find(({ companion }) => companion?.pull === act.pull)?.companion?.issue;
  const theirs = other && issue ? await other.ledgers.latest(issue) : null;
  if (!other || !ledger.pull || theirs?.pull?.number !== act.pull || !isPartOf(theirs.quest?.partOf, home, ledger))
    return;
  const reference = `${fullNameOf(home.remote)}#${ledger.pull.number}`;
  const key = `link-${reference}`;
  if (await findComment(other.remote, act.pull, key)) return;
  await postComment(
    other.remote,
    act.pull,
    key,
    `This goes with ${reference}. Each has its own gate, and is merged by itself.`,
  );
}

function isPartOf(partOf: QuestLedger["quest"]["partOf"] | undefined, home: Repository, ledger: QuestLedger): boolean {
  return partOf?.repository === fullNameOf(home.remote) && partOf.issue === ledger.number;
}
