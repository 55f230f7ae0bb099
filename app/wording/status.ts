// The status comment, and the comment that calls a person.
import { explainLimits, mergeWait } from "./waits.ts";
import type { Ending, QuestLedger } from "../../core/ledger.ts";
import { baseOfLabel, isWorkflow } from "../../core/names.ts";
import { candidateOf } from "../../core/next-work.ts";
import { isUnfinished } from "../../core/task.ts";
import { liveJobs, underWay } from "../../core/transitions.ts";
import type { Scene } from "../scene.ts";
import { leftOutText } from "./discussion.ts";
import { taskOverview } from "./graph.ts";
import { issueList, problemList, short, workLink } from "./parts.ts";
import { type Explanation, explainRules, explainStop, whyClosed } from "./stops.ts";
import { questionList, requestList } from "./talk.ts";
import { explainTaskStops } from "./task-stops.ts";
import { BODY_CHARS, code, fit, inline, paragraphs, quoted } from "./text.ts";

export function statusText(scene: Scene): string {
  const { ledger, url } = scene;
  const { quest } = ledger;
  const { headline, details } = situation(scene);
  const runs = liveJobs(ledger).flatMap(({ run }) => run ?? []);
  const links = [
    quest.anchor && ledger.ended !== "merged" && `[Live progress](${url}/commit/${quest.anchor}/checks)`,
    ...runs
      .slice(0, 10)
      .map((run, index) => `[Job log${runs.length > 1 ? ` ${index + 1}` : ""}](${url}/actions/runs/${run})`),
    !ledger.ended && `\`/quest ${quest.pausedBy ? "resume" : "pause"}\` · \`/quest cancel\``,
  ];
  // What the agents never saw may be why they found nothing to do.
  const isFruitless = ledger.ended === "unchanged" || ledger.ended === "reported";
  const above = fit(
    paragraphs(
      `### Questline: ${headline}`,
      details,
      ...(ledger.ended ? [isFruitless && leftOutText(ledger, url)] : notes(scene)),
    ),
    BODY_CHARS / 3,
  );
  return fit(paragraphs(above, taskOverview(scene), links.filter(Boolean).join(" · ")), BODY_CHARS);
}

export function noticeText(scene: Scene): string {
  const { headline, details } = situation(scene);
  const plan = scene.ledger.stop?.reason === "plan" && paragraphs(...notes(scene), taskOverview(scene));
  return fit(paragraphs(`@${scene.ledger.request.by} **${headline}.**`, details, plan), BODY_CHARS);
}

export function reminderText(scene: Scene): string {
  const { headline, details } = situation(scene);
  const text = paragraphs(
    `@${scene.ledger.request.by} This quest still needs you, and this is the only reminder. **${headline}.**`,
    details,
  );
  return fit(text, BODY_CHARS);
}

export function situation(scene: Scene): Explanation {
  const { headline, details } = progress(scene);
  const { ledger } = scene;
  const asked = ledger.ended ? "" : paragraphs(questionList(ledger), requestList(ledger));
  const isOnlyThat = asked && !ledger.stop && !ledger.quest.pausedBy && liveJobs(ledger).length === 0;
  return { headline: isOnlyThat ? "Waiting for your answer" : headline, details: paragraphs(details, asked) };
}

export function progress(scene: Scene): Explanation {
  const { ledger, rules, url, isQueued, rateLimits, life } = scene;
  const { quest, stop } = ledger;
  if (ledger.ended) return ending(ledger, ledger.ended, url);
  const pull = ledger.pull?.open ? `The pull request is #${ledger.pull.number}.` : "";
  if (quest.pausedBy) {
    const details = `${quest.pausedBy} paused the quest. Its jobs are stopped and its work is kept. **Next:** \`/quest resume\`.`;
    return { headline: "Paused", details: paragraphs(pull, details, workLink(ledger, url)) };
  }
  if (stop) {
    const { headline, details } = explainStop(ledger, stop, scene);
    return { headline, details: paragraphs(pull, details) };
  }
  if (rules.blockers.length > 0 || !rules.hasWorkflow) {
    const { headline, details } = explainRules(rules);
    return { headline, details: paragraphs(`@${ledger.request.by}`, details) };
  }
  const stopped = quest.tasks.some((task) => task.stop) && explainTaskStops(ledger, url);
  const details = paragraphs(
    pull,
    stopped && stopped.details,
    stopped && "The other tasks go on. `/quest retry` gives a stopped one new rounds.",
  );
  const isDoing = (kind: string): boolean => underWay(ledger).some((work) => work.kind === kind);
  const candidate = candidateOf(ledger);
  if (isQueued)
    return {
      headline: "Waiting for a free job",
      details: paragraphs(
        "Other quests hold the repository's `max_jobs`, the agent's own `max_parallel`, or GitHub's writes for this hour.",
        details,
      ),
    };
  const isAtRest = liveJobs(ledger).length === 0;
  const isDone = candidate !== null && quest.described === candidate.head;
  const isOwed = !isDone || ledger.errands.length > 0;
  if (rateLimits.length > 0 && isAtRest && isOwed) {
    const wait = explainLimits(rateLimits);
    return { headline: wait.headline, details: paragraphs(details, wait.details) };
  }
  if (quest.plan !== "accepted") return { headline: "Planning", details };
  if (isDoing("plan")) return { headline: "Replanning", details };
  if (isDoing("verify")) return { headline: "Verifying the combined result", details };
  if (!candidate) return { headline: "Working", details };
  if (liveJobs(ledger).some(({ lane }) => lane === "security")) return { headline: "In security review", details };
  if (!pull) return { headline: "Opening the pull request", details };
  const merging =
    rules.config.merge === "auto" &&
    life &&
    quest.mergeTried !== candidate.head &&
    mergeWait(life, Boolean(quest.inherited?.length));
  const green = `${pull} The gate is green on ${short(candidate.head)}.`;
  return { headline: "Ready for your review", details: paragraphs(green, merging) };
}

/** What people should know, though nothing waits for them. */
function notes({ ledger, rules, neighbours, labels, url, editedSinceLabel, discussedSinceLabel }: Scene): string[] {
  const { tasks, leftOut, base, opened, assumptions } = ledger.quest;
  const afresh = "remove the quest's label and add it again";
  const broken = rules.blockers.length > 0 ? [] : rules.problems.filter(({ severity }) => severity === "error");
  const meansWorkflows = tasks.some(
    (task) => isUnfinished(task) && task.paths.some((path) => isWorkflow(path.replace(/^\.?\//, ""))),
  );
  const asked = labels.map(baseOfLabel).find(Boolean);
  return [
    assumptions.length > 0 &&
      `The lead assumed this; \`/quest revise\` corrects it:\n${assumptions.map((text) => `- ${inline(text)}`).join("\n")}`,
    editedSinceLabel &&
      `The issue was edited after it was labelled. Agents still work from the text that was approved; to start again from the new text, ${afresh}.`,
    leftOutText(ledger, url),
    discussedSinceLabel &&
      "Comments written after the label do not reach the agents, except for `/quest` commands and answers.",
    asked &&
      asked !== base &&
      opened &&
      !ledger.stop &&
      `The quest began on ${code(base)} before it was labelled for ${code(asked)}. To start again from there, ${afresh}.`,
    leftOut.length > 0 &&
      `Not part of the plan, because they were added after the label or are quests of their own: ${issueList(leftOut)}.`,
    !rules.mayWriteWorkflows &&
      (meansWorkflows || (tasks.length === 0 && ledger.request.body.includes(".github/workflows"))) &&
      "This work looks set to change `.github/workflows`, which the App may not do. Such files will be kept aside for you to apply.",
    broken.length > 0 && `The team goes on without what these errors leave out:\n${problemList(broken, 5)}`,
    ...neighbours.map(
      (neighbour) =>
        "closed" in neighbour &&
        !ledger.stop &&
        `The quest goes on without ${code(neighbour.repository)}: ${whyClosed(neighbour)}`,
    ),
  ].filter((note): note is string => Boolean(note));
}

function ending(ledger: QuestLedger, how: Ending, url: string): Explanation {
  const label = code(ledger.quest.label.name);
  const afresh = `remove the ${label} label and add it again`;
  if (how === "merged")
    return { headline: "Merged", details: `#${ledger.pull?.number} is merged, and the quest is over.` };
  if (how === "fixed")
    return {
      headline: "Fixed",
      details: `Security approved ${short(ledger.quest.delivered)}, which is on the branch.`,
    };
  if (how === "reported") {
    const details =
      "The tasks below have their results, and nothing in this repository needed to change. Close the issue when you are content.";
    return { headline: "Done, with no pull request here", details };
  }
  if (how === "unchanged") {
    const summaries = ledger.quest.tasks.flatMap(({ summary }) => (summary ? [quoted(summary)] : []));
    const next = `**Next:** if something should change, say more in the issue, then ${afresh}. \`/quest retry\` tries the same text again.`;
    const { outcome, reason } = ledger.quest.conclusion ?? {};
    const finding = outcome && (outcome === "already_done" ? "This is already done" : "The lead cannot reproduce this");
    const headline = `${finding ?? "Nothing was changed"}, so there is no pull request`;
    return { headline, details: paragraphs(reason && quoted(reason), ...summaries, next) };
  }
  const [why, next] = {
    cancelled: [
      "A maintainer cancelled the quest.",
      `\`/quest retry\` carries on from here; to start afresh, ${afresh}.`,
    ],
    rejected: [
      "A maintainer rejected the plan.",
      `\`/quest retry\` asks for a new one; to start from edited text, ${afresh}.`,
    ],
    closed: ["The issue was closed.", "To carry on from here, reopen it and comment `/quest retry`."],
    unlabelled: ["The label was removed.", `To start afresh, add the ${label} label again.`],
  }[how];
  const pull = ledger.pull?.open && `#${ledger.pull.number} is still open, and new commits on it are not reviewed.`;
  return {
    headline: "Cancelled",
    details: paragraphs(`${why} Its jobs are stopped. ${next}`, pull, workLink(ledger, url)),
  };
}
