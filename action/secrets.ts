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
  for (const { secret } of Object.values(duty.rules.config.registries)) {
    if (!secretNameProblem(secret)) redactor.addJobSecret(options.env[secret]);
  }
  for (const name of [...duty.secrets, ...(assignment?.agent.secrets ?? [])]) {
    if (!secretNameProblem(name)) redactor.add(options.env[name] ?? "");
  }
}

/** The variables for this agent's run alone. */
export function secretsFor(
  { options: { env }, redactor, log }: Job,
  { agent, rules }: Assignment,
): Record<string, string> {
  const opensRegistry = (name: string): boolean =>
    Object.values(rules.config.registries).some(({ secret }) => secret === name);
  const given = new Map<string, string>();
  const missing: string[] = [];
  for (const name of agent.secrets) {
    const value = env[name] ?? "";
    const problem =
      secretNameProblem(name) ??
      (opensRegistry(name) ? "it opens a registry" : undefined) ??
      (redactor.holdsJobSecret(value) && "it holds a model key or a token of this job");
    if (problem) log.say(`Not giving ${agent.name} the secret ${name}: ${problem}. Remove it from ${agent.source}.`);
    // The runner gives an empty value for a secret that does not exist.
    else if (value) given.set(name, value);
    else missing.push(name);
  }
  if (missing.length > 0) throw missingSecrets(`The agent ${agent.name}`, missing);
  for (const [name, value] of given) {
    if (value.trim().length >= MIN_SECRET_LENGTH) continue;
    log.say(
      `The secret ${name} has under ${MIN_SECRET_LENGTH} characters, too few to be kept out of output and files.`,
    );
  }
  return Object.fromEntries(given);
}

export function missingSecrets(who: string, names: string[]): AssignmentFailed {
  const detail = [
    `${who} needs ${names.join(", ")}, which this job does not have.`,
    `Create each as a repository secret, and add its line to the \`env\` of the Questline step in ${WORKFLOW_PATH}:`,
    ...names.map((name) => `${name}: \${{ secrets.${name} }}`),
  ];
  return new AssignmentFailed("no_secret", detail.join("\n"));
}
