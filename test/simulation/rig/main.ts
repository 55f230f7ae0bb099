// The simulation's process. It prints one line of JSON for each seed or scenario that it is given.
import "./machine.ts";
import { createHash } from "node:crypto";
import { SCENARIOS } from "./scenarios.ts";
import { playSeed } from "./seed.ts";
import { type Outcome, Stage } from "./stage.ts";

export interface Result extends Outcome {
  name: string;
  /** Of the whole story. */
  digest: string;
}

const [mode, ...names] = process.argv.slice(2);
// What a process does only once, such as parsing the workflow, must not fall into the seed that happens to be first.
await playSeed(0);
for (const name of names) {
  const scenario = SCENARIOS[name];
  const outcome = scenario
    ? await Stage.play(-1 - Object.keys(SCENARIOS).indexOf(name), scenario.agents, scenario.script)
    : await playSeed(Number(name));
  const digest = createHash("sha1").update(outcome.story.join("\n")).digest("hex");
  const result: Result = { ...outcome, name, digest, story: mode === "stories" ? outcome.story : [] };
  console.log(JSON.stringify(result));
  if (mode === "first" && outcome.violation) break;
}
