// What a quest does about its open pull request: reviews, CI, conflicts with the base, and merging.
import type { CiFailure, Context, PullFacts, PullLife, Remark } from "./facts.ts";
import { isGreen, standingOf } from "./gate.ts";
import type { QuestLedger } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { candidateOf } from "./next-work.ts";
import { needsPerson } from "./questions.ts";
import { addRepair } from "./repairs.ts";
import type { Task } from "./task.ts";
import { cut, tail } from "./text.ts";
import { halt, intend, lift } from "./transitions.ts";
import { visibleText } from "./visible-text.ts";

const MINUTE = 60_000;
/** CI may take this many times as long to finish as to start. */
const SLOW_CI = 9;
const PLEASANTRIES =
  /\b(thank you|thanks?|thx|ty|cheers|lgtm|looks? (good|great|fine)|good|great|nice|perfect|awesome|ok(ay)?|sounds good|makes sense|got it|agreed|done|resolved|approved|ship it|to me|a lot|so much|very|work|job|all|for (the|this|that)( fix| change| update)?)\b|:[\w+-]+:|[+]1|@[\w-]+|[^\p{L}\p{N}?]/giu;

export function asksForNothing(text: string): boolean {
  return text.length < 200 && text.replace(PLEASANTRIES, "") === "";
}

export function hearReviews(ledger: QuestLedger, { reviews, remarks }: PullLife): void {
  const { quest } = ledger;
  quest.heard = reviews;
  for (const remark of remarks) {
    const isAnswer = (key: string): boolean =>
      quest.questions.some(({ thread, answer }) => String(thread) === key && !answer);
    const threads = remark.threads.filter(
      ({ key, said }) => !isAnswer(key) && said.some(({ text, isNew }) => isNew && !asksForNothing(visibleText(text))),
    );
    const body = visibleText(remark.body);
    if (threads.length > 0 || !asksForNothing(body)) askForRevision(ledger, { ...remark, body, threads });
  }
}

/** What arrives before the revision has begun joins it. */
export function askForRevision(ledger: QuestLedger, { by, body, threads }: Remark): void {
  const { quest } = ledger;
  const waiting = (): Task | undefined =>
    quest.tasks.find(({ origin, state, from }) => origin === "revision" && state === "todo" && !from);
  if (!waiting()) {
    const description =
      "A maintainer reviewed the pull request. Make each change that they ask for, or say why not. Answer a question without changing anything. A `suggestion` block is the exact text for the lines above it. Give your answer to each thread in `replies`.";
    addRepair(ledger, {
      origin: "revision",
      title: "Revise after review",
      description,
      acceptance: ["Each comment has the change that it asks for, or a sound answer."],
    });
  }
  const task = waiting();
  if (!task) return;
  const room = Math.max(600, Math.floor(LIMITS.revisionChars / (threads.length + 1)));
  const parts = threads.map(({ key, place, code, said }) => {
    const talk = said.map((each) => `${each.by}: ${visibleText(each.text)}`).join("\n");
    return `Thread ${key}, on ${place}:\n${tail(code, Math.min(1_500, room / 3))}\n${tail(talk, (room * 2) / 3)}`;
  });
  const isSaid = !asksForNothing(body);
  task.description = cut(
    [task.description, ...(isSaid ? [`${by}: ${body}`] : []), ...parts].join("\n\n"),
    4 * LIMITS.revisionChars,
  );
  const asked = [...(isSaid ? [{ key: `by-${by}`, id: null }] : []), ...threads];
  for (const { key, id } of asked)
    if (!task.asked.some((each) => each.key === key)) task.asked.push({ key, id, by, reply: null });
  Object.assign(quest, { securityRound: 1, verifyRound: 1, ciRounds: 0 });
  lift(ledger, "tasks", "ci", "findings", "combined", "protected");
}

/** A revision is answered once its commit is on the branch, or at once if it has none. */
export function answerReviews(ledger: QuestLedger, context: Context): void {
  for (const task of ledger.quest.tasks) {
    if (task.asked.length === 0 || task.state !== "done" || (task.work && !task.delivered)) continue;
    intend(
      ledger,
      { kind: "reply", task: task.id, commit: task.work && ledger.quest.delivered, asked: task.asked },
      context,
    );
    task.asked = [];
  }
}

/** Returns when to look again: neither CI's results nor a new conflict mark the pull request as changed for the sweep. */
export function tendPull(ledger: QuestLedger, pull: PullFacts, life: PullLife, context: Context): number | undefined {
  const { quest } = ledger;
  const { now, rules } = context;
  const isAtRest = candidateOf(ledger)?.head === pull.head && quest.described === pull.head;
  if (!isAtRest || !pull.mergeBase) return undefined;
  if (life.ci === "passed") {
    quest.ciRounds = 0;
    lift(ledger, "ci");
  }
  if (ledger.stop) return undefined;
  if (life.conflictsWith)
    return mergeBase(ledger, { base: life.conflictsWith, ours: pull.head, mergeBase: pull.mergeBase });
  if (life.failures.length > 0) return repairCi(ledger, life.failures, context);

  const isAwaited = life.ci === "none" && life.isCiExpected;
  const overdueAt = quest.movedAt + rules.config.ci_wait_minutes * MINUTE;
  const isSilent = isAwaited && quest.ciSilent !== pull.head;
  if (isSilent && now >= overdueAt) {
    quest.ciSilent = pull.head;
    intend(ledger, { kind: "ci", news: "silent", commit: pull.head, detail: [] }, context);
  }
  const stuckAt = quest.movedAt + SLOW_CI * rules.config.ci_wait_minutes * MINUTE;
  if (life.ci === "running" && now >= stuckAt && quest.ciSilent !== pull.head) {
    quest.ciSilent = pull.head;
    intend(ledger, { kind: "ci", news: "stuck", commit: pull.head, detail: life.undecided.slice(0, 20) }, context);
  }
  const wantsMerge = rules.config.merge === "auto" && quest.mergeTried !== pull.head;
  // Absent CI is not passing CI, and CI that is about to start looks absent too. Without any, `verify` must have passed.
  const mayLackCi = !life.isCiExpected && !quest.inherited?.length;
  const isCiIn =
    life.ci === "passed" || (life.ci === "none" && mayLackCi && now >= Math.min(overdueAt, quest.movedAt + MINUTE));
  if (
    wantsMerge &&
    isCiIn &&
    life.isClear &&
    isGreen(standingOf(pull, ledger, context)) &&
    !needsPerson(ledger, context)
  ) {
    quest.mergeTried = pull.head;
    intend(ledger, { kind: "merge", commit: pull.head }, context);
  }
  const age = now - quest.movedAt;
  if (life.isUnsettled) return now + Math.min(Math.max(age / 10, 5_000), MINUTE);
  if (!(life.ci === "running" || isAwaited || wantsMerge) || age > 24 * 60 * MINUTE) return undefined;
  const next = now + Math.min(Math.max(age / 2, MINUTE), 30 * MINUTE);
  return Math.min(next, ...[overdueAt, stuckAt, quest.movedAt + MINUTE].filter((time) => time > now));
}

/** GitHub is still working out whether it can merge, or it is too soon to say that there is no CI. */
export function awaitsNoEvent({ quest }: QuestLedger, life: PullLife, { now }: Context): boolean {
  return life.isUnsettled || (life.ci === "none" && !life.isCiExpected && now < quest.movedAt + MINUTE);
}

function mergeBase(ledger: QuestLedger, merges: NonNullable<Task["merges"]>): undefined {
  const { quest } = ledger;
  const text = {
    title: `Merge ${quest.base}`,
    description: `The pull request conflicts with ${quest.base}. Resolve that, and change nothing else.`,
  };
  const acceptance = [`No conflict is left, and both the quest's change and those on ${quest.base} still work.`];
  addRepair(ledger, {
    origin: "base",
    ...text,
    acceptance,
    merges,
    from: merges.base,
    work: quest.head,
    isBehind: true,
  });
  quest.securityRound = 1;
}

function repairCi(ledger: QuestLedger, failures: CiFailure[], context: Context): undefined {
  const { quest } = ledger;
  const { own = [], inherited = [] } = Object.groupBy(failures, ({ isOnBase }) => (isOnBase ? "inherited" : "own"));
  const names = (list: CiFailure[]): string[] => list.slice(0, 20).map(({ name }) => cut(name, 200));
  quest.ciSeen = quest.delivered;
  if (inherited.length > 0)
    intend(ledger, { kind: "ci", news: "on_base", commit: quest.delivered, detail: names(inherited) }, context);
  if (own.length === 0) return;
  if (quest.ciRounds >= context.rules.config.max_rounds) {
    halt(ledger, { reason: "ci", checks: names(own) }, context);
    return;
  }
  Object.assign(quest, { ciRounds: quest.ciRounds + 1, securityRound: 1 });
  const shown = own.slice(0, LIMITS.ciFailures);
  const text = shown.map(({ name, evidence }) => `== ${cut(name, 200)} ==\n${evidence}`).join("\n\n");
  addRepair(ledger, {
    origin: "ci",
    title: "Fix failing CI",
    description:
      "CI fails on the pull request's head. Fix the cause. If the change is not the cause, change nothing and say why.",
    acceptance: ["The change addresses what the log shows, and no test or check is weakened."],
    feedback: { from: "ci", text, findings: [] },
  });
}
