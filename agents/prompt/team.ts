// What other agents and people have said to this one.
import type { Assignment, Letter } from "../../core/messages.ts";
import { oneLine } from "../../core/text.ts";
import { fence, type Part, section } from "./blocks.ts";

export function reportingLine({ reportsTo }: Assignment): Part {
  return (
    reportsTo &&
    `The agent \`${oneLine(reportsTo)}\` started you. Tell it with \`msg_send\` when you are done, and at once if you are blocked.`
  );
}

export function answers({ answers: given = [] }: Assignment): Part {
  const text = given.map(({ question, answer, by }) => `Question: ${question}\nAnswer from ${by}: ${answer}`);
  return section("What people have answered. It says what is wanted, as the request does", text.join("\n\n"));
}

/** Each letter has a block of its own with its sender outside it, so that no text can pass for another's letter. */
export function inbox({ inbox: letters = [] }: Assignment): Part[] {
  return letters.length > 0 ? ["# Your inbox", ...letters.map(letter)] : [];
}

function letter({ id, from, text, wantsReply, inReplyTo }: Letter): string {
  const isPerson = from.startsWith("person:");
  const sender = isPerson ? `the maintainer ${from}` : from === "questline" ? "Questline" : `the agent ${from}`;
  const about = `Message ${id}, from ${sender}${inReplyTo ? `, in reply to ${inReplyTo}` : ""}.`;
  const heading = oneLine(`${about}${wantsReply ? " It waits for your `msg_reply`, so answer it first." : ""}`);
  return `${heading}\n\n${fence(text, isPerson ? "instructions" : "")}`;
}
