import { expect, test } from "vitest";
import { findWeakened } from "../../action/weakened.ts";

const edit = (path, before, after, newPath = path) => ({
  before: before === undefined ? undefined : { path, text: before },
  after: after === undefined ? undefined : { path: newPath, text: after },
});
const how = (...edits) => findWeakened(edits).map((each) => each.how);
const js = (name) => `test("${name}", () => {\r\n  expect(f()).toBe(1);\r\n});\r\n`;

test.each([
  ["a.test.ts", js("NAME"), (text) => text.replace("test(", "test.only("), "test.only"],
  [
    "tests/test_a.py",
    "def testNAME():\n    assert f()\n",
    (text) => `@pytest.mark.xfail\n${text}`,
    "pytest.mark.xfail",
  ],
  [
    "a_test.go",
    'func TestNAME(t *testing.T) {\n\tt.Fatalf("no")\n}\n',
    (text) => text.replace("{", "{\nt.Skip()"),
    "t.Skip",
  ],
  [
    "src/lib.rs",
    "#[test]\nfn NAME() {\n  assert_eq!(f(), 1);\n}\n",
    (text) => text.replace("\n", "\n#[ignore]\n"),
    "#[ignore",
  ],
  ["src/ATest.java", "@Test\nvoid NAME() {\n  assertEquals(1, f());\n}\n", (text) => `@Disabled\n${text}`, "@Disabled"],
  [
    "ATests.cs",
    "[Fact]\npublic void NAME() {\n  Assert.True(f());\n}\n",
    (text) => text.replace("Fact", 'Fact(Skip = "x")'),
    'Skip = "',
  ],
  ["spec/a_spec.rb", "it 'NAME' do\n  expect(f).to eq 1\nend\n", (text) => `x${text}`, "xit"],
  [
    "a_test.cc",
    "TEST(A, NAME) {\n  EXPECT_EQ(f(), 1);\n}\n",
    (text) => text.replace("{", "{\nGTEST_SKIP();"),
    "GTEST_SKIP",
  ],
])("%s: a removed case and a new mark are found, and an added or renamed case is not", (path, template, mark, word) => {
  const [one, two] = ["One", "Two"].map((name) => template.replace("NAME", name));
  expect(how(edit(path, one + two, one))).toEqual([
    expect.stringMatching(/^1 test case removed \(.*Two\); assertions down from 2 to 1$/),
  ]);
  expect(how(edit(path, one, mark(one)))).toEqual([`added ${word}`]);
  expect(how(edit(path, one, undefined))).toEqual(["test file deleted"]);
  expect(how(edit(path, mark(one), mark(one) + two), edit(path, one, two))).toEqual([]);
});

test("tests that move to another file are not lost", () => {
  expect(how(edit("a.test.js", js("a") + js("b"), js("a")), edit("b.test.js", undefined, js("b")))).toEqual([]);
  expect(how(edit("a.test.js", js("a"), undefined), edit("b.test.js", js("b"), js("b") + js("a")))).toEqual([]);
});

test("commenting out, or renaming out of the runner's sight, counts", () => {
  expect(how(edit("a.test.js", js("a"), js("a").replace("expect", "// expect")))).toEqual([
    "assertions down from 1 to 0",
  ]);
  expect(how(edit("a.test.js", js("a"), `/*\n${js("a")}*/\n`))[0]).toContain("1 test case removed (a)");
  expect(how(edit("a.test.js", js("a"), js("a"), "a.test.js.bak"))[0]).toContain("renamed to a.test.js.bak");
});

test("a helper, a fixture or an assertion in product code is no test", () => {
  const edits = [edit("test/helper.js", "export {}", undefined), edit("test/a.json", "{}", undefined)];
  expect(how(...edits, edit("src/lib.rs", "assert!(x);", ""), edit("src/latest.js", js("a"), ""))).toEqual([]);
});
