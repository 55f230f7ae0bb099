// Ledgers on the orphan branch. Memory is only a cache: every pass checks it against the blob that GitHub has.
import PQueue from "p-queue";
import { isQuest, Ledger, LEDGER_VERSION } from "../core/ledger.ts";
import { LEDGER_BRANCH, ledgerPath } from "../core/names.ts";
import { explain } from "../core/schema.ts";
import { breaksRule, reasonOf, statusOf, unless } from "./github/errors.ts";
import { blobId, readBlob, type Remote } from "./github/remote.ts";

const BRANCH_FILES = {
  "README.md": "Questline keeps the state of each quest on this branch. Do not edit or merge it.\n",
  // Vercel would build a preview of every save.
  "vercel.json": `${JSON.stringify({ git: { deploymentEnabled: false } })}\n`,
};

interface Entry {
  /** May be ahead of the blob by what is safe to lose: receipts, which can be found again, and the cursor. */
  ledger: Ledger;
  blob: string;
  unsaved: boolean;
  /** Blobs that this hub has replaced. A read that still shows one of them is merely late. */
  replaced: (string | null)[];
  /** When GitHub was last seen to have it. */
  seenAt: number;
  /** The last blob that was read, not saved, here. */
  origin: string | undefined;
}

/** Something that only a person can put right. */
export class LedgerTrouble extends Error {
  /** The blob that cannot be read; undefined when it is a save that GitHub refuses. */
  readonly blob: string | undefined;

  constructor(blob: string | undefined, reason: string) {
    super(reason);
    this.blob = blob;
  }
}

/** It has no blob, so it goes by a name for this deletion. */
export class DeletedLedger extends LedgerTrouble {
  constructor(name: string) {
    super(`deleted-${name}`, "It has been deleted.");
  }
}

export class LedgerStore {
  readonly #remote: Remote;
  readonly #entries = new Map<number, Entry>();
  /** Contents writes to one branch conflict even across files. */
  readonly #writes = new PQueue({ concurrency: 1 });
  /** Whether the branch is known to exist. */
  hasBranch = false;

  constructor(remote: Remote) {
    this.#remote = remote;
  }

  cached(number: number): Ledger | null {
    return this.#entries.get(number)?.ledger ?? null;
  }

  get openQuests(): number {
    return [...this.#entries.values()].filter(({ ledger }) => isQuest(ledger) && !ledger.ended).length;
  }

  /** Runs between this hub's saves. */
  betweenSaves(work: () => Promise<void>): Promise<void> {
    return this.#writes.add(work);
  }

  hasUnsaved(number: number): boolean {
    return this.#entries.get(number)?.unsaved ?? false;
  }

  forget(number: number): void {
    this.#entries.delete(number);
  }

  /** The ledger as of `blob`, which is what GitHub has just said is on the branch. */
  async load(number: number, blob: string | null): Promise<Ledger | null> {
    const entry = this.#entries.get(number);
    if (entry && confirms(blob, entry)) return entry.ledger;
    this.forget(number);
    if (!blob) return null;
    const ledger = await this.#read(number, blob);
    this.#entries.set(number, { ledger, blob, unsaved: false, replaced: [], seenAt: Date.now(), origin: blob });
    return ledger;
  }

  /** Changes whenever a ledger turns out to have been saved by someone else. */
  originOf(number: number): string | undefined {
    return this.#entries.get(number)?.origin;
  }

  /** The ledger as of at most `ms` ago. Another hub's save is left for the next pass to load. */
  async recent(number: number, ms: number): Promise<Ledger | null> {
    const known = this.#entries.get(number);
    if (known && Date.now() - known.seenAt <= ms) return known.ledger;
    const blob = await this.#shaOf(ledgerPath(number));
    const entry = this.#entries.get(number);
    if (entry && confirms(blob ?? null, entry)) return entry.ledger;
    return blob ? await this.#read(number, blob) : null;
  }

  /** Another subject's ledger as it is stored now, leaving its own cache alone. */
  async peek(number: number): Promise<Ledger | null> {
    const sha = await this.#shaOf(ledgerPath(number));
    try {
      return sha ? await this.#read(number, sha) : null;
    } catch (error) {
      if (error instanceof LedgerTrouble) return null;
      throw error;
    }
  }

  /** Another file of the ledgers' branch. */
  async readFile(path: string, commit?: string): Promise<{ sha: string; text: string } | undefined> {
    const sha = await this.#shaOf(path, commit);
    return sha ? { sha, text: (await readBlob(this.#remote, sha)).toString() } : undefined;
  }

  /** Resolves to its new SHA, or to nothing if it was no longer at `sha`. */
  async writeFile(path: string, text: string, sha: string | undefined): Promise<string | undefined> {
    try {
      await this.#writes.add(() => this.#write(path, text, sha));
      return blobId(Buffer.from(text));
    } catch (error) {
      if (statusOf(error) === 404) this.hasBranch = false;
      if (isConflict(error)) return undefined;
      throw error;
    }
  }

  async #shaOf(path: string, ref = `refs/heads/${LEDGER_BRANCH}`): Promise<string | undefined> {
    const { octokit, at } = this.#remote;
    const file = await unless([404], octokit.rest.repos.getContent({ ...at, path, ref }));
    return !file || Array.isArray(file.data) ? undefined : file.data.sha;
  }

  /** Another subject's ledger, from memory if its own passes keep it there. */
  async latest(number: number): Promise<Ledger | null> {
    return this.cached(number) ?? (await this.peek(number));
  }

  /** Keeps a change for the next save. */
  note(ledger: Ledger, worthSaving: boolean): void {
    const entry = this.#entries.get(ledger.number);
    if (entry) Object.assign(entry, { ledger, unsaved: entry.unsaved || worthSaving });
  }

  /** Compare-and-swap. False if someone else saved first: read again and decide again. */
  async save(ledger: Ledger): Promise<boolean> {
    const before = this.#entries.get(ledger.number);
    const text = `${JSON.stringify(ledger, null, 1)}\n`;
    try {
      await this.#writes.add(() => this.#write(ledgerPath(ledger.number), text, before?.blob));
    } catch (error) {
      // The write may have landed all the same, so what is cached says nothing any more.
      this.forget(ledger.number);
      if (statusOf(error) === 404) this.hasBranch = false;
      if (isConflict(error)) return false;
      throw [403, 409, 422].includes(statusOf(error) ?? 0)
        ? new LedgerTrouble(undefined, reasonOf(error as Error))
        : error;
    }
    const replaced = [...(before?.replaced.slice(-2) ?? []), before?.blob ?? null];
    this.#entries.set(ledger.number, {
      ledger,
      blob: blobId(Buffer.from(text)),
      unsaved: false,
      replaced,
      seenAt: Date.now(),
      origin: before?.origin,
    });
    return true;
  }

  async #read(number: number, blob: string): Promise<Ledger> {
    return parseLedger(number, blob, (await readBlob(this.#remote, blob)).toString());
  }

  async #write(path: string, text: string, sha: string | undefined): Promise<void> {
    const { octokit, at } = this.#remote;
    const message = `Save ${path} [skip ci]`;
    if (this.hasBranch) {
      const content = Buffer.from(text).toString("base64");
      await octokit.rest.repos.createOrUpdateFileContents({
        ...at,
        branch: LEDGER_BRANCH,
        path,
        message,
        content,
        sha,
      });
      return;
    }
    const files = Object.entries({ ...BRANCH_FILES, [path]: text });
    const entries = files.map(([name, content]) => ({ path: name, mode: "100644", type: "blob", content }) as const);
    const tree = await octokit.rest.git.createTree({ ...at, tree: entries });
    const commit = await octokit.rest.git.createCommit({ ...at, message, tree: tree.data.sha, parents: [] });
    try {
      await octokit.rest.git.createRef({ ...at, ref: `refs/heads/${LEDGER_BRANCH}`, sha: commit.data.sha });
    } catch (error) {
      // It was a race only if the branch is there now.
      const ref = `heads/${LEDGER_BRANCH}`;
      if (!isConflict(error) || (await unless([404], octokit.rest.git.getRef({ ...at, ref })))) throw error;
      const [folder] = LEDGER_BRANCH.split("/");
      throw new LedgerTrouble(undefined, `${reasonOf(error as Error)}. If a branch is named "${folder}", rename it.`);
    }
    this.hasBranch = true;
  }
}

/** Throws a `LedgerTrouble`. */
export function parseLedger(number: number, blob: string, text: string): Ledger {
  let stored: unknown;
  try {
    stored = JSON.parse(text);
  } catch {
    throw new LedgerTrouble(blob, "It is not JSON.");
  }
  const version = (stored as { version?: unknown } | null)?.version;
  if (typeof version === "number" && version > LEDGER_VERSION) {
    throw new LedgerTrouble(blob, `A newer Questline wrote it (format ${version}), so the hub needs an upgrade.`);
  }
  const parsed = Ledger.safeParse(stored);
  if (!parsed.success) throw new LedgerTrouble(blob, `${explain(parsed.error)[0]}.`);
  if (parsed.data.number !== number) throw new LedgerTrouble(blob, "It belongs to another issue.");
  return parsed.data;
}

function confirms(blob: string | null, entry: Entry): boolean {
  if (entry.blob !== blob && !entry.replaced.includes(blob)) return false;
  entry.seenAt = Date.now();
  return true;
}

function isConflict(error: unknown): boolean {
  return [409, 422].includes(statusOf(error) ?? 0) && !breaksRule(error);
}
