// Finds tests that a change deletes, switches off or asks less of. It reads lines, not syntax, so it gives a reviewer
// places to look and decides nothing.
import type { Weakened } from "../core/messages.ts";
import { count } from "../core/text.ts";
import type { Edit } from "./workspace/index.ts";

const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kts?|scala|groovy|cs|fs|php|swift|exs|dart|c|cc|cpp|bats)$/i;
const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e)\/|\.Tests?\//i;
const TEST_NAME = /(^|\/)(test_[^/]*|tests?\.\w+)$|([._-](test|spec|cy|unittest)s?|Tests?|Spec|[a-z]IT)\.\w+$|\.bats$/;
/** Bounds the work of each pattern. */
const LINE_CHARS = 300;

/** Each starts a test case. Its group, if it has one, is the name. */
const CASES = [
  /^(?:Deno\.|t\.|@)?[xf]?(?:it|test|specify|scenario|testWidgets)(?:\.\w+)*[ (]\s*["'`]([^"'`]*)/,
  /^[xf]?(?:it|test)(?:\.\w+)*(?:\($|\.each\b)/,
  /^(?:(?:async|public) )?(?:def|function|func) ((?:test|Test|Fuzz)\w*)/,
  /^(?:TEST|TEST_[FP]|TEST_CASE|SCENARIO)\(([^)]*)/,
];
/** The name follows, on this line or a later one. */
const CASE_ANNOTATION =
  /^(?:@(?:Test|ParameterizedTest|RepeatedTest)\b|#\[(?:\w+::)?(?:test|rstest|Test)\b|\[(?:Fact|Theory|Test|TestMethod)\b)[^ ]*/;
const FUNCTION_NAME = /(?:^| )(\w+|`[^`]+`) ?\(/;
const ASSERTION =
  /\b(?:(?:debug_)?assert\w*|Assert\w*|XCTAssert\w*|refute\w*)(?=[ (.!])|\bexpect ?[({]|\.[sS]hould\b|\b(?:EXPECT|ASSERT)_\w+\(|\b(?:REQUIRE|CHECK)\w*\(|\brequire\.[A-Z]|\bt\.(?:Error|Fatal|is|true|equal|deepEqual)f?\(|\bpytest\.raises\b/g;
const MARK =
  /\b(?:it|test|describe|suite|context)(?:\.\w+)?\.(?:skip|only|todo|fixme|fails|failing|skipIf)\b|^(?:x(?:it|test|describe|context)|fit|fdescribe)(?=\(["'`]| ["'])|\b(?:skip|only): true|\bpytest\.(?:mark\.)?(?:skip|skipif|xfail)\b|@(?:unittest\.)?(?:skip\w*|expectedFailure)|\b(?:skipTest|markTestSkipped|markTestIncomplete|GTEST_SKIP|XCTSkip\w*)\b|\b(?:t|this)\.(?:Skip|Skipf|SkipNow|skip)\b|#\[ignore\b|@(?:Disabled|Ignore)\b|\[Ignore\b|\bSkip ?= ?"|^(?:skip|pending)(?=$| ["'])|@tag :skip|\bDISABLED_/g;

interface Tests {
  /** A case whose name is not known has an empty one. */
  cases: string[];
  assertions: number;
  marks: string[];
}

/** Rust keeps tests in the file that they test. */
export function mayHoldTests(path: string): boolean {
  return SOURCE.test(path) && (TEST_FOLDER.test(path) || TEST_NAME.test(path) || path.endsWith(".rs"));
}

export function findWeakened(edits: Edit[]): Weakened[] {
  const files = edits.map((edit) => ({ ...edit, was: readTests(edit.before), is: readTests(edit.after) }));
  const arrived = new Set(files.flatMap(({ was, is }) => without(is.cases, was.cases)).filter(Boolean));
  const hasFewerInAll = files.reduce((sum, { was, is }) => sum + is.assertions - was.assertions, 0) < 0;

  return files.flatMap(({ before, after, was, is }) => {
    const path = (before ?? after)?.path ?? "";
    const gone = without(was.cases, is.cases);
    const lost = gone.filter((name) => !arrived.has(name));
    const hasMoved = lost.length < gone.length;
    // A case that only has a new name leaves the count as it was.
    const removed = was.cases.length - is.cases.length - (gone.length - lost.length);
    const hasFewer = is.assertions < was.assertions && was.cases.length > 0 && (!hasMoved || hasFewerInAll);
    if (!after || !mayHoldTests(after.path)) {
      if (removed <= 0 && (hasMoved ? !hasFewer : !TEST_NAME.test(path))) return [];
      return { path, how: after ? `renamed to ${after.path}, which is not a test file's name` : "test file deleted" };
    }
    const names = lost.filter(Boolean).slice(0, 5).join(", ");
    const marks = [...new Set(without(is.marks, was.marks))];
    const how = [
      removed > 0 && `${count(removed, "test case")} removed${names && ` (${names})`}`,
      hasFewer && `assertions down from ${was.assertions} to ${is.assertions}`,
      marks.length > 0 && `added ${marks.join(", ")}`,
    ].filter(Boolean);
    return how.length > 0 ? { path: after.path, how: how.join("; ") } : [];
  });
}

function readTests(file: Edit["before"]): Tests {
  const tests: Tests = { cases: [], assertions: 0, marks: [] };
  let isAnnotated = false;
  for (const line of file && mayHoldTests(file.path) ? codeLines(file.text) : []) {
    isAnnotated ||= CASE_ANNOTATION.test(line);
    const rest = line.replace(CASE_ANNOTATION, "");
    const found = isAnnotated
      ? !/^[@#[]/.test(rest) && FUNCTION_NAME.exec(rest)
      : CASES.map((pattern) => pattern.exec(line)).find(Boolean);
    if (found) {
      tests.cases.push(found[1] ?? "");
      isAnnotated = false;
    }
    if (/^(import|from|use|using) /.test(line)) continue;
    tests.assertions += line.match(ASSERTION)?.length ?? 0;
    tests.marks.push(...(line.match(MARK) ?? []));
  }
  return tests;
}

/** A test that is commented out is gone. */
function codeLines(text: string): string[] {
  let isComment = false;
  return text.split("\n").flatMap((whole) => {
    const line = whole.trim();
    const isHidden = (isComment ||= line.startsWith("/*")) || /^(\/\/|#(?!\[))/.test(line);
    if (line.includes("*/")) isComment = false;
    return isHidden ? [] : line.slice(0, LINE_CHARS);
  });
}

/** Each of `others` takes away one equal item. */
function without(items: string[], others: string[]): string[] {
  const left = Map.groupBy(others, (item) => item);
  return items.filter((item) => left.get(item)?.pop() === undefined);
}
