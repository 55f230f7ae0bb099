// What becomes of a user's edits when the generated workflow changes.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { type WorkflowOptions, workflowText } from "../../cli/installation.ts";
import { mergeWorkflow } from "../../cli/workflow/merge.ts";

const APP = { mode: "app", hubUrl: "https://hub.example.com" } as const;
const POSTGRES = { image: "postgres:17", ports: ["5432:5432"], env: { POSTGRES_PASSWORD: "test" } };
const OWN_STEP = "      # Our tests draw.\n      - run: |\n          sudo apt-get install  libcairo2   # big\n\n";

function upgraded(from: object, to: object, edit: (text: string) => string) {
  const [base, next] = [from, to].map((options) => workflowText({ ...APP, ...options }));
  const merged = mergeWorkflow(base, next, edit(base));
  return { ...merged, next, work: parse(merged.text).jobs.work };
}

const optional = <Value>(...values: Value[]) => fc.constantFrom(undefined, ...values);
const anyOptions = fc.record({
  mode: fc.constantFrom("app", "actions"),
  hubUrl: fc.constantFrom("https://a.example.com", "https://b.example.com"),
  withApp: fc.boolean(),
  label: optional("it's: #1"),
  uses: optional(`acme/questline@${"a".repeat(40)}`),
  secrets: fc.subarray(["NPM_TOKEN", "ON"]),
  runs_on: optional(["big"], ["self-hosted", "linux"]),
  toolchains: fc.record({ node: optional("22", "24"), pnpm: optional("10"), rust: optional("1.90", "stable") }),
  services: optional({ db: POSTGRES }, { db: { ...POSTGRES, env: {}, options: "--cpus 1" }, cache: POSTGRES }),
}) as fc.Arbitrary<WorkflowOptions>;

test("from any options to any others, the user's steps, keys, jobs and comments stay, in any indentation", async () => {
  const edit = (text: string) =>
    `# Ours.\n${text}\n  report:\n    runs-on: big\n    steps: [{run: "true"}]\n`
      .replace("      - id: questline\n", `${OWN_STEP}$&`)
      .replace("    steps:\n", "    timeout-minutes: 90\n$&")
      .replace("          GEMINI_API_KEY", "          MINE:   'kept'\n$&");
  const layouts = fc.constantFrom<(text: string) => string>(
    (text) => text,
    (text) => text.replaceAll("\n", "\r\n"),
    (text) => text.replaceAll(/^ {2}/gm, "    "),
    (text) => text.replaceAll(/(?<=steps:\n)( {6}.*\n|\n(?= {6}))+/g, (steps) => steps.replaceAll(/^ {2}/gm, "")),
  );
  const isOwn = (step) => step.run?.includes("cairo");
  await fc.assert(
    fc.property(anyOptions, anyOptions, layouts, (from, to, layout) => {
      const { text, next, notes } = upgraded(from, to, (base) => layout(edit(base)));
      const [got, wanted] = [parse(text), parse(edit(next))];
      // A new toolchain may come before or after the user's step.
      for (const { jobs } of [got, wanted]) jobs.work.steps.sort((a, b) => Number(!isOwn(b)) - Number(!isOwn(a)));
      expect(got).toEqual(wanted);
      expect(notes).toEqual([]);
      for (const kept of ["# Ours.", "# Our tests draw.", "install  libcairo2   # big", "MINE:   'kept'"]) {
        expect(text).toContain(kept);
      }
      expect(mergeWorkflow(next, next, text).text).toBe(text);
    }),
    { numRuns: 25, seed: 9 },
  );
});

test("only the lines that changed are touched", () => {
  const edit = (text: string) => text.replace(/runs-on: .*/, "$&   # ours").replace("17 */6", "5 *");
  const to = { mode: "actions", runs_on: ["big"], toolchains: { go: "1.25" }, secrets: ["NPM_TOKEN"] };
  const { text, next } = upgraded({ mode: "actions", services: { db: POSTGRES } }, to, edit);
  expect(text).toBe(edit(next));
});

test("what the user changed or removed stays so", () => {
  const { work, notes } = upgraded(
    { toolchains: { node: "22" } },
    { toolchains: { node: "24" }, secrets: ["A"] },
    (text) =>
      text
        .replace("ubuntu-24.04", "big")
        .replace(/ +GEMINI_API_KEY.*\n/, "")
        .replace(/ +- uses: actions\/setup-node.*\n.*\n.*\n.*\n/, "")
        .replace(/checkout@\w+/, "checkout@v9"),
  );
  expect(work["runs-on"]).toBe("big");
  expect(work.steps.map(({ uses }) => uses)).toEqual(["actions/checkout@v9", "./.github/questline/action"]);
  expect(Object.keys(work.steps[1].env).filter((name) => /^(A|GEMINI.*)$/.test(name))).toEqual(["A"]);
  expect(notes).toEqual(["`jobs.work.steps.actions/setup-node` has changed, and stays out because you removed it."]);
});

test("where both changed, the config wins and the template does not, and each is said", () => {
  const { work, text, notes } = upgraded(
    { mode: "actions" },
    { mode: "actions", runs_on: ["new"], label: "job" },
    (base) => base.replace("ubuntu-24.04", "old").replace("always() &&", "always() && vars.ON &&"),
  );
  expect(work["runs-on"]).toBe("new");
  expect(text).toContain("vars.ON");
  expect(notes).toEqual([
    '`jobs.work.runs-on` is now "new", in place of your "old".',
    expect.stringMatching(/^`jobs.hub.if` keeps your value. Questline would write .*'job'/),
  ]);
});

test("the user's own service, checkout and edited step outlive ours", () => {
  const from = { services: { db: POSTGRES }, toolchains: { python: "3.12" } };
  const { work, notes } = upgraded(from, { uses: `acme/questline@${"a".repeat(40)}` }, (text) =>
    text
      .replace("    steps:\n", "      mine:\n        image: redis:8\n$&      - uses: actions/checkout@v7\n")
      .replace(/python-version.*/, "$&\n          architecture: arm64"),
  );
  expect(work.services).toEqual({ mine: { image: "redis:8" } });
  expect(work.steps.map(({ uses }) => uses.slice(0, 20))).toEqual([
    "actions/checkout@v7",
    "actions/setup-python",
    "acme/questline@aaaaa",
  ]);
  expect(notes).toEqual([
    "`jobs.work.steps.actions/setup-python` is no longer needed, and stays because you edited it.",
  ]);
});
