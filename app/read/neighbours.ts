// The other repositories that a quest may span, and how its companions there stand.
import { mayFlow, names, progressOf, type Visibility } from "../../core/companions.ts";
import type { CompanionFacts, Neighbour } from "../../core/facts.ts";
import type { Ledger } from "../../core/ledger.ts";
import type { Config } from "../../core/config.ts";
import { isUnfinished } from "../../core/task.ts";
import { fold } from "../../core/text.ts";
import { fullNameOf } from "../github/remote.ts";
import type { Repository } from "../repository.ts";
import { isTip } from "./rules.ts";
import { completeTips, type Tips } from "./tips.ts";

export function listedIn({ repositories }: Config, owner: string): string[] {
  return repositories.map((entry) => fold(entry.includes("/") ? entry : `${owner}/${entry}`));
}

/** Checked on every pass, and never taken from the ledger, which any writer can edit. */
export async function readNeighbours(
  home: Repository,
  { config, visibility, tips }: { config: Config; visibility: Visibility; tips: Tips },
  ledger: Ledger | null,
): Promise<Neighbour[]> {
  const { remote } = home;
  const chosen = ledger?.quest?.settings.repositories ?? [];
  const listed = listedIn(config, remote.at.owner).filter(
    (name) => name !== fold(fullNameOf(remote)) && (chosen.length === 0 || chosen.some((entry) => names(entry, name))),
  );
  await completeTips(remote, tips, listed);
  return await Promise.all(
    listed.map(async (name): Promise<Neighbour> => {
      const tip = tips.get(name);
      const other = isTip(tip) ? home.sibling(tip.name) : undefined;
      if (!isTip(tip) || !other || !mayFlow(tip.visibility, visibility))
        return { repository: name, closed: "unreachable" };
      const theirs = await other.rulesAt(tip.commit, tips);
      if (!theirs.config.repositories.some((entry) => names(entry, fullNameOf(remote)))) {
        return { repository: name, closed: "no_consent" };
      }
      const takesTasks = mayFlow(visibility, tip.visibility) && theirs.hasWorkflow && !ledger?.quest?.partOf;
      return { repository: tip.name, commit: tip.commit, isPublic: tip.visibility === "PUBLIC", takesTasks };
    }),
  );
}

export async function readCompanions(
  home: Repository,
  ledger: Ledger | null,
  neighbours: Neighbour[],
): Promise<CompanionFacts[]> {
  const handedOver = ledger?.ended ? [] : (ledger?.quest?.tasks ?? []).filter(isUnfinished);
  const found = handedOver.map(async ({ id, repository, companion }): Promise<CompanionFacts[]> => {
    if (!repository || !companion) return [];
    const other =
      neighbours.some((each) => each.repository === repository && "commit" in each) && home.sibling(repository);
    if (!other) return [{ task: id, state: "ended", pull: null, head: null }];
    return [{ task: id, ...progressOf(await other.ledgers.latest(companion.issue)) }];
  });
  return (await Promise.all(found)).flat();
}
