// Many ledgers in a few requests: one tree, and the blobs that are not known yet, a hundred at a time.
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import type { Ledger } from "../../core/ledger.ts";
import { ledgerPath } from "../../core/names.ts";
import { chunks } from "../github/graphql.ts";
import { readBlob } from "../github/remote.ts";
import { LedgerTrouble, parseLedger } from "../ledger-store.ts";
import { BLOBS_A_REQUEST, readBlobs } from "../read/source.ts";
import { damagedDigest, type Digest, digestOf } from "./digest.ts";
import { Trouble } from "./trouble.ts";
import type { Place } from "./viewer.ts";

const KEPT_DIGESTS = 50_000;
const KEPT_LEDGER_BYTES = 8 * 2 ** 20;

/** Each ledger's blob, by its number. */
type Listing = Map<number, string>;

/** Shared by all viewers. Only a `Place` opens it, and every key holds the repository's id. */
export class Shelf {
  /** By repository and blob. The command keeps these between its runs. */
  readonly digests = new LRUCache<string, Digest>({ max: KEPT_DIGESTS });
  readonly #listings = new LRUCache<number, { commit: string; listing: Listing }>({
    maxSize: 2 * KEPT_DIGESTS,
    sizeCalculation: ({ listing }) => listing.size + 1,
  });
  readonly #ledgers = new LRUCache<string, Ledger>({ maxSize: KEPT_LEDGER_BYTES });
  /** GitHub frowns on many requests at once. */
  readonly #requests = new PQueue({ concurrency: 6 });

  async all(place: Place): Promise<Digest[]> {
    const listing = [...(await this.#list(place))];
    const found = new Map(listing.map(([, sha]) => [sha, this.digests.get(`${place.id}:${sha}`)]));
    const missing = listing.filter(([, sha]) => !found.get(sha));
    const read = (batch: [number, string][]) => async () => {
      const blobs = await readBlobs(
        place,
        batch.map(([, sha]) => sha),
      );
      for (const [number, sha] of batch) {
        const digest = digestIn(number, sha, String(blobs.get(sha)));
        found.set(sha, digest);
        this.digests.set(`${place.id}:${sha}`, digest);
      }
    };
    await this.#requests.addAll(chunks(missing, BLOBS_A_REQUEST).map(read));
    return [...found.values()].filter((digest) => digest !== undefined);
  }

  async one(place: Place, number: number): Promise<Ledger | undefined> {
    const sha = (await this.#list(place)).get(number);
    if (!sha) return undefined;
    const key = `${place.id}:${number}:${sha}`;
    const known = this.#ledgers.get(key);
    if (known) return known;
    const blob = await readBlob(place, sha);
    try {
      const ledger = parseLedger(number, sha, blob.toString());
      this.#ledgers.set(key, ledger, { size: blob.length });
      return ledger;
    } catch (error) {
      if (!(error instanceof LedgerTrouble)) throw error;
      const next = `To go back to its last good version, comment /quest restore on #${number}.`;
      throw new Trouble(422, `This quest's ledger cannot be read. ${error.message} ${next}`);
    }
  }

  async #list({ id, name, octokit, at, ledgers: commit }: Place): Promise<Listing> {
    const known = this.#listings.get(id);
    if (!commit) return new Map();
    if (known?.commit === commit) return known.listing;
    const { data } = await this.#requests.add(() =>
      octokit.rest.git.getTree({ ...at, tree_sha: commit, recursive: "1" }),
    );
    if (data.truncated) throw new Trouble(422, `${name} has more ledgers than GitHub lists. Delete the oldest.`);
    const listing: Listing = new Map();
    for (const { path, sha, type } of data.tree) {
      const number = Number(/(\d+)\.json$/.exec(path)?.[1]);
      if (type === "blob" && path === ledgerPath(number)) listing.set(number, sha);
    }
    this.#listings.set(id, { commit, listing });
    return listing;
  }
}

function digestIn(number: number, sha: string, text: string): Digest {
  try {
    return digestOf(parseLedger(number, sha, text));
  } catch (error) {
    // Any writer can edit a ledger, and one that makes no sense must not take the board down.
    return damagedDigest(number, error instanceof LedgerTrouble ? error.message : "Its contents make no sense.");
  }
}
