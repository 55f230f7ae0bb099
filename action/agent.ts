import { toolsOf } from "../agents/access.ts";
import type { Launch } from "../agents/adapters/adapter.ts";
import { CONFIRM_TOOL } from "../agents/confirm.ts";
import { buildResumePrompt } from "../agents/prompt.ts";
import type { AssignmentKind } from "../core/team.ts";
import { TOOL_ARGUMENTS } from "../core/tools.ts";
import { keepConversation, openConversation } from "./conversation.ts";
import { outcomeOf } from "./ending.ts";
import { type AgentWork, early } from "./job.ts";
import type { Outcome } from "./outcome.ts";
import { type Ran, runInSandbox } from "./run.ts";
import type { RunOptions, Service } from "./sandbox/index.ts";
import { type Choice, prepareLaunch, serveLogins } from "./target.ts";
import { Relay } from "./tools/relay.ts";
import { installToolCommand, serveTools } from "./tools/server.ts";
import { awaitHang } from "./watch/hang.ts";
import { StatusLine } from "./watch/status.ts";
import { Transcript } from "./watch/transcript.ts";
import type { Copy } from "./workspace/index.ts";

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
  /** For a security review. A conversation about one part must never give the verdict on another. */
  part?: { review: string; number: number; of: number };
}

/** Runs the agent to its end. Only a closing call that the hub accepted makes a result. */
export async function runAgent(work: AgentWork, run: AgentRun): Promise<Outcome> {
  const { choice, copy, readOnly, named, secrets, part, ...launch } = run;
  const { job, assignment, reporter, sandbox, meter, notes } = work;
  const { adapter } = choice;
  const conversation = openConversation(job, assignment, run);
  const resume = conversation.session;
  const transcript = new Transcript(work, adapter, conversation.costUsd);
  const status = new StatusLine(work, () => transcript.facts());
  const relay = new Relay(job, assignment, ({ name, arguments: args }) => {
    // Other CLIs print their own calls.
    if (adapter.door === "shell") job.log.toolCall(assignment.agent.name, name);
    // Also one that the hub refused for coming too soon.
    const note = name === "task_update" && TOOL_ARGUMENTS.task_update.safeParse(args).data?.note;
    if (note) notes.add(note);
  });
  reporter.measure = () => ({ usage: meter.usage, status: status.text });
  const services: Service[] = [];

  try {
    const tools = await serveTools(sandbox, relay, assignment.tools);
    services.push(tools.service);
    const access = await serveLogins(work, choice, () => ({ admit: (request) => meter.admit(request) }));
    services.push(...access.services);
    const usesShell = adapter.door === "shell";
    // The MCP library loads while the CLI starts.
    if (!usesShell) tools.loadMcp();
    const invocation = prepareLaunch(work, choice, copy, {
      ...launch,
      ...(resume && { resume, prompt: buildResumePrompt(assignment) }),
      state: conversation.state,
      logins: access.logins,
      mcpUrl: tools.mcpUrl,
      confirmUrl: relay.confirmUrl && `${tools.callUrl}?name=${CONFIRM_TOOL}`,
      readable: [...Object.entries(named).map(([name, path]) => sandbox.placeOf(name, path)), ...readOnly],
    });
    const shown = [...readOnly, ...invocation.readOnly];

    const which = part && part.of > 1 ? ` part ${part.number} of ${part.of}` : "";
    reporter.step(STEPS[assignment.kind] + which);
    job.log.say(
      `${resume ? "Resuming" : "Starting"} ${assignment.agent.name} (${assignment.kind}${which}) with ${adapter.cli}`,
    );
    if (relay.confirmUrl && !adapter.holdsCalls)
      job.log.say(`--confirm cannot hold the tool calls of \`cli: ${adapter.cli}\`, so they run unasked.`);
    const ran = await runWatched(work, relay, {
      ...invocation,
      env: { ...secrets, ...invocation.env },
      copy,
      named,
      moreHosts: toolsOf(assignment).includes("web_fetch") ? assignment.rules.config.network.web_fetch : undefined,
      readOnlyTree: assignment.kind === "security",
      readOnly: usesShell ? [...shown, job.options.scripts.tool] : shown,
      path: usesShell ? [installToolCommand(job, tools.callUrl)] : [],
      services,
      onStart: () => status.start(),
      onLine: (_stream, line) => transcript.read(line),
    });
    const outcome = await outcomeOf(work, { ran, relay, transcript, rules: launch.rules });
    // A resume that failed to start names no session, so the try after it is a fresh one.
    const { session, sessionCostUsd: costUsd } = transcript;
    if ("failure" in outcome && adapter.resumes && session) {
      keepConversation(job, { ...conversation, session, costUsd }, copy);
    }
    return outcome;
  } finally {
    await Promise.all(services.map((service) => service.close()));
    await meter.settle();
    await status.close();
  }
}

/** Until it exits, lingers after its outcome, hangs, or the assignment is halted. */
async function runWatched(work: AgentWork, relay: Relay, options: Omit<RunOptions, "timeoutMs">): Promise<Ran> {
  const { assignment, halt, meter } = work;
  const ended = new AbortController();
  let lastOutputAt = Date.now();
  const onStart = (pid: number): void => {
    options.onStart?.(pid);
    const watched = {
      pid,
      tree: options.copy.tree,
      timeoutMs: assignment.rules.config.hang_timeout * 60_000,
      lastOutputAt: () => lastOutputAt,
      isWaiting: () => relay.inFlight > 0 || meter.isWaiting,
      lastCallAt: () => Math.max(relay.lastCallAt, meter.lastCallAt),
    };
    void early(awaitHang(watched, ended.signal).then((detail) => halt.stop({ failure: "hang", detail })));
  };
  try {
    const signal = AbortSignal.any([relay.graceOver, halt.signal]);
    return await runInSandbox(work, { ...options, signal, onStart, onOutput: () => (lastOutputAt = Date.now()) });
  } finally {
    ended.abort();
  }
}
