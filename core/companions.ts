// A quest that spans repositories hands each other one a task. A companion quest does it there, under that repository's
// own rules and gate.
import type { CompanionFacts, Context } from "./facts.ts";
import { land } from "./integration.ts";
import { type Ledger, type QuestLedger, taskOf } from "./ledger.ts";
import type { Directory } from "./messages.ts";
import { isUnfinished } from "./task.ts";
import { fold } from "./text.ts";
import { halt, lift } from "./transitions.ts";

const VISIBILITIES = ["PRIVATE", "INTERNAL", "PUBLIC"] as const;
export type Visibility = (typeof VISIBILITIES)[number];

/** Whatever agents read can end up in what they write, so content flows only to where no more people see it. */
export function mayFlow(from: Visibility, to: Visibility): boolean {
  return VISIBILITIES.indexOf(from) >= VISIBILITIES.indexOf(to);
}

/** Whether a config's `name` or `owner/name` means this repository. */
export function names(entry: string, repository: string): boolean {
  return fold(repository) === entry || fold(repository).endsWith(`/${entry}`);
}

/** How a companion quest stands, for the quest that it is part of. */
export function progressOf(ledger: Ledger | null): Omit<CompanionFacts, "task"> {
  const { quest, pull, ended } = ledger ?? {};
  const isDelivered = pull && quest?.described === quest?.head.commit;
  const isFinished = isDelivered || ended === "merged" || ended === "unchanged" || ended === "reported";
  const state = ended ? "ended" : "working";
  return { state: isFinished ? "finished" : state, pull: pull?.number ?? null, head: pull?.head ?? null };
}

export function followCompanions(ledger: QuestLedger, companions: CompanionFacts[], context: Context): void {
  for (const { task: id, state, pull, head } of companions) {
    const task = taskOf(ledger, id);
    if (!task?.companion || !isUnfinished(task)) continue;
    Object.assign(task.companion, { pull, head });
    if (task.stop && state !== "ended") lift(ledger, "tasks");
    task.stop = state === "ended" ? { reason: "companion", refusal: null } : null;
    if (state === "finished") land(ledger, task);
  }
  // An issue that names a repository cannot be done without it.
  const open = context.neighbours.filter((each) => "commit" in each);
  const missing = ledger.quest.settings.repositories.find(
    (entry) => !open.some((each) => names(entry, each.repository)),
  );
  if (!missing) lift(ledger, "repository");
  else if (!ledger.stop && context.rules.blockers.length === 0) {
    halt(ledger, { reason: "repository", repository: missing }, context);
  }
}

/** The other repositories as this quest has them so far. */
export function directoriesOf({ quest }: QuestLedger, { neighbours }: Context): Directory[] {
  return neighbours.flatMap((neighbour) => {
    if (!("commit" in neighbour)) return [];
    const { repository, takesTasks } = neighbour;
    const companion = quest.tasks.find((task) => task.repository === repository && task.companion)?.companion;
    const shared = quest.partOf?.repository === repository ? quest.partOf.commit : companion?.head;
    return [{ repository, commit: shared ?? neighbour.commit, takesTasks }];
  });
}
