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
      .find((each) => !taken.has(each.runId) && String(each.inputs.attempt).startsWith(`${issue}-`));
    expect(job).toBeDefined();
    return job!;
  });
  taken.add(runId);
  const token = await it.github.faults.oidcToken({ run_id: runId, aud: it.hub.url });
  const first = await post(it, "claim", token, { protocol: 1, attempt: inputs.attempt, nonce: randomUUID() });
  const call = (name: string, body: object) => post(it, name, first.ticket, { assignment: worker.duty.id, ...body });

  const worker = {
    duty: first.assignment,
    tool: (name: string, input: object, id: string = randomUUID()) => call("tool", { id, name, arguments: input }),
    checkpoint: (tree: string, files: object[]) => call("checkpoint", { tree, files, leftOut: [] }),
    /** Resolves to the next duty. */
    async finish(result: object | null, verification?: object) {
      return (worker.duty = (await call("finish", { outcome: { result, verification } })).assignment);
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
