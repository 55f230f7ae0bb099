// Real quests whose hub and workers are killed with SIGKILL. A seed picks each victim, and the request or log line that it dies at.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { keyOf } from "../../app/wording/markers.ts";
import type { Mode } from "../../cli/workflow/work-job.ts";
import { ACTION_PATH } from "../../core/names.ts";
import { Dice } from "../simulation/rig/dice.ts";
import type { Script } from "../support/script.ts";
import { type Story, story } from "../support/story.ts";
import { hubProcess } from "./hub-process.ts";

type Victim = "hub" | "worker";

const SEEDS = (process.env.KILL_SEEDS ?? "1,2,3,4,5,6").split(",").map(Number);
/** A third lost job in a row would rightly stop the quest for a person. */
const VICTIMS: Victim[] = ["hub", "worker", "hub", "hub", "worker"];
/** About as many requests and log lines as an undisturbed quest has. */
const LAST_POINT = { app: 280, actions: 320 };
/** A plan, two tasks with their reviews, and security. */
const AGENT_RUNS = 6;
const PATIENCE_MS = 480_000;

const script: Script = { plan: (agent) => agent.plan({ id: "a" }, { id: "b", depends_on: ["a"] }) };

/** Whether a job of this kind was in the Action. */
function killJob(it: Story, victim: Victim): boolean {
  const job = it.github
    .jobs()
    .filter(({ name }) => (name === "questline/hub") === (victim === "hub"))
    .find(({ steps }) => steps.some(({ status, name }) => status === "in_progress" && name.includes(ACTION_PATH)));
  try {
    return job?.pid !== undefined && process.kill(job.pid, "SIGKILL");
  } catch {
    return false;
  }
}

/** Resolves to the list of those killed so far. One that is not there at its time dies at the next chance. */
async function startKilling(it: Story, mode: Mode, dice: Dice): Promise<Victim[]> {
  const server = mode === "app" ? await hubProcess(it, { sweep: 3_000, silence: 3_000 }) : undefined;
  let isRestarting = false;
  const kills = {
    worker: () => killJob(it, "worker"),
    hub() {
      if (!server) return killJob(it, "hub");
      if (isRestarting) return false;
      isRestarting = true;
      void server.kill().then(() => (isRestarting = false));
      return true;
    },
  };
  // One of each dies in the first half, since the quest may end before a late point.
  const pointOf = (index: number) => dice.between(1, LAST_POINT[mode] / (index < 2 ? 2 : 1));
  const left = new Set(VICTIMS.map((victim, index) => ({ victim, at: pointOf(index) })));
  const killed: Victim[] = [];
  let point = 0;
  const tick = () => {
    point++;
    const done = [...left].find(({ victim, at }) => at <= point && kills[victim]());
    if (done && left.delete(done)) killed.push(done.victim);
  };
  onTestFinished(() => console.log(`Of ${point} points, killed: ${killed.join(", ")}`));
  // The request still takes effect, and its sender never hears of that.
  onTestFinished(it.github.faults.beforeRequest(async () => tick()));
  onTestFinished(it.github.onJobLog(tick));
  return killed;
}

async function finish(it: Story, mode: Mode): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(500)) {
    if (it.github.jobs().some(({ status }) => status !== "completed")) continue;
    const isReady = (await it.status())?.includes("Ready for your review");
    if (isReady && (await it.gate())?.state === "success") return;
    // Nothing but the schedule follows a hub job that died.
    if (mode === "actions") await it.github.idle().then(() => it.github.runSchedules?.());
  }
  throw new Error(["The quest did not finish.", ...(await it.comments()), it.github.jobs().at(-1)?.log].join("\n"));
}

export function testKills(mode: Mode): void {
  test.each(SEEDS)(`in ${mode} mode with seed %i, the quest ends as if nobody had been killed`, async (seed) => {
    const it = await story({ mode, script, fresh: true, faulty: true });
    const killed = await startKilling(it, mode, new Dice(seed));
    await it.start();
    await finish(it, mode);
    expect(new Set(killed)).toEqual(new Set(VICTIMS));

    expect(await it.pulls()).toHaveLength(1);
    expect(await it.log()).toEqual(["Write a", "Write b"]);
    expect([await it.file("quest/1", "a.txt"), await it.file("quest/1", "b.txt")]).toEqual(["hello\n", "hello\n"]);
    expect(await it.subIssues()).toHaveLength(2);
    expect(await it.reviews((await it.pull()).number)).toHaveLength(1);
    const keys = (await it.comments()).map(keyOf);
    expect(keys).toEqual([...new Set(keys)]);
    expect((await it.ledger()).reviews).toMatchObject([{ head: await it.tip("quest/1"), approved: true }]);
    // A dead hub costs no agent's work, and a dead worker only the run that it was in.
    expect(it.runs().length).toBeGreaterThanOrEqual(AGENT_RUNS);
    expect(it.runs().length).toBeLessThanOrEqual(AGENT_RUNS + killed.filter((each) => each === "worker").length);
    expect(await it.merge()).toBe(200);
  });
}
