// Made-up quests in every state, as a busy team's board would have them.
import { sum } from "../../core/budget.ts";
import { Ledger } from "../../core/ledger.ts";
import { NOTHING } from "../../core/records.ts";
import { ROLES } from "../../core/roles.ts";
import { newTask } from "../../core/task.ts";
import { puppet } from "../support/puppet.ts";
import { at, held } from "../support/story.ts";
import { storeLedgers } from "./ledgers.ts";

export const MARKUP = `<img src=x onerror=alert(1)><a href="https://example.com">${"W".repeat(90)}</a>`;
const MODELS = { lead: "claude-opus-4-1", security: "claude-opus-4-1", reviewer: "gpt-5" };
const DAY = 1440;

const ago = (minutes: number) => Date.now() - minutes * 60_000;
const task = (id: string, title: string, more = {}) =>
  newTask({ id, title, description: `${title}, as the billing module does.`, acceptance: ["The tests pass"], ...more });
const done = (length: number) => Array.from({ length }, (_, n) => task(`t${n}`, `Step ${n + 1}`, { state: "done" }));

/** Each step is `agent kind task result`, then its minutes and dollars. They follow each other in one job. */
function attempts(job: string, began: number, ...steps: [string, number, number][]) {
  return steps.map(([words, minutes, cost_usd], n) => {
    const [agent, kind, id, result] = words.split(" ");
    const spent = {
      ...NOTHING,
      agent_runs: 1,
      tokens: Math.round(cost_usd * 610_000),
      cost_usd,
      runner_minutes: minutes,
    };
    const about = { agent, kind, task: id === "-" ? null : id, result, model: MODELS[agent!] ?? "claude-sonnet-4-5" };
    return { id: n + 1, job, run: 100, ...about, at: ago(began), until: ago((began -= minutes)), spent };
  });
}

function message(id: string, from: string[], to: string[], text: string, replyTo: string | null = null) {
  const [sender, reader] = [from, to].map(([agent, id]) => ({ agent, task: id }));
  return { id, from: sender, to: reader, text, at: ago(9), isAsk: false, replyTo, on: null, readBy: 1, wokeAt: null };
}

function question(agent: string, id: string, text: string) {
  const unset = { path: null, line: null, thread: null, answer: null };
  return { id: "q1", agent, kind: "implement", task: id, assignment: 1, text, at: ago(8), ...unset };
}

function galleryFrom(base) {
  const { head } = base.quest;
  const { commit } = head;
  const quest = (number: number, title: string, own: object, more) => {
    const spent = more.attempts.reduce((all, each) => sum(all, each.spent), NOTHING);
    const label = { ...base.quest.label, at: more.attempts[0].at };
    const fresh = { number, request: { ...base.request, title }, jobs: [], intents: [], spent };
    return Ledger.parse({ ...base, ...fresh, ...more, quest: { ...base.quest, label, ...own } });
  };
  const job = (agent: string, kind: string, id: string, began: number, leases?: string[]) => {
    const assignment = { id: 50, kind, agent, task: id, commit, parent: commit, leases };
    return { ...base.jobs[0], attempt: "live", at: ago(began), claimedAt: ago(began), assignment };
  };
  const review = (findings: object[]) => {
    const rest = { seal: "", model: null, summary: "", postedOn: null, approved: findings.length === 0 };
    return { head: commit, mergeBase: commit, required: "security", agent: "security", findings, ...rest };
  };
  const pull = (number: number, open: boolean) => ({ number, head: commit, mergeBase: commit, open });
  const child = { name: "load-tester", role: "qa", objective: "Measures the API under load.", prompt: "", by: "qa" };
  const { permissions } = ROLES.qa;
  const formula =
    "A customer's name that starts with = runs as a formula in a spreadsheet. Put an apostrophe before it.";

  return [
    quest(
      142,
      "Add CSV export to invoices",
      {
        tasks: [
          task("format", "Define the export format", { state: "done", agent: "dev" }),
          task("api", "Stream rows from the API", { dependsOn: ["format"], agent: "payments", from: head }),
          task("ui", "Add the export button", { dependsOn: ["format"], agent: "dev", from: head }),
          task("tests", "Test exports of a million rows", { dependsOn: ["api"], role: "qa" }),
          task("docs", "Document the export", { dependsOn: ["tests", "ui"], role: "assistant" }),
        ],
        questions: [
          question("dev", "ui", "Should the export cover the current filter, or every invoice in the account?"),
        ],
        messages: [
          message("m1", ["dev", "ui"], ["payments", "api"], "Which URL will the export have?"),
          message("m2", ["payments", "api"], ["dev", "ui"], "GET /invoices.csv, with the list's parameters.", "m1"),
        ],
      },
      {
        jobs: [job("payments", "implement", "api", 14, ["src/billing/export/**"])],
        reviews: [review([{ severity: "high", path: "src/billing/export/row.ts", line: 31, message: formula }])],
        attempts: attempts(
          "first",
          31,
          ["lead plan - done", 3, 0.84],
          ["dev implement format done", 6, 1.1],
          ["reviewer review format changes_requested", 2, 0.3],
          ["dev implement format done", 4, 0.6],
          ["reviewer review format approved", 2, 0.2],
          ["dev implement ui asked", 6, 1.3],
        ),
      },
    ),
    quest(
      139,
      "Move sessions to Redis",
      {
        plan: "offered",
        assumptions: ["People stay signed in during the move."],
        tasks: [
          task("store", "Add a Redis session store"),
          task("deploy", "Provision Redis", { role: "devops" }),
          task("migrate", "Migrate live sessions", { dependsOn: ["store", "deploy"] }),
        ],
      },
      { stop: { reason: "plan" }, attempts: attempts("first", 70, ["lead plan - done", 4, 1.2]) },
    ),
    quest(
      137,
      "Upgrade the PDF renderer",
      { tasks: [task("upgrade", "Upgrade the renderer")] },
      {
        stop: { reason: "failed", kind: "implement", failure: "setup", detail: "$ npm ci\nnpm error code ERESOLVE" },
        attempts: attempts("first", 200, ["lead plan - done", 3, 0.5], ["dev implement upgrade setup", 1, 0]),
      },
    ),
    quest(
      144,
      "Rate-limit the public API",
      { tasks: [...done(1), task("limits", "Enforce the limits", { state: "review" })] },
      {
        jobs: [job("reviewer", "review", "limits", 2)],
        attempts: attempts("live", 20, ["dev implement limits done", 18, 2.7]),
      },
    ),
    ...["Retry failed webhooks", "Add a dark mode to the dashboard", "Drop the legacy importer"].map((title, n) =>
      quest(
        120 - n,
        title,
        { tasks: done(2 + n) },
        {
          ended: n === 2 ? "cancelled" : "merged",
          pull: pull(125 - n, false),
          attempts: [8, 6, 5, 4, 2, 1].flatMap((day) =>
            attempts(
              `day-${day}`,
              (9 * n + day) * DAY,
              [`${day % 2 ? "dev" : "qa"} implement t0 done`, 20, 1 + ((day * 7 + n * 3) % 5)],
              ["security security - approved", 4, 0.7],
            ),
          ),
        },
      ),
    ),
    // Markup, and a word too long for a phone, wherever a person or an agent can write.
    quest(
      666,
      MARKUP,
      {
        tasks: Array.from({ length: 12 }, (_, n) =>
          task(`t${n}`, MARKUP, { acceptance: [MARKUP], summary: MARKUP, dependsOn: n > 3 ? [`t${n >> 1}`] : [] }),
        ),
        questions: [question("dev", "t0", MARKUP)],
        messages: [message("m1", ["dev", "t0"], ["qa", "t1"], MARKUP)],
        requests: [
          {
            id: "r1",
            from: { agent: "qa", task: "t1" },
            child: { ...child, permissions, isStopped: false },
            task: null,
            reason: MARKUP,
            state: "open",
          },
        ],
      },
      {
        stop: { reason: "combined", output: `\`\`\`\n${MARKUP}` },
        reviews: [review([{ severity: "low", path: MARKUP, line: 1, message: MARKUP }])],
        attempts: attempts("first", 300, ["lead plan - done", 3, 0.1]),
      },
    ),
  ];
}

/** The ledgers begin as a real one, so that they keep up with its format. The one with markup is in `acme/website`. */
export async function busyBoard() {
  const it = await held({
    config: { targets: [{ cli: "claude", model: "claude-sonnet-4-5" }, { cli: "codex" }], budget: { cost_usd: 20 } },
    others: [{ fullName: "acme/website" }, { fullName: "acme/docs" }],
    files: {
      ".github/questline/agents/payments.yml":
        "role: specialist\nobjective: Knows the billing service and the card processor's API.\nmax_parallel: 2\n",
    },
  });
  await (await puppet(it, await it.start())).plan({ id: "a" });
  await it.hubSettles();
  const ledgers = galleryFrom(await it.ledger());
  // The hub would miss the ledger of an open issue.
  await it.as("writer").issues.update({ ...at, issue_number: 1, state: "closed" });
  await it.hubSettles();
  await storeLedgers(it.as("admin"), at, ledgers.slice(0, -1));
  await storeLedgers(it.as("admin"), { ...at, repo: "website" }, ledgers.slice(-1));
  return it;
}
