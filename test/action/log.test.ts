import { expect, test } from "vitest";
import { Log, LOG_LIMITS } from "../../action/log.ts";
import { Redactor } from "../../action/redactor.ts";

function openLog() {
  const written = [];
  return { written, log: new Log((text) => written.push(text), new Redactor({}, "made-up-job-token")) };
}

test("the runner acts on nothing that others wrote", async () => {
  const { log, written } = openLog();
  await log.group("Work", async () => log.quote("::error::a\r::add-mask::b ##[error]c made-up-job-token"));
  log.say("Refused: x\n::error::d ##[error]e");
  const token = /stop-commands::(.{36})/.exec(written.join(""))[1];
  expect(written.join("").split("\n")).toEqual([
    "::group::Work",
    `::stop-commands::${token}`,
    "| ::error::a",
    "| ::add-mask::b ##[error]c ***",
    `::${token}::`,
    "::endgroup::",
    "Refused: x ::error::d ## [error]e",
    "",
  ]);
});

test("a flood is cut with a notice, and the next assignment is logged again", async () => {
  const { log, written } = openLog();
  await log.group("Flood", async () => {
    for (let line = 0; line < 5_000; line++) log.quote("x".repeat(20_000));
  });
  await log.group("Next", async () => log.quote("heard"));
  expect(written.join("").length).toBeLessThan(LOG_LIMITS.groupBytes + 2 * LOG_LIMITS.lineChars);
  expect(written.filter((text) => text.includes("too much output"))).toHaveLength(1);
  expect(written).toContain("| heard\n");
});
