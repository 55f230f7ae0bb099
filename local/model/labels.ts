import { announce, record } from "./issues.ts";
import type { Issue, Label } from "./records.ts";
import { invalid, limitLength, Refusal, requireText } from "./refusal.ts";
import type { Act } from "./world.ts";

const MAX_NAME = 50;
const MAX_PER_ISSUE = 100;

export function createLabel(act: Act, input: { name: string; color?: string; description?: string }): Label {
  const { name, color = "ededed", description = "" } = input;
  requireText("Label", "name", name, MAX_NAME);
  limitLength("Label", "description", description, 100);
  if (act.repo.labels.has(name.toLowerCase())) {
    throw new Refusal(422, "Validation Failed", [{ resource: "Label", code: "already_exists", field: "name" }]);
  }
  const label = { id: act.world.nextId(), name, color, description };
  act.repo.labels.set(name.toLowerCase(), label);
  return label;
}

/** The labels with these names, in any case; missing ones are made. */
export function labelsNamed(act: Act, names: string[]): Label[] {
  for (const name of names) requireText("Label", "name", name, MAX_NAME);
  return [...new Set(names.map((name) => act.repo.labels.get(name.toLowerCase()) ?? createLabel(act, { name })))];
}

export function setLabels(act: Act, issue: Issue, labels: Label[]): void {
  const wanted = new Set(labels);
  if (wanted.size > MAX_PER_ISSUE) throw invalid("Issue", `Issues cannot have more than ${MAX_PER_ISSUE} labels`);
  for (const label of new Set([...issue.labels, ...wanted])) {
    const isWanted = wanted.has(label);
    if (isWanted === issue.labels.includes(label)) continue;
    issue.labels = isWanted ? [...issue.labels, label] : issue.labels.filter((other) => other !== label);
    const event = isWanted ? "labeled" : "unlabeled";
    record(act, issue, { event, label });
    announce(act, issue, event, { label });
  }
}

export function removeLabel(act: Act, issue: Issue, label: Label): void {
  const others = issue.labels.filter((other) => other !== label);
  setLabels(act, issue, others);
}

export function deleteLabel(act: Act, label: Label): void {
  act.repo.labels.delete(label.name.toLowerCase());
  for (const issue of act.repo.issues) removeLabel(act, issue, label);
}
