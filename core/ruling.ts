// The shape of the hub's answer to a tool call.
import type { Context } from "./facts.ts";
import type { Assigned, QuestLedger } from "./ledger.ts";
import type { Permissions } from "./roles.ts";
import type { Agent } from "./team.ts";

export type Grant = Exclude<keyof Permissions, "max_subtask_depth">;

/** Who is calling. All of it comes from the ledger and the default branch, and none from the call. */
export interface Author {
  ledger: QuestLedger;
  work: Assigned;
  agent: Agent;
  context: Context;
}

export type Result = Record<string, unknown> & { waits?: { message: string; until: number }; ends?: true };

/** Why the call is refused, or what accepting it does to the ledger. */
export type Ruling = { problems: string[] } | { apply(): Result };

export const refuse = (...problems: string[]): Ruling => ({ problems });
export const accept = (apply: () => Result = () => ({ accepted: true })): Ruling => ({ apply });
export const lacks = ({ name }: Agent, grant: Grant): string => `${name} lacks the permission ${grant}.`;
