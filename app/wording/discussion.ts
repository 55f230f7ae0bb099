// What of an issue's discussion the agents do not get.
import type { Omission } from "../../core/discussion.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import { LIMITS } from "../../core/limits.ts";
import { code } from "./text.ts";

const REASONS: Record<Omission["why"], string> = {
  late: "Written after the label",
  edited: "Edited at or after the label",
  hidden: "Hidden on GitHub",
  too_long: "The thread is too long, so this and all before it",
  too_many: `Past the limit of ${LIMITS.linkedIssues} linked issues or ${LIMITS.attachments} attachments`,
  other_repository: "In another repository",
  other_host: "Not among this GitHub's uploads",
  unstored: "GitHub refused to store it, perhaps for a secret in it",
  lost: "Its stored copy is gone",
  no_access: "Deleted, or a private file that GitHub gives to no App",
  too_large: `Over ${LIMITS.attachmentBytes / 2 ** 20} MiB, or ${LIMITS.allAttachmentBytes / 2 ** 20} MiB in all`,
  video: "A video",
  failed: "The download failed",
};

export function leftOutText({ number, ended, quest: { discussion } }: QuestLedger, url: string): string | undefined {
  const all = discussion ? [...discussion.leftOut, ...discussion.unfetched] : [];
  if (all.length === 0) return undefined;
  const name = ({ what }: Omission): string => {
    if (typeof what === "string") return code(what);
    return "issue" in what ? `#${what.issue}` : `[a comment](${url}/issues/${number}#issuecomment-${what.comment})`;
  };
  return [
    ended
      ? "Agents did not get the following."
      : "Agents do not get the following. To pass text on, paste it after `/quest revise`.",
    ...[...Map.groupBy(all, ({ why }) => why)].map(([why, some]) => `- ${REASONS[why]}: ${some.map(name).join(", ")}`),
    ...(discussion?.unnamed ? [`- And ${discussion.unnamed} more.`] : []),
  ].join("\n");
}
