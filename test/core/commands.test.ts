import { expect, test } from "vitest";
import { parseCommand } from "../../core/commands.ts";

test.each([
  ["/quest cancel", "cancel"],
  ["  /Quest   RETRY  \r\n", "retry"],
  ["\uFEFF/quest\u00A0publish.", "publish"],
  ["Looks stuck.\r\n/quest retry please\r\n\r\n> /quest cancel", "retry"],
  ["```\n/quest cancel\n```\n/quest status", "status"],
  ["/quest", "help"],
  ["/quest frobnicate", "frobnicate"],
])("%j is a command", (body, name) => {
  expect(parseCommand(body)?.name).toBe(name);
});

test("a command's text runs to the end of the comment, or to an email's quoted message", () => {
  const body = "/quest revise: Split it.\r\n\r\n- API first\r\n\r\nOn Mon, 4 Jan 2027, Questline wrote:\r\n> The plan";
  expect(parseCommand(body)).toEqual({ name: "revise", text: "Split it.\n\n- API first" });
});

test.each([
  "> /quest cancel",
  "Use `/quest cancel` to stop",
  "try /quest cancel",
  "/question for you",
  "```sh\n/quest cancel\n```",
  "````\n```\n/quest cancel\n````",
  "~~~\n/quest cancel",
  "Like so:\n\n    /quest cancel",
  "<!--\n/quest cancel\n-->",
  "Thanks\n\n-----Original Message-----\n/quest cancel",
])("%j is not", (body) => {
  expect(parseCommand(body)).toBeUndefined();
});
