// The steps of a quest that need no job: taking up a plan, landing work, asking for repairs and delivering.
import { isDrill } from "./drill.ts";
import type { Context } from "./facts.ts";
import { verdictOn } from "./gate.ts";
import { readyTasks } from "./graph.ts";
import { isHeadHeld, landWhatFits } from "./integration.ts";
import type { QuestLedger } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { candidateOf } from "./next-work.ts";
import { needsPerson } from "./questions.ts";
import { repairFindings } from "./repairs.ts";
import { assigneeOf, nobody, standingTeam } from "./staff.ts";
import { isUnfinished, newTask } from "./task.ts";
import { cut } from "./text.ts";
import { drop, end, halt, intend, intends, protectedPaths } from "./transitions.ts";

export function advance(ledger: QuestLedger, context: Context): void {
  const { quest } = ledger;
  if (quest.plan === "wanted" && quest.label.agent && quest.tasks.length === 0) giveToOneAgent(ledger, context);
  if (quest.plan === "offered") halt(ledger, { reason: "plan" }, context);
  if (quest.plan !== "accepted") return;

  for (const task of quest.tasks.filter(isUnfinished)) {
    // The base is merged anew into whatever the head has become.
    if (task.merges && task.merges.ours !== quest.head.commit) drop(ledger, task, context);
  }
  landWhatFits(ledger, context);
  if (context.rules.config.verify.length === 0) quest.verified = quest.head.tree;
  const ready = readyTasks(quest.tasks);
  for (const { id, repository, companion } of ready) {
    const isAsked = ledger.intents.some(({ act }) => act.kind === "delegate" && act.task === id);
    if (repository && !companion && !isAsked) intend(ledger, { kind: "delegate", task: id }, context);
  }
  // Skills go last, so that no task's work has to be merged over them.
  const skill = ready.find((task) => task.skill && !task.work);
  const isLast = quest.tasks.every((task) => !isUnfinished(task) || task.skill);
  if (skill && isLast && !isHeadHeld(ledger)) intend(ledger, { kind: "skill", task: skill.id }, context);
  conclude(ledger, context);
}

/** A label such as `quest:qa` skips planning. */
function giveToOneAgent(ledger: QuestLedger, context: Context): void {
  const { quest, request } = ledger;
  const word = quest.label.agent ?? "";
  const assignee = assigneeOf(standingTeam(ledger, context.rules), isDrill(ledger) ? {} : { agent: word });
  if (typeof assignee === "string") return halt(ledger, nobody("unknown", word), context);
  const { agent, role, editsFiles } = assignee;
  const text = { title: cut(request.title, LIMITS.titleChars), description: "Do all that the request asks." };
  quest.tasks.push(newTask({ id: "issue", ...text, agent, role, reportOnly: !editsFiles }));
  quest.plan = "accepted";
}

function conclude(ledger: QuestLedger, context: Context): void {
  const { quest } = ledger;
  const candidate = candidateOf(ledger);
  if (!candidate) return;
  if (quest.head.tree === quest.start.tree && !ledger.pull) {
    if (needsPerson(ledger, context)) return;
    const hasResult = quest.tasks.some((task) => task.state === "done" && (task.reportOnly || task.companion?.pull));
    return end(ledger, hasResult ? "reported" : "unchanged", context);
  }
  const verdict = verdictOn(ledger, candidate, context);
  if (verdict.state === "pending") return;
  if (verdict.state !== "rejected") deliver(ledger, context);
  else if (quest.securityRound < context.rules.config.max_rounds) repairFindings(ledger, verdict.review);
  else halt(ledger, { reason: "findings", dispute: null }, context);
}

function deliver(ledger: QuestLedger, context: Context): void {
  const { quest } = ledger;
  const { commit } = quest.head;
  if (quest.fixes && quest.delivered === commit) return end(ledger, "fixed", context);
  if (intends(ledger, "deliver") || (ledger.pull && quest.described === commit)) return;
  if (quest.allowed !== commit && protectedPaths(quest).length > 0) halt(ledger, { reason: "protected" }, context);
  else intend(ledger, { kind: "deliver", commit }, context);
}
