import type { Reply, Saying } from "../../core/facts.ts";
import { LEDGER_BRANCH, ledgerPath } from "../../core/names.ts";
import { type Role, ROLE_NAMES, ROLES } from "../../core/roles.ts";
import type { Rules } from "../../core/rules.ts";
import type { Agent } from "../../core/team.ts";
import { cut } from "../../core/text.ts";
import { codeList, issueList, problemList } from "./parts.ts";
import { code, inline, paragraphs, plain, quoted } from "./text.ts";

const HELP = `These are the commands, for people with write access:

| Command | What it does |
|-|-|
| \`/quest status\` | Says where the quest stands |
| \`/quest approve\`, \`/quest reject\` | Answers a plan, or whatever else waits for approval |
| \`/quest revise <feedback>\` | Has the lead change the plan |
| \`/quest pause\`, \`/quest resume\` | Stops its jobs for now, and goes on |
| \`/quest cancel\` | Stops its jobs and keeps its work |
| \`/quest retry\` | Carries on after a stop or a cancel |
| \`/quest publish\` | Opens the pull request of a stopped quest, with a red gate |
| \`/quest review\` | Asks for the security review of a fork's, a bot's or a draft pull request |
| \`/quest role <agent> <role>\` | Opens a pull request that changes an agent's role |`;

export function replyText(reply: Reply & { say: Exclude<Saying, "status"> }, rules: Rules): string {
  const { say, issues = [], problems = [] } = reply;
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
    label_bad_block: paragraphs(
      "No quest was started: the issue's `questline` block needs a fix.",
      problemList(problems),
      `Correct it, then ${again}.`,
    ),
    task_label_unknown: `The task was not reassigned: that label names no agent or role that can do it. The agents are ${agents}.`,
    needs_write: "Only people with write access to this repository can steer a quest.",
    role_usage: `Write \`/quest role <agent> <role>\`. The roles are ${codeList([...ROLE_NAMES])}.`,
    role_unknown_agent: `The team has no such agent. Its agents are ${agents}.`,
    role_elsewhere: "That agent is the organisation's. Change its file in the organisation's `.github` repository.",
    role_unchanged: "That agent has that role already.",
    publish_protected:
      "The work changes protected files. Read it, then comment `/quest approve`, and `/quest publish` again.",
    help: HELP,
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

export function ledgerTroubleText(number: number, act: "read" | "save", reason: string): string {
  const file = `\`${ledgerPath(number)}\` on the branch \`${LEDGER_BRANCH}\``;
  const advice = {
    read: "If the file is damaged, restore it from that branch's history.",
    save: "Check the App's `contents` permission, and let it bypass any rule that covers that branch.",
  }[act];
  return paragraphs(
    `Questline is paused here, because it cannot ${act} ${file}:`,
    quoted(reason),
    `**Next:** ${advice} It goes on by itself within ten minutes of that, or at once on \`/quest status\`.`,
  );
}
