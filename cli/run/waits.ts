// What a quest waits on a person for, asked at the prompt. Each answer becomes the command that a comment would hold.
import { commentFor } from "../../app/board/commands.ts";
import { explainStop } from "../../app/wording/stops.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import { approvalOf } from "../../core/orders/quest.ts";
import { openQuestions } from "../../core/questions.ts";
import type { Team } from "../../core/rules.ts";
import type { Stop } from "../../core/stop.ts";
import { isUnfinished, type Task } from "../../core/task.ts";
import { count, oneLine } from "../../core/text.ts";
import { KEY_ADVICE } from "./environment.ts";
import { plainText, setOff } from "./plain.ts";
import { isNo, isYes } from "./screen.ts";

/** No retry mends these: the environment and the config are read once. */
const LASTING = ["no_target", "no_secret", "auth", "setup", "sandbox", "nobody", "config", "base", "repository"];

export interface Wait {
  text: string;
  /** Without one, the run ends. */
  prompt?: string;
  /** Null ends the run, and undefined asks again. Throws a `Trouble` for text that a comment cannot carry whole. */
  command(answer: string): string | null | undefined;
}

export function waitOf(ledger: QuestLedger, team: Team): Wait | undefined {
  const [question] = openQuestions(ledger);
  if (question) {
    const about = question.path ? `, about ${oneLine(question.path)}` : "";
    return {
      text: `${question.agent} asks${about}:\n${setOff(question.text)}`,
      prompt: "Your answer:",
      command: (answer) => commentFor("answer", question.id, answer),
    };
  }
  const request = ledger.quest.requests.find(({ state }) => state === "open");
  if (request) {
    const { id, from, child, task, reason } = request;
    const said = setOff([child.objective, reason, task].filter(Boolean).join("\n"));
    return {
      text: `${from.agent} asks for another agent, the ${child.role} ${child.name}:\n${said}`,
      prompt: "Add it? [y]es, [n]o, or say why not:",
      command: (answer) =>
        isYes(answer) ? `/quest accept ${id}` : commentFor("decline", id, isNo(answer) ? undefined : answer),
    };
  }
  return ledger.stop ? stopWait(ledger, ledger.stop, team) : undefined;
}

function stopWait(ledger: QuestLedger, stop: Stop, team: Team): Wait {
  const { tasks, assumptions } = ledger.quest;
  const approve = `/quest approve ${approvalOf(ledger)}`;
  const revise = (answer: string): string => commentFor("revise", undefined, answer);
  if (stop.reason === "plan") {
    const planned = tasks.filter(isUnfinished);
    const assumed = assumptions.length > 0 ? ["It assumes:", setOff(assumptions.join("\n"))] : [];
    return {
      text: [`The plan has ${count(planned.length, "task")}:`, ...planned.map(taskLines), ...assumed].join("\n"),
      prompt: "Go ahead? [y]es, [n]o, or say what to change:",
      command: (answer) => (isYes(answer) ? approve : isNo(answer) ? "/quest reject" : revise(answer)),
    };
  }
  const rules = { ...team, commit: "", hasWorkflow: true, hasOtherWorkflows: false, mayWriteWorkflows: true };
  const { headline, details } = explainStop(ledger, stop, { url: "", rules });
  const text = `${headline}.\n\n${plainText(details)}`;
  const causes = [stop, ...tasks.flatMap((task) => task.stop ?? [])].map((each) =>
    each.reason === "failed" ? each.failure : each.reason,
  );
  if (causes.some((cause) => LASTING.includes(cause))) {
    const advice = [
      causes.some((cause) => ["no_target", "no_secret", "auth"].includes(cause)) &&
        "Here a repository secret is an environment variable. Any but a model key also needs --secret NAME.",
      causes.includes("no_target") && KEY_ADVICE,
    ];
    return { text: [text, ...advice].filter(Boolean).join("\n\n"), command: () => null };
  }
  if (stop.reason === "budget") {
    if (stop.scope !== "quest") return { text, command: () => null };
    return {
      text,
      prompt: `Add to \`${stop.measure}\`? An amount, or [n]o:`,
      command: (answer) => (isNo(answer) ? null : `/quest budget ${stop.measure} +${answer.replace(/^\+/, "")}`),
    };
  }
  const [prompt, yes] =
    stop.reason === "protected" ? ["Accept these changes?", approve] : ["Try again?", "/quest retry"];
  const takesAdvice = ["tasks", "combined", "findings", "protected"].includes(stop.reason);
  return {
    text,
    prompt: `${prompt} [y]es, [n]o${takesAdvice ? ", or say what to change" : ""}:`,
    command: (answer) => (isYes(answer) ? yes : isNo(answer) ? null : takesAdvice ? revise(answer) : undefined),
  };
}

function taskLines({ id, title, description, agent, role, dependsOn, acceptance }: Task): string {
  const after = dependsOn.length > 0 ? `, after ${dependsOn.join(", ")}` : "";
  const details = [description, ...acceptance.map((criterion) => `- ${criterion}`)].join("\n");
  return `- ${oneLine(`${id}: ${title} (${agent ?? role}${after})`)}\n${setOff(details)}`;
}
