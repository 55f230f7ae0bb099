// A worker played by hand, against the real hub, while the real job waits in the queue. It can say what no agent would.
import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { eventually, type Story } from "./story.ts";

export async function post(it: Story, name: string, token: string, body: unknown) {
  const init = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
  const response = await fetch(`${it.hub.url}/worker/${name}`, init);
  return { status: response.status, ...(await response.json()) };
}

const claimed = new WeakMap<Story, Set<number>>();

/** Claims an issue's next job. Jobs must be held. */
export async function puppet(it: Story, issue = 1) {
  const taken = claimed.get(it) ?? new Set();
  claimed.set(it, taken);
  const { runId, inputs } = await eventually(() => {
    const job = it.github
      .jobs()
      .find(
        (each) =>
          !taken.has(each.runId) && each.status === "queued" && String(each.inputs.attempt).startsWith(`${issue}-`),
      );
    expect(job).toBeDefined();
    return job!;
  });
  taken.add(runId);
  const token = await it.github.faults.oidcToken({ run_id: runId, aud: it.hub.url });
  const first = await post(it, "claim", token, { protocol: 1, attempt: inputs.attempt, nonce: randomUUID() });
  const call = (name: string, body: object) => post(it, name, first.ticket, { assignment: worker.duty.id, ...body });

  const worker = {
    runId,
    ticket: first.ticket as string,
    duty: first.assignment,
    tool: (name: string, input: object, id: string = randomUUID()) => call("tool", { id, name, arguments: input }),
    progress: (more: object) => call("progress", { step: "working", activity: [], ...more }),
    async fail(failure: string, more: object = {}, beside: object = {}) {
      return (worker.duty = (
        await call("finish", { outcome: { failure, detail: "It stopped.", ...more }, ...beside })
      ).assignment);
    },
    async asked() {
      return (worker.duty = (await call("finish", { outcome: { asked: true } })).assignment);
    },
    checkpoint: (tree: string, files: object[]) => call("checkpoint", { tree, files, leftOut: [] }),
    /** Resolves to the next duty. */
    async finish(result: object | null, verification?: object, beside: object = {}) {
      return (worker.duty = (
        await call("finish", {
          outcome: { result, verification },
          about: { ...worker.duty, agent: worker.duty.agent?.name ?? "" },
          ...beside,
        })
      ).assignment);
    },
    plan: (...tasks: object[]) =>
      worker.finish({ tasks: tasks.map((task) => ({ title: "Do it", description: "Do it.", ...task })) }),
    /** Ends an implementation that changed nothing. */
    async pass() {
      const tree = await it.readGit("rev-parse", `${worker.duty.commit}^{tree}`);
      return worker.finish({ summary: "Nothing to do." }, { tree, passed: [] });
    },
  };
  return worker;
}

export type Puppet = Awaited<ReturnType<typeof puppet>>;

/** A quest with one task for each of these agents, all at work at once. The tasks are `t0`, `t1` and so on. */
export async function crew(it: Story, ...agents: string[]) {
  const issue = await it.start();
  const workers = [await puppet(it, issue)];
  await workers[0]!.plan(...agents.map((agent, n) => ({ id: `t${n}`, agent })));
  while (workers.length < agents.length) workers.push(await puppet(it, issue));
  return workers as [Puppet, Puppet, Puppet, Puppet, Puppet, Puppet, ...Puppet[]];
}
