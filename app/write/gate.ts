// The one place that writes `questline/gate`.
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import type { Context, PullFacts } from "../../core/facts.ts";
import { gateOf, isGreen, type Standing, standingOf } from "../../core/gate.ts";
import type { Ledger } from "../../core/ledger.ts";
import { issueOfBranch } from "../../core/names.ts";
import { onTerms, type Remote } from "../github/remote.ts";
import type { LedgerStore } from "../ledger-store.ts";
import { accessCheck } from "../read/access.ts";
import { readTouched } from "../read/change.ts";
import { readPull } from "../read/pulls.ts";
import { type PullNode, readOpenPulls, readQueue } from "../read/queries.ts";
import type { Timing } from "../timing.ts";
import type { Face } from "../wording/checks.ts";
import { DISTRUSTED, gateExtras, gateFace, queueFace } from "../wording/gate.ts";
import { digestOf, type Extras, type Posted } from "./check-run.ts";
import { readGate, writeGate } from "./gate-sign.ts";

export interface Tracked {
  pull: PullFacts;
  ledger: Ledger | null;
}

export class Gate {
  readonly #remote: Remote;
  readonly #ledgers: LedgerStore;
  /** Two pull requests can share a commit, and the later reading must be the later write. */
  readonly #queue = new PQueue({ concurrency: 1 });
  /** The pull requests that were last found on each head that has several. */
  readonly #shared = new Map<string, number[]>();
  readonly #wake: (number: number) => void;

  readonly #timing: Timing;
  /** What was last written on each head, for as long as a read may not show it. */
  readonly #written: LRUCache<string, Posted>;

  constructor(remote: Remote, ledgers: LedgerStore, timing: Timing, wake: (number: number) => void) {
    this.#timing = timing;
    this.#written = new LRUCache({ max: 100, ttl: timing.grace + 1 });
    this.#wake = wake;
    this.#remote = remote;
    this.#ledgers = ledgers;
  }

  /** Makes the gate on this pull request's head right for every open pull request that has the same head. */
  async update(own: Tracked, context: Context, isRerun = false): Promise<void> {
    await this.#queue.add(() => this.#update(own, context, isRerun));
  }

  /** A merge queue's commit holds its own pull request and all before it, and inherits the worst of their gates. */
  async updateQueue(base: string, context: Context): Promise<void> {
    await this.#queue.add(async () => {
      const entries = await readQueue(this.#remote, base);
      const standings = await this.#standings(
        await this.#track(
          entries.map(({ pullRequest }) => pullRequest),
          context,
        ),
        context,
      );
      for (const [index, { headCommit }] of entries.entries()) {
        const worst = gateOf(standings.slice(0, index + 1));
        if (!headCommit || !worst) continue;
        const posted = await readGate(this.#remote, headCommit.oid);
        const face = queueFace(worst);
        if (posted?.digest !== digestOf(face)) await writeGate(this.#remote, headCommit.oid, face, posted);
      }
    });
  }

  /** For an issue or pull request whose facts cannot be read: what was green may no longer be approved. */
  async distrust(number: number): Promise<void> {
    await this.#queue.add(async () => {
      const pulls = await readOpenPulls(this.#remote);
      for (const { headRefOid: head } of pulls.filter((node) => [node.number, questIssueOf(node)].includes(number))) {
        const posted = await readGate(this.#remote, head);
        if (posted?.digest === digestOf(DISTRUSTED)) continue;
        this.#written.delete(head);
        await writeGate(this.#remote, head, DISTRUSTED, posted);
      }
    });
  }

  async #update(own: Tracked, context: Context, isRerun: boolean): Promise<void> {
    const { head, state } = own.pull;
    for (const [left, numbers] of this.#shared) {
      if (left === head || !numbers.includes(own.pull.number)) continue;
      // This one may have been all that kept the others' gate red.
      this.#shared.delete(left);
      for (const number of numbers) if (number !== own.pull.number) this.#wake(number);
    }
    const faceOf = (standing: Standing, ledger: Ledger | null): Face =>
      gateFace(standing, ledger, context, this.#remote.url);
    const posted = await this.#read(own.pull);
    const mine = state === "open" ? standingOf(own.pull, own.ledger, context) : undefined;
    // Each pull request's own pass looks after its own standing, so one that agrees has nothing to add.
    const shown = isRerun ? undefined : posted?.digest;
    if (mine ? shown === digestOf(faceOf(mine, own.ledger)) : !posted) return;

    const readAt = Date.now();
    const all = mine && !isGreen(mine) && !posted ? [own] : await this.#sharing(own, context);
    const worst = gateOf(await this.#standings(all, context));
    if (worst) {
      const ledger = all.find(({ pull }) => pull.number === worst.pull)?.ledger ?? null;
      const run = { ...faceOf(worst, ledger), ...gateExtras(worst, ledger) };
      // Green can wait minutes for a rate limit, and must still be true when it goes.
      const confirm = async (): Promise<void> => {
        if (!isGreen(worst) || Date.now() - readAt <= this.#timing.fresh) return;
        const now = gateOf(await this.#standings(await this.#sharing(own, context), context));
        if (!now || !isGreen(now))
          throw new Error(`The pull requests on ${head} changed while its gate was being set.`);
      };
      if (shown !== digestOf(run)) await this.#write(own.pull, run, posted, confirm);
    } else if (state !== "open" && posted?.conclusion === null) {
      const face = {
        conclusion: "cancelled",
        title: "Not reviewed",
        summary: "The pull request is no longer open.",
      } as const;
      await this.#write(own.pull, face, posted);
    }
  }

  async #read({ number, head }: PullFacts): Promise<Posted | undefined> {
    const posted = await readGate(this.#remote, head);
    const written = this.#written.get(head);
    if (!written || (posted && (posted.id > written.id || posted.digest === written.digest))) return posted;
    this.#lookAgain(number);
    return written;
  }

  async #write(pull: PullFacts, face: Face & Extras, posted?: Posted, confirm?: () => Promise<void>): Promise<void> {
    const remote = onTerms(this.#remote, { urgency: "urgent", confirm });
    try {
      this.#written.set(pull.head, await writeGate(remote, pull.head, face, posted));
    } catch (error) {
      // It may yet take effect, even after a later write.
      this.#written.delete(pull.head);
      this.#lookAgain(pull.number);
      throw error;
    }
  }

  #lookAgain(number: number): void {
    setTimeout(() => this.#wake(number), this.#timing.grace).unref();
  }

  /** Read again just before the write, this pull request too: its base may have changed since the pass began. */
  async #sharing(own: Tracked, context: Context): Promise<Tracked[]> {
    const nodes = (await readOpenPulls(this.#remote)).filter(({ headRefOid }) => headRefOid === own.pull.head);
    if (nodes.length > 1)
      this.#shared.set(
        own.pull.head,
        nodes.map(({ number }) => number),
      );
    else this.#shared.delete(own.pull.head);
    return await this.#track(nodes, context, own);
  }

  async #track(nodes: PullNode[], { rules }: Context, own?: Tracked): Promise<Tracked[]> {
    const maySteer = accessCheck(this.#remote);
    return await Promise.all(
      nodes.map(async (node) => ({
        pull: await readPull(this.#remote, node, maySteer, rules),
        ledger: node.number === own?.pull.number ? own.ledger : await this.#ledgerOf(node),
      })),
    );
  }

  async #standings(all: Tracked[], context: Context): Promise<Standing[]> {
    const candidates = all.flatMap(({ pull: { head, mergeBase } }) => (mergeBase ? [{ head, mergeBase }] : []));
    const touched = await readTouched(this.#remote, context.rules, candidates);
    return all.map(({ pull, ledger }) => standingOf(pull, ledger, { ...context, touched }));
  }

  async #ledgerOf(node: PullNode): Promise<Ledger | null> {
    const issue = questIssueOf(node);
    const quest = issue === undefined ? null : await this.#ledgers.peek(issue);
    return quest?.pull?.number === node.number ? quest : await this.#ledgers.peek(node.number);
  }
}

/** The issue whose quest this pull request may belong to. Only that quest's ledger can confirm it. */
export function questIssueOf({ isCrossRepository, headRefName }: PullNode): number | undefined {
  return isCrossRepository ? undefined : issueOfBranch(headRefName);
}
