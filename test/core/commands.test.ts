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
  expect(parseCommand(body)).toBe(name);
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
