// All that the worker knows of targets: it chooses one, installs its CLI, and gets it ready to start.
import type { Choice } from "../agents/adapters/candidates.ts";
import { choose, keyAfter, loginAdvice } from "../agents/adapters/choose.ts";
import { packageFor } from "../agents/adapters/index.ts";
import { type Assignment, type Chosen, isTargetFailure } from "../core/messages.ts";
import type { Installed } from "./install.ts";
import { early, type Job } from "./job.ts";
import { AssignmentFailed, messageOf, type Outcome } from "./outcome.ts";
import type { Reporter } from "./progress.ts";

export type { Choice };
export { newState, prepareLaunch } from "./target/launch.ts";
export { serveLogins } from "./target/logins.ts";

export interface Selected {
  choice: Choice;
  chosen: Chosen;
  /** Under way already. It rejects with `not_installed`. */
  installing?: Promise<Installed>;
}

/** A local provider's dummy key, such as `ollama`, is also an ordinary word. */
const MIN_KEY_LENGTH = 8;

/** Runs `perform` on the best target, and keeps `chosen` in the reporter's target true to how that ended. */
export async function withTarget(
  job: Job,
  assignment: Assignment,
  reporter: Reporter,
  perform: (selected: Selected) => Promise<Outcome>,
): Promise<Outcome> {
  const { env } = job.options;
  guardProviderKeys(job, assignment);
  const { choice, chosen } = choose(assignment, env);
  Object.assign(reporter.target, { chosen, cli: choice?.adapter.cli, model: choice?.target.model });
  if (!choice) return nothingToRun(assignment, chosen);
  for (const line of chosen.passedOver) job.log.say(`Skipping ${line}`);

  const outcome = await perform({ choice, chosen, installing: install(job, choice) }).catch(
    (error: unknown): Outcome => {
      if (!(error instanceof AssignmentFailed && isTargetFailure(error.failure))) throw error;
      return { failure: error.failure, detail: error.message };
    },
  );
  if (!("failure" in outcome && isTargetFailure(outcome.failure))) return outcome;
  const key = keyAfter(choice.key, outcome.failure);
  const { usable } = choose({ ...assignment, avoid: [key, ...(assignment.avoid ?? [])] }, env).chosen;
  Object.assign(reporter.target, { chosen: { ...chosen, key, usable } });
  return outcome.failure === "auth" ? { ...outcome, detail: `${outcome.detail}\n${loginAdvice(choice)}` } : outcome;
}

/** An add-on provider's key is a model key like any other: no agent gets it, and no log shows it. */
function guardProviderKeys({ options, redactor }: Job, { agent, rules }: Assignment): void {
  for (const [name, { secret = "" }] of Object.entries(rules.config.providers)) {
    const key = options.env[secret]?.trim() ?? "";
    if (key.length >= MIN_KEY_LENGTH) redactor.add(key);
    if (!agent.secrets.includes(secret)) continue;
    const detail = `${secret} is the key of the provider ${name}, which no agent may hold. Remove it from ${agent.source}.`;
    throw new AssignmentFailed("no_secret", detail);
  }
}

function nothingToRun({ agent }: Assignment, { usable, passedOver }: Chosen): Outcome {
  const reasons =
    passedOver.length > 0 ? passedOver : ["`policy` allows none of its `targets`. Give it one that is allowed."];
  const detail = [`No agent CLI can run ${agent.name}${usable.length > 0 ? " now" : ""}.`, ...reasons].join("\n");
  return { failure: usable.length > 0 ? "limited" : "no_target", detail };
}

function install(job: Job, { adapter, target }: Choice): Promise<Installed> | undefined {
  const pinned = packageFor(adapter, target);
  const fail = (error: unknown): never => {
    throw new AssignmentFailed("not_installed", messageOf(error));
  };
  return pinned && early(job.package(pinned).catch(fail));
}
