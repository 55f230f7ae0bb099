// Advisory claims on paths. They are part of an assignment, and so end with it.
import { LIMITS } from "./limits.ts";
import { overlapTest } from "./paths.ts";
import { accept, type Author, refuse, type Ruling } from "./ruling.ts";
import type { Input } from "./tools.ts";
import { underWay } from "./transitions.ts";

export function acquire({ ledger, work, context }: Author, { paths }: Input<"lease_acquire">): Ruling {
  const others = [
    ...underWay(ledger)
      .filter(({ id }) => id !== work.id)
      .map(({ agent, task, leases = [] }) => ({ holder: `${agent}${task ? ` (task ${task})` : ""}`, leases })),
    ...context.others.flatMap(({ number, leases = [] }) =>
      leases.map((each) => ({ holder: `${each.agent} (quest #${number})`, leases: each.paths })),
    ),
  ];
  const overlaps = overlapTest(paths);
  const clashes = others.flatMap(({ holder, leases }) =>
    leases.filter((path) => overlaps([path])).map((path) => `${holder} holds ${path}.`),
  );
  if (clashes.length > 0)
    return refuse(...clashes.slice(0, 10), "Work elsewhere first, or agree with them by message.");
  const leases = [...new Set([...(work.leases ?? []), ...paths])];
  if (leases.length > LIMITS.leases) return refuse(`An agent holds at most ${LIMITS.leases} leases. Name a folder.`);
  return accept(() => ({ leases: (work.leases = leases) }));
}

export function release({ work }: Author, { paths }: Input<"lease_release">): Ruling {
  const held = work.leases ?? [];
  const foreign = paths?.find((path) => !held.includes(path));
  if (foreign) return refuse(`You hold no lease on ${foreign}. Yours are: ${held.join(", ") || "none"}.`);
  return accept(() => ({ leases: (work.leases = paths ? held.filter((path) => !paths.includes(path)) : []) }));
}
