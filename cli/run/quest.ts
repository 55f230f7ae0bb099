// A local run's quest, driven as a maintainer would drive it: by a label and by comments.
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { Trouble } from "../../app/board/trouble.ts";
import { keyOf } from "../../app/wording/markers.ts";
import { limitList } from "../../app/wording/waits.ts";
import { isQuest, Ledger, type QuestLedger } from "../../core/ledger.ts";
import { LEDGER_BRANCH, ledgerPath } from "../../core/names.ts";
import type { Team } from "../../core/rules.ts";
import { liveJobs } from "../../core/transitions.ts";
import { type Rehearsal, REPOSITORY } from "../rehearsal.ts";
import { UserError } from "../user-error.ts";
import type { Narrator } from "./narrator.ts";
import { plainText } from "./plain.ts";
import type { Screen } from "./screen.ts";
import { waitOf } from "./waits.ts";

/** The user's HEAD as it is. The installation and the rules are on the default branch, so no commit or agent gets them. */
export const BASE = "head";
const ISSUE = { ...REPOSITORY, issue_number: 1 };
const POLL_MS = 100;
/** The runner kills a job ten seconds after it is cancelled. */
const STOP_MS = 20_000;
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

export class LocalQuest {
  readonly #rehearsal: Rehearsal;
  readonly #rest: Octokit["rest"];
  #ledger: QuestLedger | undefined;
  #readAt = -1;

  constructor(rehearsal: Rehearsal) {
    const { github } = rehearsal;
    this.#rehearsal = rehearsal;
    const request = { fetch: (url: string, init: RequestInit) => github.fetch(url, init) };
    this.#rest = new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.admin, request, log: QUIET }).rest;
  }

  async start(head: string, request: { title: string; body: string }, label: string): Promise<void> {
    await this.#rest.git.createRef({ ...REPOSITORY, ref: `refs/heads/${BASE}`, sha: head });
    await this.#rest.issues.create({ ...REPOSITORY, ...request, labels: [label] });
  }

  /** Until it is delivered or over, the person gives up, or `signal` is aborted. */
  async follow(team: Team, screen: Screen, narrator: Narrator, signal: AbortSignal): Promise<void> {
    let limits = "";
    for (; !signal.aborted; await sleep(POLL_MS)) {
      const ledger = await this.ledger();
      if (!ledger) {
        const refusal = await this.#reply();
        if (refusal) throw new UserError(refusal);
        continue;
      }
      if (ledger.ended || ledger.pull) return;
      const wait = waitOf(ledger, team);
      if (!wait) {
        const limited =
          liveJobs(ledger).length > 0 ? [] : ledger.limits.filter((each) => each.failure === "rate_limit");
        const now = plainText(limitList(limited));
        if (now && now !== limits) screen.print(`\nWaiting for a rate limit to end. Ctrl-C keeps the work.\n${now}`);
        limits = now;
        narrator.idle(now ? "Waiting for a rate limit to end" : "Starting the next step");
        continue;
      }
      // The asker's closing banner comes first, and its work is saved before a person takes their time.
      if (liveJobs(ledger).some(({ assignment }) => ledger.quest.questions.at(-1)?.assignment === assignment?.id))
        continue;
      if (!wait.prompt) return screen.print(`\n${wait.text}`);
      let command: string | null | undefined;
      for (let { text } = wait; command === undefined; text = "") {
        const answer = await screen.ask(text, wait.prompt, signal);
        if (answer === undefined && !signal.aborted) screen.print(NO_INPUT);
        try {
          command = answer === undefined ? null : answer ? wait.command(answer) : undefined;
        } catch (error) {
          if (!(error instanceof Trouble)) throw error;
          screen.print(error.message, "yellow");
        }
      }
      if (command === null) return;
      const reply = await this.#reply(`comment-${await this.#command(command, signal)}`);
      if (reply) screen.print(reply);
    }
  }

  /** Stops every job, and waits for each to save its work, unless `impatience` is aborted. */
  async stop(impatience: AbortSignal): Promise<void> {
    const ledger = await this.ledger();
    if (ledger?.ended || ledger?.pull) return;
    const signal = AbortSignal.any([impatience, AbortSignal.timeout(STOP_MS)]);
    await this.#command("/quest pause", signal);
    const { github, hub } = this.#rehearsal;
    const isAtWork = (): boolean => hub.isBusy() || github.jobs().some(({ status }) => status !== "completed");
    while (isAtWork() && !signal.aborted) await sleep(POLL_MS);
  }

  /** It is read again only if the hub has made a request since. */
  async ledger(): Promise<QuestLedger | undefined> {
    const { github, hub } = this.#rehearsal;
    const { requests } = github.stats();
    if (requests === this.#readAt) return this.#ledger;
    const wasAtRest = !hub.isBusy();
    const file = { ...REPOSITORY, ref: LEDGER_BRANCH, path: ledgerPath(ISSUE.issue_number) };
    const read = await this.#rest.repos
      .getContent({ ...file, mediaType: { format: "raw" } })
      .catch((error: unknown) => {
        if ((error as { status?: number }).status !== 404) throw error;
      });
    const ledger = read ? Ledger.parse(JSON.parse(read.data as unknown as string)) : null;
    if (wasAtRest) this.#readAt = requests;
    return (this.#ledger = isQuest(ledger) ? ledger : undefined);
  }

  /** Resolves to the comment's id, once the hub has dealt with it. */
  async #command(command: string, signal: AbortSignal): Promise<number> {
    const { id } = (await this.#rest.issues.createComment({ ...ISSUE, body: command })).data;
    const isHeard = async (): Promise<boolean> =>
      (await this.#rest.reactions.listForIssueComment({ ...REPOSITORY, comment_id: id })).data.length > 0;
    while (!signal.aborted && (!(await isHeard()) || this.#rehearsal.hub.isBusy())) await sleep(POLL_MS / 4);
    return id;
  }

  /** The hub's comment with this key. Before there is a ledger, any comment of its is a refusal. */
  async #reply(key?: string): Promise<string | undefined> {
    const { data } = await this.#rest.issues.listComments({ ...ISSUE, per_page: 100 });
    const body = data.find((comment) => keyOf(comment.body ?? "") === key || !key)?.body;
    if (!body || (!key && (await this.ledger()))) return undefined;
    return plainText(body.replace(/^.*\n(@admin )?/, ""));
  }
}

export const NO_INPUT =
  "The input has ended, so nobody can answer. Run this in a terminal, or pipe in one answer a line.";
