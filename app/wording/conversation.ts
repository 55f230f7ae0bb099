// What a quest says in its pull request about reviews, CI and merging.
import type { Act } from "../../core/ledger.ts";
import { cut } from "../../core/text.ts";
import { codeList, short } from "./parts.ts";
import { paragraphs, quoted } from "./text.ts";

export function revisionReply(text: string, commit: string | null): string {
  return paragraphs(quoted(cut(text, 8_000)), commit ? `The revision is in ${commit}.` : "Nothing was changed.");
}

export function ciText(by: string, { news, commit, detail }: Extract<Act, { kind: "ci" }>): string {
  const text = {
    silent: paragraphs(
      `**No CI has started on ${short(commit)}**, so nothing but \`verify\` has tested it. The usual causes: a workflow's \`branches\` or \`paths\` leave it out, its run waits for a maintainer's approval in the Actions tab, or the CI service ignores bots' pushes.`,
      "**Next:** start it by hand, or close and reopen the pull request. It is not merged automatically without CI.",
    ),
    stuck: paragraphs(
      `**CI has not finished on ${short(commit)}.** These have neither passed nor failed: ${codeList(detail) || "checks past the first hundred"}.`,
      "**Next:** approve them or run them again. It is not merged automatically until they pass.",
    ),
    on_base: paragraphs(
      `**${codeList(detail)} failed on ${short(commit)}, and on the base branch too**, so the quest does not try to repair that.`,
      "**Next:** fix it on the base branch and update this one, or say what to do with `/quest revise`.",
    ),
    unchanged: paragraphs(
      `**CI fails on ${short(commit)}, and the agent changed nothing.** It says:`,
      quoted(detail.join("\n")),
      "**Next:** run the check again, or say what to do with `/quest revise`.",
    ),
  }[news];
  return `@${by} ${text}`;
}

export function mergeRefusedText(by: string, reason: string): string {
  return paragraphs(
    `@${by} **GitHub would not merge this:**`,
    quoted(reason),
    "**Next:** merge it yourself when it is ready.",
  );
}
