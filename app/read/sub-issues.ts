// An issue's sub-issues: people's as a plan, and what people do on the tasks' own.
import type { Labelling, TaskEvent } from "../../core/facts.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import { questLabel } from "../../core/names.ts";
import { ask } from "../github/graphql.ts";
import type { Remote } from "../github/remote.ts";
import type { MaySteer } from "./access.ts";
import { type Actor, LINKED, type Linked, WHO } from "./queries.ts";

const query = (fields: string, beside = ""): string => `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) { id subIssues(first: 100) { nodes { ${LINKED} ${fields} } } ${beside} }
  }
}`;

const WHOLE = query(
  `id title body state stateReason lastEditedAt viewerDidAuthor
  labels(first: 100) { nodes { name } }
  blockedBy(first: 50) { nodes { ${LINKED} } }
  timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ... on RenamedTitleEvent { createdAt } } }`,
  `timelineItems(last: 100, itemTypes: [SUB_ISSUE_ADDED_EVENT]) {
    nodes { ... on SubIssueAddedEvent { createdAt subIssue { id } } }
  }`,
);

const EVENTS = query(`timelineItems(last: 20, itemTypes: [LABELED_EVENT, CLOSED_EVENT, REOPENED_EVENT]) {
  nodes {
    __typename
    ... on LabeledEvent { id createdAt actor ${WHO} label { name } }
    ... on ClosedEvent { id createdAt actor ${WHO} }
    ... on ReopenedEvent { id createdAt actor ${WHO} }
  }
}`);

export interface SubIssueNode extends Linked {
  id: string;
  title: string;
  body: string;
  state: "OPEN" | "CLOSED";
  stateReason: string | null;
  lastEditedAt: string | null;
  viewerDidAuthor: boolean;
  labels: { nodes: { name: string }[] };
  blockedBy: { nodes: Linked[] };
  timelineItems: { nodes: { createdAt: string }[] };
}

interface Parent<Node> {
  subIssues: { nodes: Node[] };
  timelineItems: { nodes: { createdAt: string; subIssue: { id: string } | null }[] };
}

interface EventNode {
  __typename: "LabeledEvent" | "ClosedEvent" | "ReopenedEvent";
  id: string;
  createdAt: string;
  actor: Actor | null;
  label?: { name: string };
}

export function isIn({ id }: Remote): (node: Linked) => boolean {
  return ({ repository }) => repository.databaseId === id;
}

export async function readSubIssues(remote: Remote, number: number): Promise<Parent<SubIssueNode> | null> {
  return (await ask<{ issue: Parent<SubIssueNode> | null }>(remote, WHOLE, { number })).issue;
}

/** The label approves the sub-issues that were there when it was set, as they read then. */
export async function readParts(
  remote: Remote,
  { number, label, at }: { number: number; label: string; at: number },
): Promise<Pick<Labelling, "parts" | "leftOut" | "edited">> {
  const parent = await readSubIssues(remote, number);
  const later = parent?.timelineItems.nodes.filter(({ createdAt }) => Date.parse(createdAt) > at) ?? [];
  const peoples = parent?.subIssues.nodes.filter(({ state, viewerDidAuthor }) => state === "OPEN" && !viewerDidAuthor);
  const { fit = [], unfit = [] } = Object.groupBy(peoples?.filter(isIn(remote)) ?? [], ({ id, labels }) =>
    later.some(({ subIssue }) => subIssue?.id === id) || labels.nodes.some(({ name }) => questLabel(name, label))
      ? "unfit"
      : "fit",
  );
  const isEdited = ({ lastEditedAt, timelineItems }: SubIssueNode): boolean =>
    [lastEditedAt, timelineItems.nodes[0]?.createdAt].some((time) => time && Date.parse(time) >= at);
  const numbers = (nodes: Linked[]): number[] => nodes.map((node) => node.number);
  return {
    parts: fit.map(({ number: own, id, title, body, blockedBy }) => ({
      number: own,
      id,
      title,
      body,
      blockedBy: numbers(blockedBy.nodes.filter(isIn(remote))),
    })),
    leftOut: numbers(unfit),
    edited: numbers(fit.filter(isEdited)),
  };
}

export async function readTaskEvents(
  remote: Remote,
  { number, quest }: QuestLedger,
  label: string,
  maySteer: MaySteer,
): Promise<TaskEvent[]> {
  type Node = Linked & { timelineItems: { nodes: EventNode[] } };
  const { issue } = await ask<{ issue: Parent<Node> | null }>(remote, EVENTS, { number });
  const events: TaskEvent[] = [];
  for (const node of issue?.subIssues.nodes.filter(isIn(remote)) ?? []) {
    const task = quest.tasks.find((candidate) => candidate.issue?.number === node.number);
    const all = node.timelineItems.nodes;
    for (const item of task ? all.slice(all.findIndex(({ id }) => id === task.heard?.event) + 1) : []) {
      const at = Date.parse(item.createdAt);
      const agent = item.label && questLabel(item.label.name, label)?.agent;
      const isNews = at >= (task?.heard?.at ?? quest.label.at) && (agent ?? !item.label);
      if (!task || !isNews || !item.actor || !(await maySteer(item.actor))) continue;
      const event = { task: task.id, event: item.id, at, by: item.actor.login };
      const kind = item.__typename === "ClosedEvent" ? "closed" : "reopened";
      events.push(agent ? { ...event, kind: "labelled", agent } : { ...event, kind });
    }
  }
  return events.sort((a, b) => a.at - b.at);
}
