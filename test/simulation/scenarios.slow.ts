import { beforeAll, describe, expect, test } from "vitest";
import { type Simulation, simulation } from "./launch.ts";
import type { Figures } from "./rig/stage.ts";

let built: Simulation;
beforeAll(async () => {
  built = await simulation();
  return () => built[Symbol.asyncDispose]();
});

async function play(scenario: string): Promise<Figures> {
  const [result] = await built.all([scenario], "stories");
  if (result?.violation) throw new Error(result.story.slice(-40).join("\n"));
  return result?.figures ?? {};
}

test("events are hints: a hub that was down for a day catches up from the sweep alone", async () => {
  expect(await play("a day down")).toEqual({ merged: 1, cancelled: 1, greenQuests: 3, greenPulls: 4 });
});

test("no work is lost: a first checkpoint that crosses a cancel is kept", async () => {
  expect(await play("early cancel")).toEqual({ keptTasks: 1 });
});

test("a push to a pull request that the hub opened and had not yet recorded is reviewed", async () => {
  expect(await play("early push")).toEqual({ green: 1 });
});

describe("inside GitHub's limits", () => {
  const SMOOTH = { refused: 0, warnings: 0, failedJobs: 0, unfinishedChecks: 0 };

  test.each([
    ["100 tasks", 100],
    ["ten quests", 30],
  ])("%s slow down and never fail, and cosmetic writes give way", async (scenario, tasks) => {
    const { writes = 0, cosmetic = 0, minutes, ...rest } = await play(scenario);
    expect(rest).toMatchObject({ ...SMOOTH, tasksDone: tasks, issuesClosed: tasks });
    expect(writes).toBeGreaterThan(500);
    // With room, a third of them are.
    expect(cosmetic / writes).toBeLessThan(0.2);
    expect(minutes).toBeLessThan((60 * writes) / 450);
  });

  test("a gate does not wait for cosmetic writes that take 50 seconds each", async () => {
    const [quick, slow] = [await play("quick cosmetics"), await play("slow cosmetics")];
    // Two runners start in 1 to 8 s each, and a pull request waits 3 s for its links.
    expect(slow.seconds).toBeLessThan((quick.seconds ?? 0) + 20);
    expect(slow.cosmetic).toBeLessThan(quick.cosmetic ?? 0);
  });

  test("a repository that wants more than an hour's writes does not starve another", async () => {
    const { minutes, loudWaiting, refused } = await play("noisy neighbour");
    expect(minutes).toBeLessThan(3);
    expect(loudWaiting).toBeGreaterThan(20);
    expect(refused).toBe(0);
  });

  test("an idle repository costs three requests for each new token, and a restart no write", async () => {
    expect(await play("idle")).toMatchObject({ tokens: 2, counted: 6, rewritten: 0 });
  });
});
