// One seed: some minutes in which things go wrong, and then a maintainer who does what each stop asks for.
import { openQuestions } from "../../../core/questions.ts";
import type { Issue } from "../../../local/model/records.ts";
import { Dice } from "./dice.ts";
import { MINUTE, SECOND, sleep } from "./machine.ts";
import { People } from "./people.ts";
import { checkAtRest, settle } from "./rest.ts";
import { type Outcome, type Repo, Stage } from "./stage.ts";
import { DEEDS, FAULTS } from "./tally.ts";

const ROUNDS = 8;

export function playSeed(seed: number): Promise<Outcome> {
  const whims = new Dice(-seed).pick([0, 0.05, 0.2]);
  return Stage.play(seed, { tasks: [1, 1], ms: [200, 12 * SECOND], whims }, async (stage) => {
    const { dice, hubs } = stage;
    stage.agents.tasks[1] = dice.pick([1, 1, 3]);
    const config = {
      verify: dice.pick([[], ["test"]]),
      max_jobs: dice.pick([1, 20, 20]),
      approve_plan: dice.pick(["always", "auto", "auto", "auto", "auto"]),
      merge: dice.pick(["auto", "human", "human", "human"]),
      budget: { agent_runs: dice.pick([3, 400, 400, 400, 400]) },
    };
    const repo = await stage.addRepository("app", config);
    const people = new People(stage, repo);
    // Few kinds at a time, so that each can get far, and now and then all of them.
    const share = dice.pick([0.15, 0.3, 0.5, 1]);
    stage.odds = Object.fromEntries(Object.entries(FAULTS).filter(() => dice.chance(share)));
    stage.say(`${JSON.stringify(config)}; faults: ${Object.keys(stage.odds).join(", ")}`);
    await hubs.start();

    await sleep(dice.between(0, 2 * SECOND));
    await people.start();
    if (dice.chance(0.15)) await people.start();
    const span = dice.between(MINUTE, 3 * MINUTE);
    const deeds = Array.from({ length: dice.between(0, 6) }, async () => {
      await sleep(dice.between(0, span));
      // Most often in the middle of whatever the hub is doing.
      if (dice.chance(0.7)) await Promise.race([stage.network.nextWrite(), sleep(20 * SECOND)]);
      const deed = dice.pick(DEEDS);
      if (await people.act(deed)) stage.count(deed);
    });
    await Promise.all([...deeds, sleep(span)]);

    stage.odds = {};
    stage.agents.whims = 0;
    stage.say("THE FAULTS STOP");
    for (let round = 1; ; round++) {
      await settle(stage);
      checkAtRest(stage, repo);
      const open = people.quests.filter(({ number, closed }) => !(stage.ledger(repo, number)?.ended ?? closed));
      if (open.length === 0) break;
      if (round === ROUNDS) return stage.violate(`Promise 8: #${open[0]?.number} does not finish.`);
      for (const issue of open) await helpOn(stage, repo, people, issue);
    }
    for (const { number } of people.quests) {
      stage.count(stage.ledger(repo, number)?.ended === "merged" ? "quest merged" : "quest ended by a person");
    }
  });
}

async function helpOn(stage: Stage, repo: Repo, people: People, issue: Issue): Promise<unknown> {
  const ledger = stage.ledger(repo, issue.number);
  const pull = people.pullOf(issue);
  // The text was edited before the hub saw the label, and the hub has said so.
  if (!ledger?.quest) return await people.relabel(issue);
  const { quest, stop } = ledger;
  if (quest.pausedBy) return await people.comment(issue, "/quest resume");
  const [question] = openQuestions(ledger);
  if (stop) stage.count("quest stopped for a person");
  // A quest that stopped for another reason can have used its budget too, and the reply to a retry then says so.
  const isSpent = stop?.reason === "budget" || issue.comments.at(-1)?.body.includes("The budget is used up");
  if (isSpent) return await people.comment(issue, "/quest budget runs 100");
  if (stop) return await people.comment(issue, stop.reason === "plan" ? "/quest approve" : "/quest retry");
  if (pull && people.isGreen(issue)) return await people.merge(pull);
  if (question) return await people.comment(issue, `/quest answer ${question.id} The first.`);
  const rival = stage.openPulls(repo).find((other) => other !== pull && other.pull.headSha === pull?.pull.headSha);
  if (rival) return await people.close(rival);
  return stage.violate(`Promise 8: #${issue.number} has no job, no green gate and no question for a person.`);
}
