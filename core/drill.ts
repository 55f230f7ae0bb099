// The scripted quest of `questline doctor --live`. Its agents need no model, and their approval opens no gate.
import type { Ledger } from "./ledger.ts";
import type { Target } from "./target.ts";
import { type Agent, builtInAgent } from "./team.ts";

/** What follows the colon of the label that starts one. */
export const DRILL = "questline-doctor";
/** All that it writes. */
const DRILL_FILE = `${DRILL}.txt`;

const SCRIPT = `cat >/dev/null
if [ "$QUESTLINE_ASSIGNMENT" = implement ]; then
  rm -f ${DRILL_FILE}
  echo 'Written by questline doctor --live.' >${DRILL_FILE}
  exec questline-tool task_complete '{"summary": "Wrote ${DRILL_FILE}."}'
fi
exec questline-tool verdict_submit '{"verdict": "approve", "summary": "This verdict is scripted. Nothing was read."}'`;
const TARGET: Target = { cli: "command", argv: ["sh", "-ec", SCRIPT], model: "scripted" };

/** No other agent's name can have a dot. */
export const SCRIPTED_TEAM: Agent[] = (["dev", "reviewer", "security"] as const).map((role) => ({
  ...builtInAgent(role, [TARGET]),
  name: `scripted.${role}`,
}));

export function isDrill(ledger: Ledger | null): boolean {
  return ledger?.quest?.label.agent?.toLowerCase() === DRILL;
}

export function isScripted(agent: string): boolean {
  return SCRIPTED_TEAM.some(({ name }) => name === agent);
}
