import * as fc from "fast-check";
import { expect, test } from "vitest";
import { combine } from "../../action/gate/combine.ts";
import { split } from "../../action/gate/split.ts";
import { Verdict } from "../../core/verdict.ts";

const hunk = (lines, from = 1) => `@@ -0,0 +${from},${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;
const file = (name, hunks) => `diff --git a/${name} b/${name}\n${hunks.join("")}`;
const patchOf = (files) => ({
  bytes: Buffer.from(files.join("")).toString("latin1"),
  paths: files.map((_, index) => `f${index}`),
});

test("parts hold every character once, and no file, hunk or line that fits one is divided", async () => {
  const line = fc.string({
    unit: fc.constantFrom("a", "é", "😀", "\r", "@@ ", "diff --git "),
    maxLength: 40,
    size: "max",
  });
  const hunks = fc.array(fc.array(line, { minLength: 1, maxLength: 4 }), { maxLength: 3 });
  await fc.assert(
    fc.property(fc.array(hunks, { maxLength: 6 }), fc.integer({ min: 40, max: 600 }), (change, max) => {
      const files = change.map((each, index) =>
        file(
          `f${index}`,
          each.map((lines) => hunk(lines)),
        ),
      );
      const parts = split(patchOf(files), max);
      expect(parts.map(({ text }) => text).join("")).toBe(files.join(""));
      expect(parts.filter(({ text }) => Buffer.byteLength(text) > max)).toEqual([]);
      const units = [
        ...files,
        ...change.flat().map((lines) => hunk(lines)),
        ...change.flat(2).map((text) => `+${text}\n`),
      ];
      const fitting = units.filter((unit) => Buffer.byteLength(unit) <= max);
      expect(fitting.filter((unit) => !parts.some(({ text }) => text.includes(unit)))).toEqual([]);
      expect([...new Set(parts.flatMap(({ paths }) => [...paths]))]).toEqual(patchOf(files).paths);
    }),
    { numRuns: 300 },
  );
});

test("a part that begins inside a file says where", () => {
  const lines = ["a".repeat(50), "b".repeat(60), "c".repeat(150)];
  expect(split(patchOf([file("f0", [hunk(lines, 10)])]), 100).map(({ continues }) => continues)).toEqual([
    undefined,
    { path: "f0", line: 11, midLine: false },
    { path: "f0", line: 12, midLine: true },
    { path: "f0", line: 12, midLine: true },
  ]);
});

test("of too many findings and too long summaries, the worst and the objections are kept", () => {
  const verdicts = Array.from({ length: 200 }, (_, line) => ({
    verdict: "approve",
    summary: "Fine. ".repeat(1_000),
    findings: [{ line, severity: "low", message: "Nit" }],
  }));
  const open = { id: "f1", severity: "low", message: "Old" };
  verdicts[150].findings.push(open);
  const worse = [
    { ...open, severity: "medium" },
    { severity: "critical", message: "Backdoor" },
  ];
  verdicts[199] = { verdict: "request_changes", summary: "A backdoor", findings: worse };
  const combined = combine(verdicts, [], [open]);
  expect(Verdict.parse(combined)).toEqual(combined);
  expect(combined.verdict).toBe("request_changes");
  expect(combined.findings.filter(({ message }) => message !== "Nit")).toEqual(worse.toReversed());
  expect(combined.summary).toMatch(
    /^Reviewed in 200 parts, of which 199 approved.\n\nPart 200: A backdoor.*101 more findings/s,
  );
});
