// The one place that writes `questline/gate`.
import PQueue from "p-queue";
import type { Context, PullFacts } from "../../core/facts.ts";
import { gateOf, isGreen, type Standing, standingOf } from "../../core/gate.ts";
import type { Ledger } from "../../core/ledger.ts";
import { GATE, issueOfBranch } from "../../core/names.ts";
import type { Remote } from "../github/remote.ts";
import type { LedgerStore } from "../ledger-store.ts";
import { accessCheck } from "../read/access.ts";
import { readPull } from "../read/pulls.ts";
import { type PullNode, readOpenPulls } from "../read/queries.ts";
import type { Face } from "../wording/checks.ts";
import { DISTRUSTED, gateFace } from "../wording/gate.ts";
import { digestOf, readCheckRuns, writeCheckRun } from "./check-run.ts";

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

  constructor(remote: Remote, ledgers: LedgerStore, wake: (number: number) => void) {
    this.#wake = wake;
    this.#remote = remote;
    this.#ledgers = ledgers;
  }

  /** Makes the gate on this pull request's head right for every open pull request that has the same head. */
  async update(own: Tracked, context: Context): Promise<void> {
    await this.#queue.add(() => this.#update(own, context));
  }

  /** For an issue or pull request whose facts cannot be read: what was green may no longer be approved. */
  async distrust(number: number): Promise<void> {
    await this.#queue.add(async () => {
      const pulls = await readOpenPulls(this.#remote);
      for (const { headRefOid: head } of pulls.filter((node) => [node.number, questIssueOf(node)].includes(number))) {
        const posted = (await readCheckRuns(this.#remote, head, GATE)).at(-1);
        if (posted?.digest === digestOf(DISTRUSTED)) continue;
        await writeCheckRun(this.#remote, head, { ...DISTRUSTED, key: "gate", name: GATE }, posted);
      }
    });
  }

  async #update(own: Tracked, context: Context): Promise<void> {
    const { head, state } = own.pull;
    for (const [left, numbers] of this.#shared) {
      if (left === head || !numbers.includes(own.pull.number)) continue;
      // This one may have been all that kept the others' gate red.
      this.#shared.delete(left);
      for (const number of numbers) if (number !== own.pull.number) this.#wake(number);
    }
    const faceOf = (standing: Standing, ledger: Ledger | null): Face =>
      gateFace(standing, ledger, context.rules, this.#remote.url);
    const posted = (await readCheckRuns(this.#remote, head, GATE)).at(-1);
    const mine = state === "open" ? standingOf(own.pull, own.ledger, context) : undefined;
    // Each pull request's own pass looks after its own standing, so one that agrees has nothing to add.
    if (mine ? posted?.digest === digestOf(faceOf(mine, own.ledger)) : !posted) return;

    const all = mine && !isGreen(mine) && !posted ? [own] : await this.#sharing(own);
    const worst = gateOf(all.map(({ pull, ledger }) => standingOf(pull, ledger, context)));
    if (worst) {
      const face = faceOf(worst, all.find(({ pull }) => pull.number === worst.pull)?.ledger ?? null);
      if (posted?.digest !== digestOf(face))
        await writeCheckRun(this.#remote, head, { ...face, key: "gate", name: GATE }, posted);
    } else if (state !== "open" && posted?.conclusion === null) {
      const face = {
        conclusion: "cancelled",
        title: "Not reviewed",
        summary: "The pull request is no longer open.",
      } as const;
      await writeCheckRun(this.#remote, head, { ...face, key: "gate", name: GATE }, posted);
    }
  }

  /** Read again just before the write, this pull request too: its base may have changed since the pass began. */
  async #sharing(own: Tracked): Promise<Tracked[]> {
    const maySteer = accessCheck(this.#remote);
    const nodes = (await readOpenPulls(this.#remote)).filter(({ headRefOid }) => headRefOid === own.pull.head);
    if (nodes.length > 1)
      this.#shared.set(
        own.pull.head,
        nodes.map(({ number }) => number),
      );
    else this.#shared.delete(own.pull.head);
    return await Promise.all(
      nodes.map(async (node) => ({
        pull: await readPull(this.#remote, node, maySteer),
        ledger: node.number === own.pull.number ? own.ledger : await this.#ledgerOf(node),
      })),
    );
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
