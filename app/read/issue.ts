// Who labelled an issue, and what its text was at that moment.
import type { IssueFacts, Labelling, Text } from "../../core/facts.ts";
import type { Quest } from "../../core/ledger.ts";
import { fold } from "../../core/text.ts";
import type { MaySteer } from "./access.ts";
import type { IssueNode } from "./queries.ts";

/** From a `labeled` webhook, which is the only record of the text that an edit has since replaced. */
export interface LabelHint extends Text {
  by: string;
  updatedAt: number;
}

interface Question {
  label: string;
  known: Quest["label"] | undefined;
  hint: LabelHint | undefined;
  installedAt: number;
}

export async function readIssue(node: IssueNode, question: Question, maySteer: MaySteer): Promise<IssueFacts> {
  const events = node.timelineItems.nodes;
  const labels = node.labels.nodes.map(({ name }) => name);
  const renames = events.flatMap((event) => (event.__typename === "RenamedTitleEvent" ? [event.createdAt] : []));
  const edits = [node.lastEditedAt ?? [], renames].flat().map((at) => Date.parse(at));
  const editedAt = edits.length > 0 ? Math.max(...edits) : null;
  const isLabelled = labels.some((name) => fold(name) === fold(question.label));
  return {
    kind: "issue",
    open: node.issueState === "OPEN",
    labels,
    editedAt,
    lastClose: events.findLast((event) => event.__typename === "ClosedEvent")?.id ?? null,
    labelling: isLabelled ? await readLabelling(node, editedAt, question, maySteer) : null,
  };
}

async function readLabelling(
  node: IssueNode,
  editedAt: number | null,
  { label, known, hint, installedAt }: Question,
  maySteer: MaySteer,
): Promise<Labelling | null> {
  const event = node.timelineItems.nodes.findLast(
    (item) =>
      item.__typename === "ClosedEvent" ||
      (item.__typename === "LabeledEvent" && fold(item.label.name) === fold(label)),
  );
  if (event?.__typename !== "LabeledEvent" || event.id === known?.event) return null;
  const at = Date.parse(event.createdAt);
  if (at < Math.max(installedAt, known?.at ?? 0)) return null;
  const by = event.actor?.login ?? "ghost";
  const fits = hint?.by === by && hint.updatedAt >= at - 1000;
  const text = approvedText({ title: node.title, body: node.body }, editedAt, at, fits ? hint : undefined);
  return { event: event.id, by, at, maySteer: await maySteer(event.actor), text };
}

function approvedText(current: Text, editedAt: number | null, labelledAt: number, hint: Text | undefined): Text | null {
  // GitHub's times are whole seconds, so an edit in the label's own second may have come after it.
  if (editedAt === null || editedAt < labelledAt) return current;
  if (!hint) return null;
  // GitHub builds a payload a moment after the event. One that shows a later edit is no record of what was approved.
  const showsLaterEdit = editedAt > labelledAt && hint.title === current.title && hint.body === current.body;
  return showsLaterEdit ? null : { title: hint.title, body: hint.body };
}
