// Each cell of the roles' table, as the hub answers a worker that tries it.
import { expect, test } from "vitest";
import { puppet } from "../support/puppet.ts";
import { held, rested, type Story } from "../support/story.ts";

const AGENTS = ".github/questline/agents";
const task = (id: string, more = {}) => ({ id, title: "Do it", description: "Do it.", ...more });
const FILE = { path: "a.txt", mode: "100644", content: "aGVsbG8K" };

const TABLE = {
  // create, assign, approve, spawn, skills, depth, edits
  lead: [true, true, true, true, true, 3, false],
  dev: [true, true, false, false, false, 1, true],
  specialist: [true, false, false, false, false, 1, true],
  assistant: [true, true, false, false, true, 1, true],
  reviewer: [true, true, false, false, false, 1, false],
  qa: [true, false, false, false, true, 1, true],
  security: [false, true, true, false, true, 1, false],
  devops: [true, false, false, false, true, 1, true],
} as const;

/** A worker whose assignment is the first of a chain of two tasks, with this agent. */
async function working(it: Story, agent: string) {
  const worker = await puppet(it, await it.start());
  await worker.plan(task("own", { agent }), task("later", { depends_on: ["own"] }));
  expect(worker.duty).toMatchObject({ kind: "implement", agent: { name: agent } });
  return worker;
}

test("each role creates, assigns, spawns, proposes skills and edits files only as the table says", async () => {
  const it = await held();
  for (const [role, [create, assign, , spawn, skills, , edits]] of Object.entries(TABLE)) {
    const worker = await working(it, role);
    const tries = {
      task_create: [create, task("more")],
      task_assign: [assign, { task: "later", agent: "qa" }],
      agents_spawn: [spawn, { name: "second", role: "dev", objective: "Helps." }],
      skill_propose: [skills, { name: "notes", content: "Take notes.", reason: "It helps." }],
    } as const;
    for (const [name, [isAllowed, input]] of Object.entries(tries)) {
      const answer = await worker.tool(name, input);
      expect([role, name, answer.ok, worker.duty.tools.includes(name)]).toEqual([role, name, isAllowed, isAllowed]);
      expect(answer.reason ?? "lacks the permission").toContain("lacks the permission");
    }
    // Naming an agent for a new task is assigning it.
    expect([role, (await worker.tool("task_create", task("named", { agent: "devops" }))).ok]).toEqual([
      role,
      create && assign,
    ]);
    // The tree is wrong on purpose: only an agent that may edit gets as far as that check.
    const { message } = await worker.checkpoint("0".repeat(40), [FILE]);
    expect(message).toContain(edits ? "as the worker had it" : `${role} may not change files`);
  }
});

test("each role's subtasks go as deep as the table says, and no deeper", async () => {
  const files = { [`${AGENTS}/guard.yml`]: "role: security\npermissions: {can_create_tasks: true}\n" };
  const it = await held({ files, config: { approve_plan: "never" } });
  for (const [role, [, , , , , most]] of Object.entries(TABLE)) {
    // Security creates no tasks, so its depth shows only where a file lets it.
    const agent = role === "security" ? "guard" : role;
    const worker = await puppet(it, await it.start());
    await worker.plan(task("level-0", { agent }));
    let depth = 0;
    for (
      ;
      (
        await worker.tool(
          "task_create",
          task(`level-${depth + 1}`, { report_only: true, depends_on: [`level-${depth}`] }),
        )
      ).ok;
      depth++
    ) {
      // The lead's own tasks need no plan.
      if (role === "lead") await worker.tool("task_assign", { task: `level-${depth + 1}`, agent });
      if ((await worker.pass()).kind === "plan") await worker.plan(task(`level-${depth + 1}`, { agent }));
    }
    expect([role, depth]).toEqual([role, most]);
  }
});

test("only a role that can approve is asked to, and a lead's approval never stands in for security's", async () => {
  const it = await held();
  for (const [role, [, , approves]] of Object.entries(TABLE)) {
    await it.configure({ gate: { require: [role] } });
    await it.branch(role);
    await it.commit(role, "a.txt", role);
    const { number } = await it.openPull(role);
    const worker = await puppet(it, number);
    expect(worker.duty.agent.name).toBe("security");
    const next = await worker.finish({ verdict: "approve", summary: "Safe." });
    expect([role, next?.agent.name]).toEqual([role, role === "lead" ? "lead" : undefined]);
    if (next) await worker.finish({ verdict: "approve", summary: "Wanted." });
    await it.hubSettles();
    expect([role, (await it.gate(number))!.state]).toEqual([role, approves ? "success" : "failure"]);
  }
});

test("an agent's file overrides its role's permissions, and a change to it counts from the next call", async () => {
  const file = `${AGENTS}/tester.yml`;
  const it = await held({
    files: { [file]: "role: QA\npermissions: {can_assign_tasks: true, can_create_tasks: false}\n" },
  });
  const worker = await working(it, "tester");
  expect((await worker.tool("task_create", task("more"))).ok).toBe(false);
  expect((await worker.tool("task_assign", { task: "later", agent: "devops" })).ok).toBe(true);
  await it.commit("main", file, "role: qa\n");
  expect(await worker.tool("task_assign", { task: "later", agent: "qa" })).toMatchObject({ ok: false });
  expect((await it.ledger()).quest.tasks).toMatchObject([{ id: "own" }, { id: "later", agent: "devops" }]);
});

test("nobody grants more than they hold, and a repeated call is acted on once", async () => {
  const it = await held({
    files: { [`${AGENTS}/lead.yml`]: "permissions: {can_approve: false, max_subtask_depth: 1}\n" },
  });
  const worker = await puppet(it, await it.start());
  const child = { name: "Second Dev", role: "dev", objective: "Helps." };
  for (const permissions of [{ can_approve: true }, { max_subtask_depth: 2 }]) {
    expect((await worker.tool("agents_spawn", { ...child, permissions })).reason).toContain(
      "Nobody grants more than they hold",
    );
  }
  expect((await worker.tool("agents_spawn", { ...child, role: "security" })).ok).toBe(false);
  const first = await worker.tool("agents_spawn", child, "same");
  expect([first.ok, await worker.tool("agents_spawn", child, "same")]).toEqual([true, first]);
  expect(await worker.plan(task("a", { agent: "second dev" }))).toMatchObject({ agent: { name: "second-dev" } });
});

test("nobody approves their own work", async () => {
  const it = await rested({
    files: { [`${AGENTS}/architect.yml`]: "role: specialist\npermissions: {can_approve: true}\n" },
    config: { gate: { require: ["architect"] } },
    script: { plan: (agent) => agent.plan({ id: "a", agent: "architect" }) },
  });
  expect(await it.pulls()).toEqual([]);
  expect(it.runs("security")).toHaveLength(1);
  expect(await it.status()).toMatch(/needs the approval of `architect`[^]*stayed out of the work/);
});
