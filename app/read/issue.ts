// Who labelled an issue, and what its text was at that moment.
import { names } from "../../core/companions.ts";
import type { Config } from "../../core/config.ts";
import type { IssueFacts, Labelling, Text } from "../../core/facts.ts";
import type { Quest } from "../../core/ledger.ts";
import { questBranch, questLabel } from "../../core/names.ts";
import { fold } from "../../core/text.ts";
import type { Remote } from "../github/remote.ts";
import { scrubbed } from "../secrets.ts";
import { companionIn } from "../wording/markers.ts";
import type { MaySteer } from "./access.ts";
import type { EventNode, IssueNode } from "./queries.ts";
import { isIn, readParts } from "./sub-issues.ts";

/** From a `labeled` webhook, which is the only record of the text that an edit has since replaced. */
export interface LabelHint extends Text {
  by: string;
  updatedAt: number;
}

export interface Question {
  remote: Remote;
  config: Config;
  known: Quest["label"] | undefined;
  hint: LabelHint | undefined;
  maySteer: MaySteer;
}

type LabeledEvent = Extract<EventNode, { __typename: "LabeledEvent" }>;

export async function readIssue(node: IssueNode, question: Question): Promise<IssueFacts> {
  const { remote, config } = question;
  const events = node.timelineItems.nodes;
  const renames = events.flatMap((event) => (event.__typename === "RenamedTitleEvent" ? [event.createdAt] : []));
  const edits = [node.lastEditedAt ?? [], renames].flat().map((at) => Date.parse(at));
  const editedAt = edits.length > 0 ? Math.max(...edits) : null;
  const rivals = (node.closers?.nodes ?? [])
    .filter(isIn(remote))
    .filter(
      (pull) => pull.state === "OPEN" && (pull.isCrossRepository || pull.headRefName !== questBranch(node.number)),
    );
  return {
    kind: "issue",
    text: { title: node.title, body: node.body },
    open: node.issueState === "OPEN",
    labels: node.labels.nodes.map(({ name }) => name),
    editedAt,
    lastClose: events.findLast((event) => event.__typename === "ClosedEvent")?.id ?? null,
    labelling: await readLabelling(node, editedAt, question),
    isUrgent: await isSteeredBy(node, config.priority_label, question),
    rivals: rivals.map(({ number }) => number),
    taskOf: null,
  };
}

/** Whether the issue has this label, from someone with write access. Triagers can set labels too. */
export async function isSteeredBy(node: IssueNode, label: string, { remote, maySteer }: Question): Promise<boolean> {
  const event = standingLabels(node).findLast((each) => fold(each.label.name) === fold(label));
  if (!event) return false;
  // Looked up once for each event, since these labels are read on every pass.
  const { known } = remote.installation;
  const answer = known.get(`label:${event.id}`) ?? (await maySteer(event.actor));
  known.set(`label:${event.id}`, answer);
  return answer;
}

/** The events that added labels that the issue still has. */
function standingLabels({ labels, timelineItems }: IssueNode): LabeledEvent[] {
  const present = new Set(labels.nodes.map(({ name }) => fold(name)));
  return timelineItems.nodes.filter(
    (event): event is LabeledEvent => event.__typename === "LabeledEvent" && present.has(fold(event.label.name)),
  );
}

async function readLabelling(node: IssueNode, editedAt: number | null, question: Question): Promise<Labelling | null> {
  const { remote, config, known, hint, maySteer } = question;
  const events = node.timelineItems.nodes;
  const boundary = events.findLastIndex(
    (event) => event.__typename === "ClosedEvent" || ("id" in event && event.id === known?.event),
  );
  const since = Math.max(remote.installation.installedAt, known?.at ?? 0);
  const fresh = standingLabels(node).flatMap((event) => {
    const asked = questLabel(event.label.name, config.label);
    const at = Date.parse(event.createdAt);
    return asked && events.indexOf(event) > boundary && at >= since ? [{ ...event, ...asked, at }] : [];
  });
  // Of two that were set together, the one that names an agent says more.
  const event = fresh.findLast(({ agent, at }) => agent && at === fresh.at(-1)?.at) ?? fresh.at(-1);
  if (!event) return null;

  const { agent, at, actor } = event;
  const handover = node.viewerDidAuthor && !node.lastEditedAt ? companionIn(node.body) : undefined;
  const isConsented = handover && config.repositories.some((entry) => names(entry, handover.partOf.repository));
  // The hub's own label speaks for the person who started the other quest, who needs write access here as well.
  const isOnBehalf = isConsented && actor?.__typename === "Bot" && actor.login === node.author?.login;
  const person = isOnBehalf ? { __typename: "User", login: handover.by } : actor;
  const by = person?.login ?? "ghost";
  const fits = hint?.by === by && hint.updatedAt >= at - 1000;
  const text = approvedText({ title: node.title, body: node.body }, editedAt, at, fits ? hint : undefined);
  const isAllowed = await maySteer(person);
  const hasParts = isAllowed && !agent && node.subIssues.totalCount > 0 && node.issueState === "OPEN";
  const parts = hasParts
    ? await readParts(remote, { number: node.number, label: config.label, at })
    : { parts: [], leftOut: [], edited: [] };
  const label = { name: event.label.name, agent, event: event.id, at };
  return await scrubbed({
    label,
    by,
    maySteer: isAllowed,
    text,
    ...parts,
    partOf: isConsented ? handover.partOf : null,
  });
}

function approvedText(current: Text, editedAt: number | null, labelledAt: number, hint: Text | undefined): Text | null {
  // GitHub's times are whole seconds, so an edit in the label's own second may have come after it.
  if (editedAt === null || editedAt < labelledAt) return current;
  if (!hint) return null;
  // GitHub builds a payload a moment after the event. One that shows a later edit is no record of what was approved.
  const showsLaterEdit = editedAt > labelledAt && hint.title === current.title && hint.body === current.body;
  return showsLaterEdit ? null : { title: hint.title, body: hint.body };
}
