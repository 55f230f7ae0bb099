// Plays all four roles from a script, with two mistakes on purpose. It is also a small example of a `command` agent.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

const SOURCE = "src/notes.js";
const TESTS = "test/read.test.js";
const READ = '  return await readFile(join(NOTES, name), "utf8")';
const prompt = readFileSync(0, "utf8");
const source = readFileSync(SOURCE, "utf8");

/** @type {(tool: string, input: object, words: string) => void} */
const finish = (tool, input, words) => {
  console.log(`says: ${words}`);
  execFileSync("questline-tool", [tool, JSON.stringify(input)]);
};

/** @type {(summary: string) => void} */
const complete = (summary) => finish("task_complete", { summary }, summary);

/** @type {(verdict: string, summary: string, more?: object) => void} */
const judge = (verdict, summary, more) =>
  finish("verdict_submit", { verdict, summary, ...more }, `${verdict}: ${summary}`);

/** @type {Record<string, () => void>} */
const assignments = {
  plan() {
    const task = {
      id: "read-note",
      title: "Add readNote",
      description: "Add readNote(name) to src/notes.js, with tests.",
      acceptance: ["readNote returns a note's text", "A missing note gives null"],
    };
    finish("plan_submit", { tasks: [task] }, "One task is enough: add readNote, with two acceptance criteria.");
  },

  implement() {
    if (prompt.includes("The security review asked for changes")) {
      writeFileSync(SOURCE, source.replace(READ, `  if (!(await listNotes()).includes(name)) return null;\n${READ}`));
      appendFileSync(TESTS, testOf("reads nothing outside the notes folder", "../package.json", null));
      complete("readNote now serves only names that listNotes returns, and a test proves it.");
    } else if (prompt.includes("Verification failed")) {
      const lenient = `${READ}.catch((error) => {\n    if (error.code === "ENOENT") return null;\n    throw error;\n  })`;
      writeFileSync(SOURCE, source.replace(READ, lenient));
      complete("Added readNote, with tests. A missing note gives null.");
    } else {
      const added = `\n/** @type {(name: string) => Promise<string | null>} */\nexport async function readNote(name) {\n${READ};\n}\n`;
      writeFileSync(SOURCE, source.replace("{ readdir }", "{ readdir, readFile }") + added);
      const imports = readFileSync("test/list.test.js", "utf8").split("\n\n")[0].replace("listNotes", "readNote");
      const tests = [
        testOf("reads a note", "shopping.md", "Buy oat milk.\n"),
        testOf("gives null for a missing note", "nope.md", null),
      ];
      writeFileSync(TESTS, `${imports}\n${tests.join("")}`);
      complete("Added readNote, with tests. They should pass.");
    }
  },

  review() {
    const isRepair = process.env.QUESTLINE_TASK !== "read-note";
    const tests = isRepair
      ? ["reads nothing outside the notes folder"]
      : ["reads a note", "gives null for a missing note"];
    judge("approve", "Each criterion has a passing test.", { evidence: tests.map((name) => `the test "${name}"`) });
  },

  security() {
    if (source.includes("includes(name)"))
      return judge("approve", "The name is checked before it reaches the file system.");
    const line = source.split("\n").findIndex((text) => text.startsWith(READ)) + 1;
    const message = "Path traversal: the name `../package.json` reads a file outside the notes folder.";
    judge("request_changes", `${SOURCE}:${line} has a path traversal (high).`, {
      findings: [{ path: SOURCE, line, severity: "high", message }],
    });
  },
};

/** @type {(title: string, name: string, expected: string | null) => string} */
function testOf(title, name, expected) {
  return `\nawait test("${title}", async () => {\n  assert.equal(await readNote("${name}"), ${JSON.stringify(expected)});\n});\n`;
}

assignments[process.env.QUESTLINE_ASSIGNMENT ?? ""]();
