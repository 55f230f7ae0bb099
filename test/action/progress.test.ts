import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Reporter } from "../../action/progress.ts";
import type { Progress } from "../../core/messages.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a step is reported at once, activity once a second, and silence every 30 s", async () => {
  const send = vi.fn<(progress: Progress) => Promise<void>>(async () => {});
  const reporter = new Reporter(1, send, () => {});
  reporter.step("agent");
  for (let line = 1; line <= 100; line++) reporter.activity(`line ${line}`);
  await vi.advanceTimersByTimeAsync(999);
  expect(send).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(1);
  expect(send.mock.calls[1][0].activity).toEqual(Array.from({ length: 12 }, (_, index) => `line ${89 + index}`));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(send).toHaveBeenCalledTimes(4);
  reporter.close();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(send).toHaveBeenCalledTimes(4);
});

test("reports do not pile up behind a hub that is slow to answer", async () => {
  const send = vi.fn<(progress: Progress) => Promise<void>>(() => new Promise(() => {}));
  const reporter = new Reporter(1, send, () => {});
  reporter.step("agent");
  reporter.activity("line");
  await vi.advanceTimersByTimeAsync(120_000);
  expect(send).toHaveBeenCalledTimes(1);
});
