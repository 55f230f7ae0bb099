// Turns a test's functions into a `command` agent. They run in the sandbox, so they can use nothing from the test's scope.
import type * as Fs from "node:fs";

export interface Agent {
  prompt: string;
  task: string;
  round: number;
  fs: typeof Fs;
  /** A line that the test can read back with `said()`. */
  say(value: unknown): void;
  write(path: string, content: string | Uint8Array): void;
  sh(command: string): string;
  /** Runs the real `questline-tool`. */
  tool(name: string, input: object): { ok: boolean; output: string };
  plan(...tasks: object[]): { ok: boolean; output: string };
  done(summary?: string): void;
  approve(more?: object): void;
  reject(summary: string, findings?: object[]): void;
  /** Works on until the job is stopped. */
  hang(): Promise<void>;
}

export type Script = Partial<Record<"plan" | "implement" | "review" | "security", (agent: Agent) => unknown>>;

const OBLIGING: Required<Script> = {
  plan: (agent) => agent.plan({ id: "greet", acceptance: ["greet.txt says hello"] }),
  implement: (agent) => {
    agent.write(`${agent.task}.txt`, "hello\n");
    agent.done();
  },
  review: (agent) => agent.approve(),
  security: (agent) => agent.approve(),
};

/** Writes half of its work and hangs, and is done once it finds that half again. */
export const INTERRUPTED = {
  implement: async (agent) => {
    if (agent.fs.existsSync("half.txt")) return agent.done();
    agent.write("half.txt", "half\n");
    return await agent.hang();
  },
} satisfies Script;

export function agentSource(script: Script) {
  const steps = Object.entries({ ...OBLIGING, ...script }).map(([kind, step]) => `${kind}: ${String(step)}`);
  return `const fs = require("node:fs"), { dirname } = require("node:path"), { spawnSync } = require("node:child_process");
const { QUESTLINE_ASSIGNMENT: kind, QUESTLINE_TASK: task, QUESTLINE_ROUND: round } = process.env;
const prompt = fs.readFileSync(0, "utf8");
const print = (tag, value) => fs.writeSync(1, tag + " " + JSON.stringify(value) + "\\n");
const run = (program, args, input) => {
  const { status, stdout, stderr } = spawnSync(program, args, { input, encoding: "utf8" });
  return { ok: status === 0, output: stdout + stderr };
};
const tool = (name, input) => run("questline-tool", [name, "-"], JSON.stringify(input));
// The shorthands post what questline-tool would post, through bash, which saves a start of Node in every run.
const command = process.env.PATH.split(":").map((dir) => dir + "/questline-tool").find(fs.existsSync);
const [, port, route] = fs.readFileSync(command, "utf8").match(/127.0.0.1:(\\d+)([\\w/-]+)/);
const post = (name, input) => {
  const body = JSON.stringify(input);
  const head = ["POST " + route + "?name=" + name + " HTTP/1.0", "content-length: " + Buffer.byteLength(body)];
  const socket = "exec 3<>/dev/tcp/127.0.0.1/" + port + "; cat >&3; exec cat <&3";
  const { output } = run("bash", ["--norc", "-c", socket], [...head, "", body].join("\\r\\n"));
  const { ok, reason, result = {} } = JSON.parse(output.split("\\r\\n\\r\\n")[1]);
  return { ok, output: (ok ? JSON.stringify(result) : reason) + "\\n" };
};
print("RUN", kind);
for (const part of prompt.match(/[^]{1,2000}/g)) print("PROMPT", part);
({ ${steps.join(",\n")} })[kind]({
  prompt, task, round: Number(round), fs, tool,
  say: (value) => print("SAID", value),
  write: (path, content) => (fs.mkdirSync(dirname(path), { recursive: true }), fs.writeFileSync(path, content)),
  sh: (command) => run("sh", ["-c", command]).output,
  plan: (...tasks) => post("plan_submit", { tasks: tasks.map((each) => ({ title: "Write " + each.id, description: "Write it.", ...each })) }),
  done: (summary = "Wrote it.") => post("task_complete", { summary }),
  approve: (more) => post("verdict_submit", { verdict: "approve", summary: "Looks right.", ...more }),
  reject: (summary, findings) => post("verdict_submit", { verdict: "request_changes", summary, findings }),
  hang: () => new Promise(() => { print("SAID", "hanging"); setInterval(() => {}, 1000); }),
});
`;
}

export interface AgentRun {
  kind: string;
  job: number;
  prompt: string;
  said: unknown[];
}

/** The worker repeats the end of a failed run's output. */
const QUOTED_AGAIN = /^No result.*\n(\|.*\n)*/gm;

/** What each run of the scripted agent printed, from the jobs' logs. */
export function agentRuns(logs: string[]) {
  const runs: AgentRun[] = [];
  for (const [job, log] of logs.entries()) {
    for (const [, tag, json] of log.replace(QUOTED_AGAIN, "").matchAll(/^\| (RUN|PROMPT|SAID) (.*)$/gm)) {
      const value = JSON.parse(json!);
      if (tag === "RUN") runs.push({ kind: value, job, prompt: "", said: [] });
      else if (tag === "PROMPT") runs.at(-1)!.prompt += value;
      else runs.at(-1)!.said.push(value);
    }
  }
  return runs;
}
