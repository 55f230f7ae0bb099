// A quest's tasks in the status comment: a Mermaid graph and a list.
import { blockersIn, Claims } from "../../core/graph.ts";
import { waitsForInput } from "../../core/questions.ts";
import type { Task } from "../../core/task.ts";
import { cut, oneLine } from "../../core/text.ts";
import { underWay } from "../../core/transitions.ts";
import type { Scene } from "../scene.ts";
import { code, inline, paragraphs } from "./text.ts";

/** GitHub's Mermaid refuses a graph of 500 edges. */
const EDGES = 400;
const STYLES = {
  waiting: "fill:#eaeef2,stroke:#8c959f",
  running: "fill:#ddf4ff,stroke:#0969da",
  done: "fill:#dafbe1,stroke:#1a7f37",
  stopped: "fill:#ffebe9,stroke:#cf222e",
  dropped: "fill:#ffffff,stroke:#8c959f,stroke-dasharray:4",
};

interface Row {
  task: Task;
  look: keyof typeof STYLES;
  /** Markdown. */
  note: string;
}

export function taskOverview(scene: Scene): string {
  const rows = rowsOf(scene);
  const list = rows.map(({ task, look, note }, index) => {
    const place = task.companion
      ? ` ${task.repository}#${task.companion.issue}`
      : task.issue
        ? ` #${task.issue.number}`
        : "";
    const number = rows.length > 1 ? `${index + 1}. ` : "";
    return `- [${look === "done" ? "x" : " "}] ${number.replace(".", "\\.")}${inline(cut(task.title, 100))}${place}${note && ` (${note})`}`;
  });
  return paragraphs(rows.length > 1 && mermaid(rows), list.join("\n"));
}

export function rowsOf({ ledger, rules }: Scene): Row[] {
  const { tasks, plan, pausedBy } = ledger.quest;
  const blockers = blockersIn(tasks);
  const current = new Map(underWay(ledger).map((work) => [work.task, work]));
  const claims = new Claims();
  for (const task of tasks) if (current.has(task.id)) claims.add(task);
  const numberOf = (task: Task): number => tasks.indexOf(task) + 1;
  const isMoving = !ledger.ended && !ledger.stop && !pausedBy;

  const describe = (task: Task): [Row["look"], string] => {
    const work = current.get(task.id);
    const round = `round ${task.round} of ${rules.config.max_rounds}`;
    if (task.state === "done") return ["done", doneNote(task)];
    if (task.state === "dropped") return ["dropped", task.delivered ? "taken over by a person" : "dropped"];
    if (task.stop)
      return ["stopped", "forLead" in task.stop && task.stop.forLead ? "out of rounds; with the lead" : "stopped"];
    if (waitsForInput(ledger, { kind: "implement", task: task.id })) return ["stopped", "waiting for input"];
    if (task.state === "proposed") return ["waiting", `proposed by ${code(task.proposedBy?.agent ?? "")}`];
    if (work?.kind === "merge" || (task.state === "merge" && isMoving)) return ["running", "merging"];
    if (work?.kind === "review") return ["running", `in review, ${round}`];
    if (work)
      return ["running", `with ${code(work.agent ?? "")}, ${task.conflict ? "resolving a conflict, " : ""}${round}`];
    if (task.companion) return ["running", "with that repository's team"];
    const after = blockers(task).map(numberOf);
    const waits =
      after.length > 0 ? `after ${after.slice(0, 10).join(", ")}${after.length > 10 ? " and more" : ""}` : "";
    if (plan !== "accepted")
      return ["waiting", [`for ${code(task.repository ?? task.agent ?? task.role)}`, waits].filter(Boolean).join(", ")];
    const holder = isMoving && !waits ? claims.holderOf(task) : undefined;
    return ["waiting", holder ? `shares paths with ${numberOf(holder)}` : waits];
  };
  return tasks.map((task) => {
    const [look, note] = describe(task);
    return { task, look, note };
  });
}

function doneNote({ work, reportOnly, repository, companion, delivered }: Task): string {
  if (companion?.pull) return `${repository}#${companion.pull}`;
  if (reportOnly) return "reported";
  return work || delivered ? "" : "needed no change";
}

function mermaid(rows: Row[]): string {
  const position = new Map(rows.map(({ task }, index) => [task.id, index + 1]));
  const nodes = rows.map(
    ({ task, look }, index) => `  t${index + 1}["${index + 1} ${label(task.title)} (${look})"]:::${look}`,
  );
  const edges = directEdges(rows.map(({ task }) => task)).map(
    ([from, to]) => `  t${position.get(from)} --> t${position.get(to)}`,
  );
  const styles = Object.entries(STYLES).map(([look, style]) => `  classDef ${look} ${style},color:#1f2328`);
  const graph = ["```mermaid", "flowchart LR", ...nodes, ...edges.slice(0, EDGES), ...styles, "```"].join("\n");
  return paragraphs(graph, edges.length > EDGES && `The graph shows ${EDGES} of its ${edges.length} links.`);
}

/** Mermaid reads markup and directives even inside quotes, so only what cannot be either is kept. */
function label(title: string): string {
  const text = oneLine(title.replace(/[^\p{L}\p{M}\p{N},.'+=?!_-]+/gu, " "));
  return text.length > 40 ? `${text.slice(0, 39).toWellFormed()}…` : text;
}

/** Leaves out each link that a longer path implies. */
export function directEdges(tasks: Task[]): [from: string, to: string][] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const known = new Map<string, Set<string>>();
  const ancestors = (id: string): Set<string> => {
    let found = known.get(id);
    if (!found) {
      known.set(id, (found = new Set()));
      for (const other of byId.get(id)?.dependsOn ?? []) {
        if (!found.has(other)) for (const each of [other, ...ancestors(other)]) found.add(each);
      }
    }
    return found;
  };
  return tasks.flatMap(({ id, dependsOn }) =>
    dependsOn
      .filter((from) => byId.has(from) && !dependsOn.some((other) => ancestors(other).has(from)))
      .map((from): [string, string] => [from, id]),
  );
}
