// Scripts for what chance would not come up with: long outages, narrow races, and loads that reach GitHub's limits.
// Each gives figures, which a test judges. The promises are checked throughout, as in a seed.
import type { Agents } from "./agents.ts";
import { HOUR, MINUTE, SECOND, sleep } from "./machine.ts";
import { People } from "./people.ts";
import { checkAtRest, settle } from "./rest.ts";
import type { Figures, Stage } from "./stage.ts";

interface Scenario {
  agents: Agents;
  script: (stage: Stage) => Promise<Figures>;
}

const agents = (tasks: number, ms: number): Agents => ({ tasks: [tasks, tasks], ms: [ms, ms], whims: 0 });

export const SCENARIOS: Record<string, Scenario> = {
  "a day down": { agents: agents(1, 10 * SECOND), script: aDayDown },
  "early cancel": { agents: agents(1, SECOND), script: earlyCancel },
  "early push": { agents: agents(1, SECOND), script: earlyPush },
  "100 tasks": { agents: agents(100, 20 * SECOND), script: (stage) => atOnce(stage, 1) },
  "ten quests": { agents: agents(3, 20 * SECOND), script: (stage) => atOnce(stage, 10) },
  "quick cosmetics": { agents: agents(1, 10 * SECOND), script: (stage) => cosmetics(stage, 50) },
  "slow cosmetics": { agents: agents(1, 10 * SECOND), script: (stage) => cosmetics(stage, 50 * SECOND) },
  "noisy neighbour": { agents: agents(1, 20 * SECOND), script: noisyNeighbour },
  idle: { agents: agents(1, SECOND), script: idle },
};

async function aDayDown(stage: Stage): Promise<Figures> {
  const { hubs } = stage;
  const repo = await stage.addRepository("app");
  const people = new People(stage, repo);
  const hub = await hubs.start();
  const [merged, pushedTo] = [await people.start(), await people.start()];
  await settle(stage);
  const [running, cancelled] = [await people.start(), await people.start()];
  await sleep(25 * SECOND);

  hubs.stop(hub);
  stage.odds = { "webhook dropped": 1 };
  await people.merge(people.pullOf(merged)!);
  await people.commit(people.pullOf(pushedTo)!.pull.head, "by-hand.txt", "More.\n");
  await people.comment(cancelled, "/quest cancel");
  const labelled = await people.start();
  await people.propose("topic", "topic.txt", "Mine.\n");
  // They push all of that off the first page of recent changes.
  for (let count = 0; count < 110; count++) await sleep(SECOND).then(() => people.open());
  await sleep(24 * HOUR);

  await hubs.start();
  await rest(stage);
  const isGreen = (sha: string): boolean => stage.gateOn(repo, sha) === "success";
  return {
    merged: Number(stage.ledger(repo, merged.number)?.ended === "merged"),
    cancelled: Number(stage.ledger(repo, cancelled.number)?.ended === "cancelled"),
    greenQuests: [pushedTo, running, labelled].filter((issue) => people.isGreen(issue)).length,
    greenPulls: stage.openPulls(repo).filter(({ pull }) => isGreen(pull.headSha)).length,
  };
}

async function earlyCancel(stage: Stage): Promise<Figures> {
  const repo = await stage.addRepository("app");
  const people = new People(stage, repo);
  await stage.hubs.start();
  const quest = await people.start();
  await stage.network.nextWrite(({ path, body }) => path.endsWith("/git/trees") && body.includes("work/"));
  // One pass meets both, and the checkpoint's ref is there by the time that it looks for refs to remove.
  stage.odds = { "webhook dropped": 1 };
  stage.network.delay = ({ path }) => (path.includes("/matching-refs/") ? 5 * SECOND : 50);
  await people.comment(quest, "/quest cancel");
  await rest(stage);
  return { keptTasks: [...repo.git.refs.keys()].filter((ref) => ref.includes("/task-")).length };
}

async function earlyPush(stage: Stage): Promise<Figures> {
  const repo = await stage.addRepository("app");
  const people = new People(stage, repo);
  const hub = await stage.hubs.start();
  const quest = await people.start();
  await stage.network.nextWrite(({ path }) => path.endsWith("/requested_reviewers"));
  stage.hubs.stop(hub);
  await people.commit(people.pullOf(quest)!.pull.head, "by-hand.txt", "More.\n");
  await stage.hubs.start();
  await rest(stage);
  return { green: Number(people.isGreen(quest)) };
}

async function atOnce(stage: Stage, quests: number): Promise<Figures> {
  const repo = await stage.addRepository("app", { approve_plan: "never" });
  const people = new People(stage, repo);
  await stage.hubs.start();
  while (people.quests.length < quests) await people.start();
  const ms = await timeToGreen(stage, people);
  await rest(stage);
  const tasks = people.quests.flatMap(({ number }) => stage.ledger(repo, number)?.quest?.tasks ?? []);
  const runs = [...repo.runs.values()];
  return {
    ...trafficOf(stage),
    minutes: ms / MINUTE,
    tasksDone: tasks.filter(({ state }) => state === "done").length,
    issuesClosed: tasks.filter(({ issue }) => issue && repo.issues[issue.number - 1]?.closed).length,
    failedJobs: runs.filter(({ conclusion }) => conclusion !== "success").length,
    unfinishedChecks: [...repo.checkRunsBySha.values()].flat().filter(({ conclusion }) => !conclusion).length,
  };
}

async function cosmetics(stage: Stage, ms: number): Promise<Figures> {
  const repo = await stage.addRepository("app");
  const people = new People(stage, repo);
  stage.network.delay = ({ isCosmetic }) => (isCosmetic ? ms : 50);
  await stage.hubs.start();
  await people.start();
  const seconds = (await timeToGreen(stage, people)) / SECOND;
  await rest(stage);
  return { ...trafficOf(stage), seconds };
}

/** One repository has more to do than an hour's writes allow. Then a quest starts in another. */
async function noisyNeighbour(stage: Stage): Promise<Figures> {
  const [loud, quiet] = [await stage.addRepository("loud"), await stage.addRepository("quiet")];
  const [crowd, people] = [new People(stage, loud), new People(stage, quiet)];
  await stage.hubs.start();
  while (crowd.quests.length < 30) await crowd.start();
  await sleep(12 * MINUTE);
  await people.start();
  const minutes = (await timeToGreen(stage, people)) / MINUTE;
  const loudWaiting = crowd.quests.filter((issue) => !crowd.isGreen(issue)).length;
  return { ...trafficOf(stage), minutes, loudWaiting };
}

async function idle(stage: Stage): Promise<Figures> {
  const { hubs, network, world } = stage;
  const repo = await stage.addRepository("app");
  const people = new People(stage, repo);
  const hub = await hubs.start();
  while (people.quests.length < 3) await people.start();
  await rest(stage);
  await sleep(2 * MINUTE);
  const before = { counted: network.counts.counted, tokens: new Set(world.tokens.keys()) };
  await sleep(2 * HOUR);
  const tokens = [...world.tokens.keys()].filter((token) => !before.tokens.has(token)).length;
  // Each token also lists the installation's repositories.
  const counted = network.counts.counted - before.counted - tokens;

  const [sofar, written] = [network.counts.counted, network.limits.writes.length];
  hubs.kill(hub);
  await rest(stage);
  return {
    tokens,
    counted,
    restart: network.counts.counted - sofar,
    rewritten: network.limits.writes.length - written,
  };
}

async function timeToGreen(stage: Stage, people: People): Promise<number> {
  const began = Date.now();
  while (!people.quests.every((issue) => people.isGreen(issue))) {
    await sleep(SECOND);
    if (Date.now() - began > 6 * HOUR) stage.violate("Promise 8: A quest has no green gate after six hours.");
  }
  return Date.now() - began;
}

async function rest(stage: Stage): Promise<void> {
  await settle(stage, 3 * HOUR);
  for (const repo of stage.repos) checkAtRest(stage, repo);
}

function trafficOf({ network: { counts, limits }, hubs }: Stage): Figures {
  return { ...counts, writes: limits.writes.length, warnings: hubs.warnings.length };
}
