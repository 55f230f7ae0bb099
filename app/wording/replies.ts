import type { Saying } from "../../core/facts.ts";
import { LEDGER_BRANCH, ledgerPath } from "../../core/names.ts";
import { code, paragraphs, quoted } from "./text.ts";

const HELP = `These are the commands, for people with write access:

| Command | What it does |
|-|-|
| \`/quest status\` | Says where the quest stands |
| \`/quest cancel\` | Stops its jobs and keeps its work |
| \`/quest retry\` | Carries on after a stop or a cancel |
| \`/quest publish\` | Opens the pull request of a stopped quest, with a red gate |
| \`/quest approve\` | Lets a change to protected files reach the branch |
| \`/quest review\` | Asks for the security review of a fork's, a bot's or a draft pull request |`;

export function replyText(say: Exclude<Saying, "status">, labelName: string): string {
  const label = `the ${code(labelName)} label`;
  return {
    label_needs_write: `No quest was started: only a person with write access can start one. A maintainer can remove ${label} and add it again.`,
    label_edited: `No quest was started: the issue was edited after it was labelled, and a label approves only the text that it was put on. Read the issue as it is now, then remove ${label} and add it again.`,
    needs_write: "Only people with write access to this repository can steer a quest.",
    help: HELP,
    no_quest: `There is no quest here. To start one, add ${label} to an issue.`,
    merged: `This quest is merged. For more work, add ${label} to a new issue.`,
    ended: "This quest has ended already. `/quest retry` takes it up again.",
    not_stopped: "Nothing is stopped here, so there is nothing to do. `/quest status` says where things stand.",
    needs_label: `A quest needs an open issue with ${label}, put there by someone with write access.`,
    nothing_to_publish: "There is no unpublished work. `/quest retry` lets the agents try again.",
    nothing_to_approve: "Nothing is waiting for approval.",
    not_reviewable:
      "There is nothing to review on request here. `/quest review` is for an open pull request whose gate asks for it.",
  }[say];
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
