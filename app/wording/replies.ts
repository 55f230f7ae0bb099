import { MEASURE_NAMES } from "../../core/config.ts";
import type { Reply, Saying } from "../../core/facts.ts";
import { isQuest, type Ledger } from "../../core/ledger.ts";
import { LIMITS } from "../../core/limits.ts";
import { COMMAND_NAMES, LEDGER_BRANCH, ledgerPath, questRefs } from "../../core/names.ts";
import { type Role, ROLE_NAMES, ROLES } from "../../core/roles.ts";
import type { Rules } from "../../core/rules.ts";
import { suggestion } from "../../core/settings-file.ts";
import type { Agent } from "../../core/team.ts";
import { cut } from "../../core/text.ts";
import { BUDGET_USAGE } from "./budget.ts";
import { codeList, issueList, problemList } from "./parts.ts";
import { questionList, requestList } from "./talk.ts";
import { code, inline, paragraphs, plain, quoted } from "./text.ts";

const HELP: [usage: string, effect: string][] = [
  ["status", "Says where the quest stands"],
  ["approve`, `reject", "Answers a plan, or whatever else waits for approval"],
  ["revise <feedback>", "Changes the plan, or the open pull request"],
  ["answer [id] <text>", "Answers an agent's question"],
  ["tell <agent> <text>", "Writes to an agent"],
  ["requests`, `accept <id>`, `decline <id>", "Lists and answers agents' requests for another agent"],
  ["pause`, `resume`, `cancel", "Stops its jobs and keeps its work; goes on; ends it"],
  ["retry", "Carries on after a stop or a cancel"],
  ["publish", "Opens the pull request of a stopped quest, with a red gate"],
  ["budget [measure amount]", "Shows or changes the budget"],
  ["review", "Asks for the security review of a fork's, a bot's or a draft pull request"],
  ["fix", "Hands the findings on someone's pull request to dev"],
  ["override <reason>", "For admins: turns the gate green for one commit"],
  ["restore", "Takes a ledger that cannot be read back to its last good version"],
  ["role <agent> <role>", "Opens a pull request that changes an agent's role"],
];

function helpText({ commands }: Rules): string {
  const rows = [
    ...HELP.map(([usage, effect]) => `| \`/quest ${usage}\` | ${effect} |`),
    ...commands.map(
      ({ name, description }) =>
        `| \`/quest ${name}\` | ${inline(description).replaceAll("|", "\\|") || "This team's own"} |`,
    ),
  ];
  return paragraphs(
    "These are the commands, for people with write access:",
    ["| Command | What it does |", "|-|-|", ...rows].join("\n"),
  );
}

function unknownText(typed: string, { commands }: Rules): string {
  const names = [...COMMAND_NAMES, ...commands.map(({ name }) => name)];
  return `There is no command ${code(typed)}.${suggestion(typed, names)} The commands are ${codeList(names, 60)}; \`/quest help\` explains them.`;
}

export function replyText(
  reply: Reply & { say: Exclude<Saying, "status" | "budget"> },
  ledger: Ledger | null,
  rules: Rules,
): string {
  const { say, issues = [], problems = [], typed = "" } = reply;
  const [questions, requests] = isQuest(ledger) ? [questionList(ledger), requestList(ledger)] : ["", ""];
  const label = `the ${code(rules.config.label)} label`;
  const agents = codeList(
    rules.agents.map(({ name }) => name),
    40,
  );
  const again = `remove ${label} and add it again`;
  return {
    label_needs_write: `No quest was started: only a person with write access can start one. A maintainer can ${again}.`,
    label_edited: `No quest was started: the issue was edited after it was labelled, and a label approves only the text that it was put on. Read the issue as it is now, then ${again}.`,
    label_part_edited: `No quest was started: ${issueList(issues)} changed after this issue was labelled, and a label approves only the text that it was put on. Read the sub-issues as they are now, then ${again}.`,
    label_too_many: `No quest was started: this repository has ${LIMITS.openQuests} open quests, which is the limit. Merge or cancel some, then comment \`/quest status\` here to start this one.`,
    label_too_deep: `No quest was started: the quotes, lists or brackets in this issue are nested too deeply to read. Flatten them or put them in a code block, then ${again}.`,
    nothing_to_restore: "The ledger can be read, so there is nothing to restore.",
    label_bad_block: paragraphs(
      "No quest was started: the issue's `questline` block needs a fix.",
      problemList(problems),
      `Correct it, then ${again}.`,
    ),
    task_label_unknown: `The task was not reassigned: that label names no agent or role, or one that edits no files while the task does. These edit files: ${codeList(
      rules.agents.filter(({ editsFiles }) => editsFiles).map(({ name }) => name),
      40,
    )}.`,
    needs_write: "Only people with write access to this repository can steer a quest.",
    role_usage: `Write \`/quest role <agent> <role>\`. The roles are ${codeList([...ROLE_NAMES])}.`,
    role_unknown_agent: `The team has no such agent. Its agents are ${agents}.`,
    role_elsewhere: "That agent is the organisation's. Change its file in the organisation's `.github` repository.",
    role_unchanged: "That agent has that role already.",
    publish_protected:
      "The work changes protected files. Read it, then comment `/quest approve`, and `/quest publish` again.",
    help: helpText(rules),
    unknown: unknownText(typed, rules),
    override_usage: "Write `/quest override <reason>` on an open pull request. The reason stays on the record.",
    override_admin: "Only an admin of this repository can override the gate, in a comment on the pull request.",
    override_moved:
      "The pull request's head has changed since you wrote that, so nothing was overridden. Look at the new commit, and comment again.",
    nothing_to_fix:
      "`/quest fix` is for someone's open pull request whose head has blocking findings. A quest fixes its own unasked.",
    fix_fork: "Questline never pushes to a fork or to the default branch, so this pull request's author has to fix it.",
    requests: requests || "No request is waiting.",
    request_usage: requests ? paragraphs("Name one by its id.", requests) : "No request is waiting.",
    request_full:
      "That agent can no longer be made: its name is taken, or the quest has all the agents that it may. Decline the request.",
    answer_usage: paragraphs(
      "That answers no open question. Give an open question's id, and then your answer.",
      questions,
    ),
    no_question: "No question is waiting. `/quest tell <agent> <text>` writes to an agent.",
    tell_usage: `Write \`/quest tell <agent> <text>\`. The agents are ${agents}.`,
    too_many: `That is past the limit of ${LIMITS.messages} messages in a quest, or ${LIMITS.errands} commands at a time. \`/quest revise\` still reaches the lead.`,
    budget_usage: `The measures are ${codeList(MEASURE_NAMES)}. ${BUDGET_USAGE}`,
    budget_policy: "That is more than `policy.budget` allows one quest. `questline config` shows where that is set.",
    budget_spent: "The budget is used up, and a retry does not renew it. `/quest budget` shows it, and can raise it.",
    no_quest: `There is no quest here. To start one, someone with write access adds ${label} to an open issue; if it is there already, they ${again}.`,
    is_task: `This issue is a task of ${issueList(issues)}, so commands go there. Close this one to drop the task, or label it ${code(`${rules.config.label}:<agent>`)} to reassign it.`,
    no_rules: paragraphs("Nothing can run until this is fixed on the default branch:", problemList(rules.blockers)),
    merged: `This quest is merged. For more work, add ${label} to a new issue.`,
    ended: "This quest has ended already. `/quest retry` takes it up again.",
    not_stopped: "Nothing is stopped here, so there is nothing to do. `/quest status` says where things stand.",
    not_paused: "The quest is not paused. If it has stopped, `/quest retry` takes it up again.",
    is_paused: "The quest is paused. `/quest resume` takes it up again.",
    plan_waits: "The plan waits for `/quest approve`, `/quest revise <feedback>` or `/quest reject`.",
    no_plan: "No plan is waiting for an answer. `/quest cancel` stops the quest.",
    revise_usage: "Say what should change: `/quest revise <feedback>`.",
    needs_label: `A quest needs ${label} on its issue, put there by someone with write access.`,
    needs_reopening: "The quest's issue is closed. Reopen it, then comment `/quest retry` again.",
    nothing_to_publish: "There is no unpublished work. `/quest retry` lets the agents try again.",
    nothing_to_approve: "Nothing is waiting for approval.",
    outdated: "Nothing was done: the plan or the work has changed since you saw it. Read it again, then decide.",
    not_reviewable:
      "There is nothing to review on request here. `/quest review` is for an open pull request whose gate asks for it.",
  }[say];
}

export function rolePull(agent: Agent, role: Role, by: string, on: number): { title: string; body: string } {
  const { description, permissions, editsFiles } = ROLES[role];
  const rows = Object.entries({ ...permissions, "edits files": editsFiles }).map(
    ([name, value]) => `| ${name} | ${value} |`,
  );
  return {
    title: cut(plain(`Give the agent ${agent.name} the role ${role}`), 250),
    body: paragraphs(
      `${by} asked for this in #${on}. ${code(agent.name)} goes from ${agent.role} to ${role} once this is merged.`,
      `${description} Unless the agent's file says otherwise, it may then:`,
      ["| Permission | |", "|-|-|", ...rows].join("\n"),
      !["dev", "specialist"].includes(role) &&
        `A team's own ${role} is chosen before the built-in one, unless its file has \`paths\`.`,
    ),
  };
}

export function roleOpenedText(pull: number): string {
  return `#${pull} makes that change. It takes effect when you merge it.`;
}

export function roleRefusedText(reason: string): string {
  return paragraphs(
    "GitHub would not take the pull request:",
    quoted(reason),
    "Set `role` in the agent's file yourself.",
  );
}

export function setbackText(by: string, error: string): string {
  return paragraphs(
    `@${by} Questline has failed to take its next step here for some minutes: ${inline(cut(error, 500))}`,
    "**Next:** it keeps trying, and no work is lost. If GitHub is well, check the hub's log.",
  );
}

export function ledgerTroubleText(number: number, act: "find" | "read" | "save", reason: string): string {
  const file = `\`${ledgerPath(number)}\` on the branch \`${LEDGER_BRANCH}\``;
  const advice = {
    find: "Comment `/quest restore` here to bring it back. Or, to start again, remove the quest's label and add it again.",
    read: "If no upgrade is due, comment `/quest restore` here. That goes back to the last version that can be read.",
    save: "Check the App's `contents` permission, and let it bypass any rule that covers that branch.",
  }[act];
  return paragraphs(
    `Questline is paused here, because it cannot ${act} ${file}:`,
    quoted(reason),
    `**Next:** ${advice} Once that is put right, it goes on by itself within ten minutes, or at once on \`/quest status\`.`,
  );
}

export function restoredText(number: number, commit: string | undefined): string {
  return commit
    ? `The ledger is back as it was at ${commit}, and the quest goes on from there. What it replaced stays in the history.`
    : `No recent version of \`${ledgerPath(number)}\` can be read. If a newer Questline wrote it, upgrade the hub. To start again, delete that file if it is there, then remove the quest's label and add it again. Earlier work stays under \`${questRefs(number)}\` until the quest is merged.`;
}
