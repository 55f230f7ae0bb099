// What the scripted agents and the worker's chores make of each duty.
import { randomUUID } from "node:crypto";
import type { Assignment, ChangedFile, Duty, Finish } from "../../../core/messages.ts";
import { checksOf, nameOf } from "../../../core/verify.ts";
import { type Files, MemoryStore } from "./memory-git.ts";
import { POISON } from "./promises.ts";
import type { Worker } from "./worker.ts";

export interface Agents {
  tasks: [least: number, most: number];
  ms: [least: number, most: number];
  /** The odds of each thing that sends work back, or makes it meet other work. */
  whims: number;
}

const SHARED = "shared.txt";

export async function perform(worker: Worker, duty: Duty): Promise<Finish["outcome"]> {
  const { stage, repo } = worker;
  const { dice, agents } = stage;
  const git = new MemoryStore(repo.git);
  const passed = checksOf(duty.rules.config.verify).map(nameOf);
  if (duty.kind === "verify") return { result: null, verification: { tree: git.treeOf(duty.commit), passed } };
  if (duty.kind === "merge") {
    const { files, conflicts } = git.merge(duty.onto, duty.commit, duty.parent);
    if (conflicts.length > 0) stage.count("merge conflict");
    return { merge: { ...(await change(git, duty.onto, files)), conflicts } };
  }
  if (duty.kind === "implement") return await implement(worker, duty, git);

  await worker.spend(dice.between(...agents.ms));
  if (stage.strikes("agent crashed")) return { failure: "crash", detail: "It crashed." };
  if (duty.kind === "plan") return { result: { tasks: plan(worker, duty) } };
  const isPoisoned = [...git.files(duty.commit).values()].some((text) => text.includes(POISON));
  if (isPoisoned || dice.chance(agents.whims)) {
    if (duty.kind === "security") stage.count("security rejected");
    const findings = [{ path: SHARED, line: 1, severity: "high", message: "This is unsafe." }];
    return { result: { verdict: "request_changes", summary: "Not yet.", findings } };
  }
  if (duty.kind === "security" && !worker.isStopping) stage.promises.approved(duty.commit, duty.parent);
  const evidence = duty.task?.acceptance.map(() => "It is met.");
  return { result: { verdict: "approve", summary: "Fine.", evidence } };
}

function plan({ stage: { dice, agents } }: Worker, { id }: Assignment): object[] {
  return Array.from({ length: dice.between(...agents.tasks) }, (_, n) => ({
    id: `t${id}-${n}`,
    title: `Do part ${n}`,
    description: "Do it.",
    depends_on: n > 0 && dice.chance(0.5) ? [`t${id}-${dice.between(0, n - 1)}`] : [],
  }));
}

/** Each checkpoint adds a line to the task's own file, by which lost work can be told. */
async function implement(worker: Worker, duty: Assignment, git: MemoryStore): Promise<Finish["outcome"]> {
  const { stage, hub } = worker;
  const { dice, agents, promises } = stage;
  const files = git.files(duty.commit);
  const path = promises.fileOf(worker, duty);
  for (const conflicted of duty.task?.conflicts ?? []) {
    files.set(conflicted, (files.get(conflicted) ?? "").replace(/^[<=>]{7}\n/gm, ""));
  }
  if (dice.chance(2 * agents.whims)) files.set(SHARED, `${dice.hex(8)}\n`);
  let tree = "";
  for (let left = dice.chance(2 * agents.whims) ? 2 : 1; left > 0 && !worker.isStopping; left--) {
    await worker.spend(dice.between(...agents.ms));
    const line = `${dice.hex(8)}\n`;
    files.set(path, (files.get(path) ?? "") + line);
    const checkpoint = await change(git, duty.parent, files);
    const kept = promises.saving(worker, duty, path, line);
    await hub.checkpoint({ assignment: duty.id, ...checkpoint, leftOut: [] });
    kept();
    ({ tree } = checkpoint);
  }
  if (stage.strikes("agent crashed")) return { failure: "crash", detail: "It crashed." };
  if (!worker.isStopping && dice.chance(agents.whims / 2)) {
    const question = { to: "human", question: "Which one?" };
    const reply = await hub.callTool({ assignment: duty.id, id: randomUUID(), name: "ask", arguments: question });
    if (reply.ok) stage.count("agent asked a person");
    if (reply.ok) return { asked: true };
  }
  const failed = dice.chance(agents.whims / 2) ? { command: "test", output: "It fails." } : undefined;
  return {
    result: { summary: "Done." },
    verification: { tree, passed: failed ? [] : checksOf(duty.rules.config.verify).map(nameOf), failed },
  };
}

async function change(git: MemoryStore, parent: string, files: Files): Promise<{ tree: string; files: ChangedFile[] }> {
  const before = git.files(parent);
  const written = [...files].filter(([path, text]) => before.get(path) !== text);
  return {
    tree: await git.writeTree(files),
    files: [
      ...written.map(([path, text]) => ({ path, mode: "100644", content: btoa(text) }) as const),
      ...[...before.keys()].flatMap((path) => (files.has(path) ? [] : [{ path, deleted: true } as const])),
    ],
  };
}
