// The repository secrets that agents' files name. The workflow's `env` brings them into the job.
import { secretNameProblem } from "../agents/access.ts";
import type { Assignment, Duty } from "../core/messages.ts";
import { WORKFLOW_PATH } from "../core/names.ts";
import type { Job } from "./job.ts";
import { AssignmentFailed } from "./outcome.ts";
import { MIN_SECRET_LENGTH } from "./redactor.ts";

/** Every agent's, since one agent may come upon what another left behind. */
export function hideSecrets({ options, redactor }: Job, duty: Duty): void {
  const assignment = "agent" in duty ? duty : undefined;
  for (const { token } of assignment?.directories ?? []) {
    if (!token) continue;
    options.mask?.(token);
    redactor.add(token);
  }
  for (const name of [...duty.secrets, ...(assignment?.agent.secrets ?? [])]) {
    if (!secretNameProblem(name)) redactor.add(options.env[name] ?? "");
  }
}

/** The variables for this agent's run alone. */
export function secretsFor({ options: { env }, redactor, log }: Job, { agent }: Assignment): Record<string, string> {
  const given = new Map<string, string>();
  const missing: string[] = [];
  for (const name of agent.secrets) {
    const value = env[name] ?? "";
    const problem =
      secretNameProblem(name) ?? (redactor.holdsJobSecret(value) && "it holds a model key or a token of this job");
    if (problem) log.say(`Not giving ${agent.name} the secret ${name}: ${problem}. Remove it from ${agent.source}.`);
    // The runner gives an empty value for a secret that does not exist.
    else if (value) given.set(name, value);
    else missing.push(name);
  }
  if (missing.length > 0) {
    const detail = [
      `The agent ${agent.name} needs ${missing.join(", ")}, which this job does not have.`,
      `Create each as a repository secret, and add its line to the \`env\` of the Questline step in ${WORKFLOW_PATH}:`,
      ...missing.map((name) => `${name}: \${{ secrets.${name} }}`),
    ];
    throw new AssignmentFailed("no_secret", detail.join("\n"));
  }
  for (const [name, value] of given) {
    if (value.trim().length >= MIN_SECRET_LENGTH) continue;
    log.say(
      `The secret ${name} has under ${MIN_SECRET_LENGTH} characters, too few to be kept out of output and files.`,
    );
  }
  return Object.fromEntries(given);
}
