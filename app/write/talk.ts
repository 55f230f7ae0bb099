// Puts agents' questions and finds where people will see them.
import type { Act, Intent, QuestLedger } from "../../core/ledger.ts";
import type { Question } from "../../core/records.ts";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import { keyOf } from "../wording/markers.ts";
import { filedIssue, questionText } from "../wording/talk.ts";
import { findComment, findIssue, marked, postComment } from "./comments.ts";

/** Resolves to the review comment, if it became one. GitHub takes that only on a file, and a line, of the diff. */
export async function postQuestion(
  remote: Remote,
  ledger: QuestLedger,
  question: Question,
  mayHaveRun: boolean,
): Promise<number | undefined> {
  const { pulls } = remote.octokit.rest;
  const { path, line, id } = question;
  const pull = ledger.pull?.open ? ledger.pull : undefined;
  const key = `question-${ledger.quest.run}-${id}`;
  const on = pull?.number ?? ledger.number;
  if (mayHaveRun && (await findComment(remote, on, key))) return undefined;
  if (pull && path) {
    const where = { ...remote.at, pull_number: pull.number };
    const earlier = mayHaveRun
      ? await remote.octokit.paginate(pulls.listReviewComments, { ...where, per_page: 100 })
      : [];
    const comment = { ...where, commit_id: pull.head, path, body: marked(key, questionText(ledger, question, true)) };
    const made =
      earlier.find(({ user, body }) => user?.type === "Bot" && keyOf(body) === key) ??
      (line ? await unless([422], pulls.createReviewComment({ ...comment, line, side: "RIGHT" })) : undefined)?.data ??
      (await unless([422], pulls.createReviewComment({ ...comment, subject_type: "file" })))?.data;
    if (made) return made.id;
  }
  await postComment(remote, on, key, questionText(ledger, question, false));
  return undefined;
}

export async function fileIssue(
  remote: Remote,
  quest: number,
  intent: Intent & { act: Extract<Act, { kind: "file" }> },
  mayHaveRun: boolean,
): Promise<void> {
  if (mayHaveRun && (await findIssue(remote, intent))) return;
  const { title, body } = filedIssue(quest, intent.act);
  await remote.octokit.rest.issues.create({ ...remote.at, title, body: marked(`filed:${intent.id}`, body) });
}

export async function flag(
  { octokit, at }: Remote,
  issue_number: number,
  { label, isOn }: Extract<Act, { kind: "flag" }>,
): Promise<void> {
  if (isOn) await octokit.rest.issues.addLabels({ ...at, issue_number, labels: [label] });
  else await unless([404], octokit.rest.issues.removeLabel({ ...at, issue_number, name: label }));
}
