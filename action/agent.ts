import { toolsOf } from "../agents/access.ts";
import { type Launch, RULES, type Stop } from "../agents/adapters/adapter.ts";
import type { AssignmentKind } from "../core/team.ts";
import { cut } from "../core/text.ts";
import { CLOSING_TOOL } from "../core/tools.ts";
import type { Work } from "./job.ts";
import type { Outcome } from "./outcome.ts";
import { OutputTail, type Ran, runInSandbox, timeLimitAdvice } from "./run.ts";
import type { Service } from "./sandbox/index.ts";
import { type Choice, newState, prepareLaunch, serveLogins } from "./target.ts";
import { Relay } from "./tools/relay.ts";
import { installToolCommand, serveTools } from "./tools/server.ts";
import type { Copy } from "./workspace/index.ts";

const OUTPUT_CHARS = 3_000;
const REFUSAL_CHARS = 6_000;
/** Shown after the agent's name. */
const STEPS: Record<AssignmentKind, string> = {
  plan: "planning",
  implement: "working",
  review: "reviewing",
  security: "reviewing",
};

export interface AgentRun extends Pick<Launch, "prompt" | "program" | "rules" | "directories"> {
  choice: Choice;
  copy: Copy;
  readOnly: string[];
  /** Its skills and the quest's other repositories. */
  named: Record<string, string>;
  secrets: Record<string, string>;
}

/** Runs the agent to its end. Only a closing call that the hub accepted makes a result. */
export async function runAgent(work: Work, run: AgentRun): Promise<Outcome> {
  const { choice, copy, readOnly, named, secrets, ...launch } = run;
  const { job, assignment, reporter, sandbox } = work;
  const { adapter } = choice;
  const relay = new Relay(job, assignment);
  const output = new OutputTail(OUTPUT_CHARS);
  const services: Service[] = [];
  let reported: Stop | undefined;

  function onLine(_stream: string, line: string): void {
    for (const event of adapter.parseLine(line)) {
      if (event.type === "stop") reported = event.stop;
      else if (event.type === "model") reporter.target.model = event.model;
      else if (event.type === "activity" || event.type === "output") {
        // Again, now that the CLI's own encoding is off.
        const text = job.redactor.text(event.text);
        output.add(text);
        job.log.quote(text);
        if (event.type === "activity") reporter.activity(text);
      }
    }
  }

  try {
    const tools = await serveTools(sandbox, relay, assignment.tools);
    services.push(tools.service);
    const access = await serveLogins(work, choice);
    services.push(...access.services);
    const usesShell = adapter.door === "shell";
    // The MCP library loads while the CLI starts.
    if (!usesShell) tools.loadMcp();
    const granted = toolsOf(assignment);
    const invocation = prepareLaunch(work, choice, copy, {
      ...launch,
      state: newState(),
      logins: access.logins,
      mcpUrl: tools.mcpUrl,
      readable: [...Object.entries(named).map(([name, path]) => sandbox.placeOf(name, path)), ...readOnly],
    });
    const shown = [...readOnly, ...invocation.readOnly];

    reporter.step(STEPS[assignment.kind]);
    job.log.say(`Starting ${assignment.agent.name} (${assignment.kind}) with ${adapter.cli}`);
    const ran = await runInSandbox(work, {
      ...invocation,
      env: { ...secrets, ...invocation.env },
      copy,
      named,
      moreHosts: granted.includes("web_fetch") ? assignment.rules.config.network.web_fetch : undefined,
      readOnlyTree: assignment.kind === "security",
      readOnly: usesShell ? [...shown, job.options.scripts.tool] : shown,
      path: usesShell ? [installToolCommand(job, tools.callUrl)] : [],
      services,
      signal: relay.graceOver,
      onLine,
    });
    await relay.settle();
    if (relay.accepted) return { result: relay.accepted.arguments };

    const stop =
      stopOf(work, ran) ?? adapter.classifyExit({ code: ran.exitCode ?? undefined, output: output.text, reported });
    const detail = [
      `No \`${CLOSING_TOOL[assignment.kind]}\` call was accepted.`,
      relay.refusal && `The last tool call was refused: ${cut(relay.refusal, REFUSAL_CHARS)}`,
      ran.networkAdvice,
      stop.detail,
    ];
    const text = detail.filter(Boolean).join("\n");
    // People know the checkout by the name that their config gives it.
    return { ...stop, detail: launch.rules ? text.replaceAll(launch.rules, RULES) : text };
  } finally {
    await Promise.all(services.map((service) => service.close()));
  }
}

/** The endings that are the same for every CLI. */
function stopOf(work: Work, { timedOut, startError }: Ran): Stop | undefined {
  if (timedOut) return { failure: "timeout", detail: `The agent ran out of time. ${timeLimitAdvice(work)}` };
  if (!startError) return undefined;
  const advice = startError.endsWith("is not executable.")
    ? "Commit it after `chmod +x`, or put its interpreter first in `argv`."
    : "Check `targets` in .github/questline.yml.";
  return { failure: "crash", detail: `${startError} ${advice}` };
}
