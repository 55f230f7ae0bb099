// Which of a large repository's commands run, and whose fault a failure is.
import { expect, test } from "vitest";
import { delivered, type Story } from "../support/story.ts";

const ran = (it: Story) =>
  it.github.jobs().flatMap(({ log }) => [...log.matchAll(/^\| ran (.*)$/gm)].map(([, name]) => name));

test("a task runs what it touched, the combined result what the quest touched, and setup only once", async () => {
  const check = (name: string) => ({ run: 'echo "ran $(cat name)"', cwd: name, paths: [`${name}/**`] });
  const it = await delivered({
    files: { "api/name": "api", "web/name": "web", "docs/name": "docs" },
    config: { setup: ["echo ran setup"], verify: ["api", "web", "docs"].map(check) },
    script: {
      plan: (agent) => agent.plan({ id: "api" }, { id: "web", depends_on: ["api"] }),
      implement: (agent) => {
        agent.write(`${agent.task}/code.txt`, "hello\n");
        agent.done();
      },
    },
  });
  expect(ran(it)).toEqual(["setup", "api", "web", "api", "web"]);
});

test("a failure that the base has too is reported and not repaired, and excuses no new one", async () => {
  const it = await delivered({
    files: { "old.broken": "" },
    config: {
      verify: [
        "for name in *.broken; do echo FAIL $name; done; exit 1",
        { run: "true", cwd: "typo" },
        "echo ran the next",
      ],
      merge: "auto",
      ci_wait_minutes: 0.001,
    },
    script: {
      implement: (agent) => {
        agent.write("greet.txt", "hello\n");
        agent.sh(agent.round === 1 ? "touch new.broken" : "rm new.broken");
        agent.done();
      },
    },
  });
  const [, repair, ...more] = it.runs("implement");
  expect(repair!.prompt).toMatch(/FAIL new\.broken[^]*Fix only what this work broke/);
  expect([more, ran(it)]).toEqual([[], ["the next"]]);
  expect(it.runs("review")[0]!.prompt).toMatch(/as they do on the base branch[^]*FAIL old\.broken/);
  expect((await it.pull()).body).toMatch(/## Failing on the base branch too[^]*FAIL old\.broken/);
  expect((await it.pull()).body).toContain("Nothing ran: there is no folder typo.");
  expect(it.github.jobs()[0]!.log).toContain("round 2: done, with 2 commands failing as on the base branch");
  // There is no CI, so nothing at all has passed.
  expect([(await it.pull()).merged, await it.status()]).toEqual([
    false,
    expect.stringContaining("not merge by itself"),
  ]);
});
