import * as fc from "fast-check";
import { expect, test } from "vitest";
import { taskOf } from "../../core/ledger.ts";
import { overlapTest, pathMatcher } from "../../core/paths.ts";
import { type Demand, roomFor, shareOf } from "../../core/slots.ts";
import { isUnfinished } from "../../core/task.ts";
import { liveJobs, underWay } from "../../core/transitions.ts";
import { histories } from "./histories.ts";
import { Model, type Node } from "./model.ts";

const events = [
  "lose job",
  "/approve",
  "/approve",
  "/retry",
  "/pause",
  "/resume",
  "/resume",
  "/revise",
  "push",
  "close task",
  "label task",
];
const play = { tasks: 9, events };

function started(graph: Node[], settings?: object) {
  const model = new Model(graph, { approve_plan: "never", ...settings });
  model.happen("label");
  model.act();
  model.work("good");
  model.work("good");
  return model;
}

/** The tasks in progress, once every requested job has started. */
function running(model: Model) {
  for (let index = 0; index < liveJobs(model.ledger!).length; index++) {
    if (!liveJobs(model.ledger!)[index]!.assignment) model.work("good", index);
  }
  return underWay(model.ledger!).map(({ task }) => task);
}

test("no task starts early or runs twice at once, and no limit is passed", async () => {
  const check = ({ ledger, holds, rules }: Model) => {
    const works = underWay(ledger!);
    const tasks = works.flatMap(({ task }) => taskOf(ledger, task) ?? []);
    const faults = [];
    if (new Set(tasks).size < tasks.length) faults.push("a task runs twice");
    if (liveJobs(ledger!).filter(({ lane }) => lane === "work").length > rules.config.max_parallel)
      faults.push("too many jobs");
    if (works.filter(({ agent }) => agent === "qa").length > 1) faults.push("qa is over its limit");
    if (works.filter(({ kind }) => kind === "merge").length > 1) faults.push("two merges");
    const editing = works
      .filter(({ kind }) => kind === "implement")
      .map((work) => ({ work, task: taskOf(ledger, work.task)! }));
    for (const { work, task } of editing) {
      for (const other of task.dependsOn.map((id) => taskOf(ledger, id)!)) {
        // After a person's push, finished work lands again.
        if (other.landed === null && isUnfinished(other)) faults.push(`${task.id} began before ${other.id}`);
        if (other.state === "done" && other.work && !holds.get(work.parent)!.has(other.id))
          faults.push(`${task.id} lacks ${other.id}`);
      }
      if (editing.some((other) => other.task !== task && overlapTest(task.paths)(other.task.paths)))
        faults.push("paths overlap");
    }
    expect(faults).toEqual([]);
  };
  await histories({ ...play, seed: 11, runs: 200, check });
});

test("no task is lost: with help from people, every quest delivers a verified commit that holds all its tasks", async () => {
  const atEnd = (model: Model) => {
    for (const command of ["/resume", "/approve", "/retry", "/approve"]) {
      model.happen(command);
      for (model.act(); model.work("good");) model.act();
    }
    const { ledger, branch, holds, passed } = model;
    const { tasks, head } = ledger!.quest!;
    expect(tasks.filter(isUnfinished)).toEqual([]);
    expect(ledger!.stop).toBeNull();
    expect(ledger!.ended ?? "unchanged").toBe("unchanged");
    if (ledger!.ended) return;
    expect(branch).toBe(head.commit);
    expect(passed.has(head.tree)).toBe(true);
    expect(tasks.filter(({ id, state, work }) => state === "done" && work && !holds.get(head.commit)!.has(id))).toEqual(
      [],
    );
    expect(tasks.filter(({ issue }) => issue?.state === "open")).toEqual([]);
  };
  expect(await histories({ ...play, seed: 12, atEnd })).toBeGreaterThan(100);
});

test("every quest has a job, or has ended, or names what it waits for", async () => {
  const check = (model: Model) => {
    model.act();
    const { ended, stop, quest, pull } = model.ledger!;
    const isDelivered = pull && quest!.described === quest!.head.commit;
    expect(Boolean(liveJobs(model.ledger!)[0] ?? ended ?? stop ?? quest!.pausedBy ?? isDelivered)).toBe(true);
    expect(stop?.reason === "tasks" && !quest!.tasks.some((task) => task.stop)).toBe(false);
  };
  await histories({ ...play, events: [...events, "reopen task"], seed: 13, runs: 60, check });
});

test("the longest remaining chain goes first, and the warm job takes it", () => {
  const model = started([{ depends_on: [] }, { depends_on: [] }, { depends_on: [1] }, { depends_on: [2] }], {
    max_parallel: 1,
  });
  expect(running(model)).toEqual(["1"]);
  expect(model.ledger!.jobs).toHaveLength(1);
});

test("a task that names only a role goes to the least loaded of the agents that fit", () => {
  const model = new Model([{ depends_on: [] }, { depends_on: [] }, { depends_on: [], paths: ["web/a.ts"] }]);
  const dev = model.rules.agents.find(({ name }) => name === "dev")!;
  const own = { ...dev, origin: "repository" } as const;
  model.rules.agents.push(
    { ...own, name: "second" },
    { ...own, name: "web", paths: ["web"] },
    { ...own, name: "db", paths: ["db"] },
  );
  model.happen("label");
  model.act();
  model.work("good");
  model.work("good");
  running(model);
  expect(model.ledger!.quest!.tasks.map(({ agent }) => agent)).toEqual(["dev", "second", "web"]);
});

test("an agent's own limit counts its work in other quests", () => {
  const model = new Model([{ depends_on: [], agent: "qa" }]);
  model.others = [{ number: 7, isUrgent: false, since: 0, has: 1, wants: 1, agents: ["qa"], waitsFor: [] }];
  model.happen("label");
  model.act();
  model.work("good");
  model.work("good");
  expect([liveJobs(model.ledger!), model.demand!.waitsFor, model.ledger!.stop]).toEqual([[], ["qa"], null]);
  model.others = [];
  model.act();
  expect(running(model)).toEqual(["0"]);
});

test("slots are shared fairly, none is wasted, and urgent quests go first", async () => {
  const demands = fc
    .array(fc.record({ isUrgent: fc.boolean(), since: fc.nat(3), wants: fc.nat(6) }), { minLength: 1, maxLength: 8 })
    .map((list) => list.map((each, number): Demand => ({ ...each, number, has: 0, agents: [], waitsFor: [] })));
  await fc.assert(
    fc.property(demands, fc.integer({ min: 1, max: 20 }), (all, limit) => {
      const shares = all.map((own) => ({
        ...own,
        share: shareOf(
          own,
          all.filter((other) => other !== own),
          limit,
        ),
      }));
      const sum = (key: "share" | "wants") => shares.reduce((total, each) => total + each[key], 0);
      expect(sum("share")).toBe(Math.min(limit, sum("wants")));
      for (const short of shares.filter(({ share, wants }) => share < wants)) {
        const isUnfair = (other: (typeof shares)[number]) =>
          other.isUrgent === short.isUrgent ? other.share > short.share + 1 : short.isUrgent && other.share > 0;
        expect(shares.filter(isUnfair)).toEqual([]);
      }
      expect(roomFor(all[0]!, [{ ...all[0]!, number: 99, has: limit, wants: 0 }], limit)).toBe(0);
    }),
    { seed: 14 },
  );
});

test("paths that could name the same file always overlap", async () => {
  const part = fc.constantFrom("src", "a", "a.ts", "b.md", "*", "**", "*.ts", "a*", "{a,src}", ".github");
  const glob = fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join("/"));
  const folders = ["", "src/", "a/", "src/a/", ".github/"];
  const files = folders.flatMap((folder) => ["a.ts", "b.md", "a"].map((name) => folder + name));
  await fc.assert(
    fc.property(glob, glob, (a, b) => {
      const share = files.filter(pathMatcher([a])).some(pathMatcher([b]));
      expect(share && !overlapTest([a])([b])).toBe(false);
    }),
    { seed: 15, numRuns: 1000 },
  );
});

test.each([
  ["src/a.ts", "src/b.ts"],
  ["src/a", "src/ab"],
  ["src/**/*.ts", "**/*.md"],
  ["docs/", "./src/**"],
  ["src/user*.ts", "src/order.ts"],
])("%s and %s do not overlap", (a, b) => {
  expect(overlapTest([a])([b])).toBe(false);
});

test("no work is lost: a task that was published unfinished, and then finished, survives a person's push", () => {
  const model = started([{ depends_on: [] }]);
  model.work("good");
  for (const command of ["/pause", "/publish", "/resume"]) {
    model.happen(command);
    model.act();
  }
  while (model.ledger!.quest!.tasks[0]!.state !== "done") model.work("good");
  model.happen("push");
  model.act();
  expect([model.ledger!.quest!.tasks[0]!.state, model.ledger!.quest!.hasPushes]).toEqual(["merge", true]);
});
