// Stores the discussion that a label approved, and hands it to workers.
import { LRUCache } from "lru-cache";
import { Discussion, discussionPath, type Handout, type KeptDiscussion, Omission } from "../core/discussion.ts";
import { isQuest, type Ledger } from "../core/ledger.ts";
import { LIMITS } from "../core/limits.ts";
import { assetId, isUpload } from "../core/uploads.ts";
import { isRefusal, unless } from "./github/errors.ts";
import { graphql } from "./github/graphql.ts";
import { blobId, readBlob, type Remote } from "./github/remote.ts";
import type { LedgerStore } from "./ledger-store.ts";
import type { Gathered } from "./read/discussion.ts";
import type { Reading } from "./read/facts.ts";
import { scrubbed } from "./secrets.ts";

const RENDERED = `query($ids: [ID!]!) {
  nodes(ids: $ids) { ... on Issue { bodyHTML } ... on PullRequest { bodyHTML } ... on IssueComment { bodyHTML } }
}`;
/** GitHub's signatures last five minutes, and a worker needs some of that. */
const SIGNED_MS = 2 * 60_000;

export class Discussions {
  readonly #remote: Remote;
  readonly #ledgers: LedgerStore;
  /** Both by blob. */
  readonly #texts = new LRUCache<string, string>({ maxSize: 2 ** 20, sizeCalculation: ({ length }) => length || 1 });
  readonly #signed = new LRUCache<string, string[]>({ max: 20, ttl: SIGNED_MS });

  constructor(remote: Remote, ledgers: LedgerStore) {
    this.#remote = remote;
    this.#ledgers = ledgers;
  }

  /** If this decision started a quest from a new label, adds what that approved. It is stored before the ledger names it. */
  async keepFor(decided: Ledger | null, { facts: { subject }, discussion }: Reading): Promise<void> {
    const event = subject.kind === "issue" ? subject.labelling?.label.event : undefined;
    if (!discussion || !isQuest(decided) || decided.quest.label.event !== event) return;
    const kept = await this.#keep(decided.number, await discussion(decided));
    if (kept) decided.quest.discussion = kept;
  }

  /** Resolves to the ledger's part, or to nothing for an issue that has only its own text. */
  async #keep(number: number, { leftOut, ...discussion }: Gathered): Promise<KeptDiscussion | undefined> {
    const isEmpty = discussion.posts.length + discussion.attachments.length === 0;
    if (isEmpty && leftOut.length === 0) return undefined;
    const blob = isEmpty ? null : await this.#store(number, `${JSON.stringify(await scrubbed(discussion), null, 1)}\n`);
    const lost: Omission[] = blob || isEmpty ? [] : [{ why: "unstored", what: "the discussion" }];
    const all = [...new Map([...lost, ...leftOut].map((each) => [JSON.stringify(each.what), each])).values()];
    // The first of each kind goes first, so that many of one kind hide no other.
    const firsts = [...Map.groupBy(all, ({ why }) => why).values()].flatMap((kind) => kind.slice(0, 1));
    const named = [...new Set([...firsts, ...all])].slice(0, LIMITS.omissions);
    const shown = Omission.array().parse(await scrubbed(named));
    return { blob, leftOut: shown, unnamed: all.length - named.length, unfetched: [] };
  }

  async handOut({ blob, leftOut }: KeptDiscussion): Promise<Handout> {
    const discussion = blob && (await this.#load(blob));
    if (!blob || !discussion) return { posts: [], attachments: [], leftOut, isLost: blob !== null };
    const { posts, attachments } = discussion;
    // On Enterprise, even a public repository's images may need a sign-in.
    const sources = attachments.filter(({ url }) => assetId(url)).map(({ source }) => source);
    const signed = sources.length > 0 ? (this.#signed.get(blob) ?? (await this.#sign(blob, sources))) : [];
    const signedFor = (id: string | undefined): string | undefined => id && signed.find((each) => assetId(each) === id);
    return { posts, leftOut, attachments: attachments.map(({ url }) => ({ url, signed: signedFor(assetId(url)) })) };
  }

  /** The path follows from the content, so a repeat after a crash finds the file there. Null if GitHub will not have it. */
  async #store(number: number, text: string): Promise<string | null> {
    const blob = blobId(Buffer.from(text));
    const path = discussionPath(number, blob);
    try {
      const stored =
        (await this.#ledgers.writeFile(path, text, undefined)) ?? (await this.#ledgers.readFile(path))?.sha;
      if (!stored) throw new Error(`The ledgers' branch moved while ${path} was being saved.`);
    } catch (error) {
      if (isRefusal(error)) return null;
      throw error;
    }
    this.#texts.set(blob, text);
    return blob;
  }

  async #load(blob: string): Promise<Discussion | undefined> {
    const text = this.#texts.get(blob) ?? (await unless([404, 422], readBlob(this.#remote, blob)))?.toString();
    try {
      const discussion = Discussion.parse(JSON.parse(text ?? ""));
      this.#texts.set(blob, text);
      return discussion;
    } catch {
      return undefined;
    }
  }

  /** No token of an App or a job opens a private upload, but a post's HTML has signed addresses for its images. */
  async #sign(blob: string, sources: string[]): Promise<string[]> {
    type Nodes = { nodes: ({ bodyHTML?: string } | null)[] };
    // The image of a post that is gone stays unsigned, and the worker reports it.
    const { data } = await graphql<Nodes>(this.#remote, RENDERED, { ids: [...new Set(sources)] }, () => true);
    const signed = data.nodes
      .flatMap((node) => [...(node?.bodyHTML ?? "").matchAll(/<(?:img|video)\b[^<>]*?\ssrc="([^"]+)"/g)])
      .map(([, source = ""]) => source.replaceAll("&amp;", "&"))
      .filter((url) => isUpload(url, this.#remote.url));
    this.#signed.set(blob, signed);
    return signed;
  }
}
