// A button posts the `/quest` comment that the viewer could have typed. The hub then checks it like any other.
import * as z from "zod";
import { parseCommand } from "../../core/commands.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import { LIMITS } from "../../core/limits.ts";
import { approvalOf } from "../../core/orders/quest.ts";
import { openQuestions } from "../../core/questions.ts";
import { visibleCharacters, visibleText } from "../../core/visible-text.ts";
import { fenced, plain } from "../wording/text.ts";
import { BOARD_COMMANDS, type BoardCommand } from "./model.ts";
import { Trouble } from "./trouble.ts";
import type { Place } from "./viewer.ts";

export const Press = z.strictObject({
  command: z.enum(BOARD_COMMANDS),
  /** Of the question or the request. */
  id: z.string().optional(),
  text: z.string().max(LIMITS.letterChars, `must be at most ${LIMITS.letterChars} characters`).optional(),
  /** As the page had them. */
  run: z.int(),
  approval: z.string(),
});
type Press = z.infer<typeof Press>;

const WITH_TEXT: BoardCommand[] = ["answer", "revise"];
/** Lines at which the hub takes a comment to be an email, and stops reading. */
const MAIL_LINE = /^(-- |On .{5,300} wrote:\s*)$/gm;

export function commandsFor(ledger: QuestLedger): BoardCommand[] {
  const { quest, stop, ended } = ledger;
  if (ended) return ["cancelled", "rejected", "unchanged"].includes(ended) ? ["retry"] : [];
  const reason = stop?.reason ?? "";
  const isHeld = ledger.limits.length > 0 || quest.tasks.some((task) => task.stop);
  const isAsked = quest.requests.some(({ state }) => state === "open");
  const offered: Record<BoardCommand, unknown> = {
    answer: openQuestions(ledger).length > 0,
    approve: ["plan", "protected", "duplicate"].includes(reason),
    reject: reason === "plan",
    revise: ["plan", "tasks", "combined", "findings", "ci"].includes(reason),
    accept: isAsked,
    decline: isAsked,
    pause: !quest.pausedBy,
    resume: quest.pausedBy,
    retry:
      !quest.pausedBy && (stop ? !["plan", "protected", "duplicate", "budget", "config"].includes(reason) : isHeld),
    cancel: true,
  };
  return BOARD_COMMANDS.filter((command) => offered[command]);
}

export async function sendCommand(place: Place, ledger: QuestLedger, press: Press): Promise<{ url: string }> {
  const { command, id, run, approval } = press;
  const isVerdict = command === "approve" || command === "reject";
  const { requests } = ledger.quest;
  const open = command === "answer" ? openQuestions(ledger) : requests.filter(({ state }) => state === "open");
  const isAbout = ["answer", "accept", "decline"].includes(command);
  const isCurrent =
    run === ledger.quest.run &&
    commandsFor(ledger).includes(command) &&
    (!isAbout || open.some((each) => each.id === id)) &&
    (!isVerdict || approval === approvalOf(ledger));
  if (!isCurrent) throw new Trouble(409, "The quest has moved on since you saw it, so nothing was sent. Look again.");
  const subject = isVerdict ? approval : isAbout ? id : undefined;
  const body = commentFor(command, subject, WITH_TEXT.includes(command) ? (press.text ?? "") : undefined);
  const { data } = await place.octokit.rest.issues.createComment({ ...place.at, issue_number: ledger.number, body });
  return { url: data.html_url };
}

/** Typed text reaches the agent whole, and is no command, mention or link to GitHub or to another bot. */
export function commentFor(command: BoardCommand, subject: string | undefined, typed: string | undefined): string {
  const head = ["/quest", command, subject].filter(Boolean).join(" ");
  if (typed === undefined) return head;
  const text = visibleCharacters(typed).replace(/\r\n?/g, "\n").trim().replace(MAIL_LINE, " $1");
  if (!text) throw new Trouble(422, "Write something first.");
  // Outside a code block, what looks like HTML would be hidden from people and so from agents.
  const body = `${head}\n\n${visibleText(text) === text && !text.includes("<") ? plain(text) : fenced(text)}`;
  if (parseCommand(body)?.text.endsWith(visibleCharacters(body.slice(head.length)).trim())) return body;
  throw new Trouble(422, "A line of underscores or an email's header would cut your text short. Remove it.");
}
