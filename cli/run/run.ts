// `questline run`: one quest on the local repository, through the same hub and worker as on GitHub.
import { pino } from "pino";
import { sandboxAvailable } from "../../action/sandbox/index.ts";
import { CONFIRM_URL_VARIABLE } from "../../agents/confirm.ts";
import { count } from "../../core/text.ts";
import { startRehearsal } from "../rehearsal.ts";
import { STOP_SIGNALS } from "../signals.ts";
import { UserError } from "../user-error.ts";
import { type Checkout, openCheckout } from "./checkout.ts";
import { serveConfirmations } from "./confirmations.ts";
import { runnerEnvironment, secretsFor, withheld } from "./environment.ts";
import { Narrator } from "./narrator.ts";
import { BASE, LocalQuest, NO_INPUT } from "./quest.ts";
import { requestFor } from "./request.ts";
import { keepResult } from "./result.ts";
import { isYes, Screen } from "./screen.ts";
import { HOME_REPOSITORY, type LocalTeam, readTeam, rulesFiles, statedIn, withSettings } from "./team.ts";

const INTERRUPTED = 130;
const ECHO_MS = 500;
const NO_SANDBOX = "agents and the repository's commands can read and change all that you can, your keys included";

export interface RunOptions {
  knowledgeFile?: string;
  confirm?: boolean;
  secret?: string[];
  /** False with --no-sandbox. */
  sandbox: boolean;
}

interface Setting {
  checkout: Checkout;
  local: LocalTeam;
  request: { title: string; body: string };
  secrets: Record<string, string>;
  screen: Screen;
  /** The first request to stop, and the second. */
  stopping: AbortController;
  impatience: AbortSignal;
}

export async function run(task: string, options: RunOptions): Promise<void> {
  const request = requestFor(task, options.knowledgeFile);
  const checkout = await openCheckout(process.cwd());
  const local = await readTeam(checkout);
  const secrets = secretsFor(local, options.secret ?? []);

  const [stopping, impatience] = [new AbortController(), new AbortController()];
  let firstAt: number | undefined;
  const interrupt = (signal?: string): void => {
    process.exitCode = INTERRUPTED;
    stopping.abort();
    // Under npm, one Ctrl-C arrives twice.
    if (signal === "SIGINT" && Date.now() - (firstAt ??= Date.now()) > ECHO_MS) impatience.abort();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  const screen = new Screen(interrupt);
  try {
    const setting = { checkout, local, request, secrets, screen, stopping, impatience: impatience.signal };
    introduce(setting);
    const sandbox = await chooseSandbox(setting, options);
    if (!stopping.signal.aborted && !(await play(setting, { ...options, sandbox }))) process.exitCode ??= 1;
  } finally {
    screen.close();
  }
}

function introduce({ checkout: { head, changed }, local, secrets, screen }: Setting): void {
  screen.print(`The quest starts from ${head.slice(0, 7)}, in a copy. Your working tree is not touched.`);
  if (changed > 0)
    screen.print(
      `Agents do not see your ${count(changed, "uncommitted change")}. To include any, commit first.`,
      "yellow",
    );
  for (const warning of local.warnings) screen.print(warning, "yellow");
  const missing = withheld(local, secrets);
  if (missing.length > 0)
    screen.print(
      `The team names ${missing.join(", ")}. To pass one on from your environment, add --secret NAME.`,
      "yellow",
    );
}

/** A config's `sandbox: false` is about its team's runners, and gives no consent for this machine. */
async function chooseSandbox({ local: { team }, screen, stopping }: Setting, options: RunOptions): Promise<boolean> {
  if (options.sandbox && (await sandboxAvailable())) {
    if (!team.config.sandbox) screen.print("The config turns the sandbox off. Here only --no-sandbox does.", "yellow");
    return true;
  }
  const unavailable = "There is no sandbox on this system: it needs Linux, bubblewrap and user namespaces.";
  if (team.policies.some(({ sandbox, network }) => sandbox ?? network))
    throw new UserError(
      `${options.sandbox ? unavailable : "Leave out --no-sandbox."} The config's \`policy\` requires one.`,
    );
  if (!options.sandbox) {
    screen.print(`With --no-sandbox, ${NO_SANDBOX}.`, "yellow");
    return false;
  }
  const answer = await screen.ask(
    `${unavailable}\nWithout one, ${NO_SANDBOX}.`,
    "Run without a sandbox? [y/N]",
    stopping.signal,
  );
  if (isYes(answer) || stopping.signal.aborted) return false;
  throw new UserError("Nothing was run. Install bubblewrap, or answer yes, or pass --no-sandbox.");
}

/** Resolves to whether the quest came to a good end. */
async function play(setting: Setting, { confirm, sandbox }: RunOptions): Promise<boolean> {
  const { checkout, local, request, secrets, screen, stopping, impatience } = setting;
  const { team, own, home, enabled } = local;
  const narrator = new Narrator(screen);
  narrator.idle("Copying the repository");
  const giveUp = (): void => {
    screen.print(NO_INPUT);
    stopping.abort();
  };
  const confirmations = confirm ? await serveConfirmations(screen, stopping.signal, giveUp) : undefined;
  // There is no issue whose number a commit could name.
  const { commit } = team.config.pull_request;
  const pull_request = { ...statedIn(own).pull_request, commit: /{issue}/i.test(commit) ? "{title}" : commit };
  const settings = { base: BASE, sandbox, merge: "human", enabled_agents: enabled, repositories: [], pull_request };
  const rehearsal = await startRehearsal({
    from: { dir: checkout.root, ref: checkout.head },
    files: await rulesFiles(checkout, own, settings),
    others: home.size > 0 ? [{ fullName: HOME_REPOSITORY, files: Object.fromEntries(withSettings(home, {})) }] : [],
    secrets,
    // Nothing here starts CI, so a change to a workflow needs only the user's approval.
    permissions: { workflows: "write" },
    runnerEnv: { ...runnerEnvironment(), ...(confirmations && { [CONFIRM_URL_VARIABLE]: confirmations.url }) },
    hub: { log: pino({ level: "error" }, { write: (line) => screen.print(line.trimEnd(), "red") }) },
  }).catch((error: unknown) => {
    confirmations?.close();
    throw new UserError(`The repository could not be copied. ${String(error)}`);
  });

  try {
    if (stopping.signal.aborted) return false;
    const quest = new LocalQuest(rehearsal);
    rehearsal.github.onJobLog((job, line) => narrator.read(job.id, line));
    await quest.start(checkout.head, request, team.config.label);
    // Whatever went wrong, the work is saved first.
    const [followed] = await Promise.allSettled([quest.follow(team, screen, narrator, stopping.signal)]);
    if (stopping.signal.aborted)
      screen.print("\nStopping the agents and saving their work. Ctrl-C again does not wait for them.");
    stopping.abort();
    narrator.idle("Saving the work");
    await quest.stop(impatience);
    const ledger = await quest.ledger();
    const isGood = ledger ? await keepResult(ledger, checkout, rehearsal.repository.gitDir, screen) : false;
    if (followed.status === "rejected") throw followed.reason;
    return isGood;
  } finally {
    screen.status("");
    confirmations?.close();
    await rehearsal.close();
  }
}
