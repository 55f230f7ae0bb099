// A quest's status comment and check runs. They are cosmetic: gathered, written off the critical path, and shed first.
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "probot";
import type { Work } from "../../core/ledger.ts";
import { liveJobs } from "../../core/transitions.ts";
import { isRefusal, loggable, unless } from "../github/errors.ts";
import { onTerms, type Remote } from "../github/remote.ts";
import type { Scene } from "../scene.ts";
import type { Timing } from "../timing.ts";
import { authorKey, checkKey, questChecks, type Shown } from "../wording/checks.ts";
import { STATUS_KEY } from "../wording/markers.ts";
import type { CheckLink } from "../wording/pull.ts";
import { statusText } from "../wording/status.ts";
import { digestOf, type Posted, readCheckRuns, writeCheckRun } from "./check-run.ts";
import { findComment, marked, postComment } from "./comments.ts";
import { Lane } from "./lane.ts";

/** How long a pull request waits for check runs that it would link. Only the quickest agents get there first. */
const LINKS_WAIT = 3_000;

export class Views {
  readonly #remote: Remote;
  readonly #timing: Timing;
  readonly #status: Lane;
  readonly #checks: Lane;
  readonly #progress = new Map<string, Shown>();
  #scene: Scene | undefined;
  #comment: { stored: number | null; id: number | undefined; text: string | undefined } | undefined;
  #posted: { anchor: string; runs: Map<string, Posted>; isInDoubt?: boolean } | undefined;
  #progressWait: number;

  constructor(remote: Remote, timing: Timing, log: Logger, signal: AbortSignal) {
    this.#remote = remote;
    this.#timing = timing;
    this.#progressWait = timing.gather;
    const lane = (write: () => Promise<void>): Lane => {
      let setbacks = 0;
      const attempt = (): Promise<void> => write().then(() => void (setbacks = 0));
      const made: Lane = new Lane(attempt, (error) => {
        if (signal.aborted) return;
        log.warn(loggable(error), "Could not update a status comment or check run");
        // A check run that may have been created is looked up before it is created again.
        if (this.#posted) this.#posted.isInDoubt = true;
        if (!isRefusal(error)) made.within(Math.min(10 * timing.retry * 2 ** setbacks++, 10 * timing.sweep));
      });
      return made;
    };
    this.#status = lane(() => this.#writeStatus());
    this.#checks = lane(() => this.#writeChecks());
  }

  get isBusy(): boolean {
    return this.#status.isBusy || this.#checks.isBusy;
  }

  show(scene: Scene): void {
    this.#scene = scene;
    const { ledger } = scene;
    // When no job is about to change it again, this is the state that people will look at.
    const isAtRest = liveJobs(ledger).length === 0 && !ledger.intents.some(({ act }) => act.kind === "deliver");
    const [checks, status] = this.#remote.installation.limits.writes.hasRoom ? [1, 5] : [15, 15];
    this.#checks.within(isAtRest ? 0 : checks * this.#timing.gather);
    this.#status.within(isAtRest ? 0 : status * this.#timing.gather);
  }

  /** Another hub has been at work here, so what is shown has to be looked up. */
  doubt(): void {
    this.#comment = undefined;
    if (this.#posted) this.#posted.isInDoubt = true;
  }

  /** The status comment has just been posted from this scene. */
  greeted(id: number, scene: Scene): void {
    this.#comment = { stored: id, id, text: statusText(scene) };
  }

  /** A long assignment is shown less and less often, down to once a minute: GitHub allows 500 writes an hour. */
  report(work: Work, progress: Shown): void {
    const key = checkKey(work);
    const before = this.#progress.get(key);
    if (before?.assignment !== progress.assignment) this.#progressWait = this.#timing.gather;
    this.#progress.set(key, { ...(before?.assignment === progress.assignment && before), ...progress });
    if (this.#checks.isBusy || !this.#remote.installation.limits.writes.hasRoom) return;
    this.#progressWait = Math.min(1.5 * this.#progressWait, 60 * this.#timing.gather);
    this.#checks.within(this.#progressWait);
  }

  /** What ran an assignment, which a short one may be done before it has reported. */
  credit(work: Work, ran: Shown): void {
    const key = checkKey(work);
    const shown = { step: "finishing", ...this.#progress.get(key), ...ran };
    this.#progress.set(key, shown);
    if (work.kind === "implement") this.#progress.set(authorKey(key), shown);
  }

  /** One that has not been written yet is linked through the commit that it will be on. */
  async links(scene: Scene): Promise<CheckLink[]> {
    this.#scene = scene;
    const { anchor } = scene.ledger.quest;
    if (!anchor) return [];
    const checks = questChecks(scene, this.#progress);
    const urlOf = (key: string): string | undefined =>
      this.#posted?.anchor === anchor ? this.#posted.runs.get(key)?.url : undefined;
    if (!checks.every(({ key }) => urlOf(key))) {
      await Promise.race([this.#checks.now(), sleep(LINKS_WAIT, undefined, { ref: false })]);
    }
    return checks.map(({ key, label }) => ({ name: label, url: urlOf(key) ?? `${scene.url}/commit/${anchor}/checks` }));
  }

  /** Waits until needed writes leave room for one. What is to be shown may have changed many times by then. */
  async #turn(): Promise<Remote> {
    await this.#remote.installation.limits.writes.turn(this.#remote.id, "cosmetic");
    return onTerms(this.#remote, { urgency: "cosmetic" });
  }

  async #writeStatus(): Promise<void> {
    const scene = this.#scene;
    const stored = scene?.ledger.quest.statusComment;
    if (!scene || !stored) return;
    const { octokit, at } = this.#remote;
    let text = statusText(scene);
    if (this.#comment?.stored !== stored) {
      // A needless edit would mark the issue as changed, and so bring the next sweep back to it.
      const posted = await unless([404], octokit.rest.issues.getComment({ ...at, comment_id: stored }));
      this.#comment = { stored, id: stored, text: posted?.data.body === marked(STATUS_KEY, text) ? text : undefined };
    }
    const comment = this.#comment;
    if (text === comment.text) return;
    const remote = await this.#turn();
    text = statusText(this.#scene ?? scene);
    // If the write fails, it may have been made all the same.
    comment.text = undefined;

    const update = async (comment_id: number | undefined): Promise<number | undefined> =>
      comment_id &&
      (
        await unless(
          [404],
          remote.octokit.rest.issues.updateComment({ ...at, comment_id, body: marked(STATUS_KEY, text) }),
        )
      )?.data.id;
    const { number } = scene.ledger;
    // Someone may have deleted it.
    comment.id =
      (await update(comment.id)) ??
      (await update(await findComment(this.#remote, number, STATUS_KEY))) ??
      (await postComment(this.#remote, number, STATUS_KEY, text));
    comment.text = text;
  }

  async #writeChecks(): Promise<void> {
    const scene = this.#scene;
    const anchor = scene?.ledger.quest.anchor;
    if (!scene) return;
    if (this.#posted && this.#posted.anchor !== anchor) await this.#abandon(this.#posted);
    if (!anchor) return;
    if (this.#posted?.isInDoubt) this.#posted = undefined;
    const { runs } = (this.#posted ??= {
      anchor,
      runs: new Map((await readCheckRuns(this.#remote, anchor)).map((run) => [run.key, run])),
    });

    const checks = questChecks(scene, this.#progress);
    for (const owed of checks) {
      const posted = runs.get(owed.key);
      // A finished run has said all there is to say, and knew more than a restarted hub does.
      const isSettled =
        posted?.conclusion && (posted.conclusion === owed.conclusion || owed.conclusion === "cancelled");
      if ((isSettled && owed.said <= posted.said) || posted?.digest === digestOf(owed)) continue;
      const remote = await this.#turn();
      const now = this.#scene ?? scene;
      const newer = now === scene || now.ledger.quest.anchor !== anchor ? [] : questChecks(now, this.#progress);
      const check = newer.find(({ key }) => key === owed.key) ?? owed;
      runs.set(check.key, await writeCheckRun(remote, anchor, check, posted));
    }
    await this.#closeOthers(anchor, runs, new Set(checks.map(({ key }) => key)));
  }

  async #abandon({ anchor, runs }: { anchor: string; runs: Map<string, Posted> }): Promise<void> {
    await this.#closeOthers(anchor, runs, new Set());
    this.#posted = undefined;
    this.#progress.clear();
  }

  /** A push or a new run of the quest can overtake work that has a check run in progress. */
  async #closeOthers(anchor: string, runs: Map<string, Posted>, wanted: Set<string>): Promise<void> {
    const face = { conclusion: "cancelled", title: "Overtaken", summary: "Newer work took its place." } as const;
    for (const [key, posted] of runs) {
      if (wanted.has(key) || posted.conclusion) continue;
      runs.set(key, await writeCheckRun(await this.#turn(), anchor, { ...face, key, name: "Questline" }, posted));
    }
  }
}
