// What a label approves beside the title and body: the comments so far, linked issues and attached files.
import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { Sha } from "./schema.ts";
import { cut, oneLine } from "./text.ts";

export const Post = z.object({
  /** The number of a linked issue or pull request. Without one, it is a comment. */
  issue: z.int().optional(),
  by: z.string(),
  /** A maintainer had write access when the label was read, and nobody else had edited the text. */
  standing: z.enum(["maintainer", "outsider", "bot"]),
  editor: z.string().optional(),
  at: z.number(),
  text: z.string(),
});
export type Post = z.infer<typeof Post>;

/** `source` is GraphQL's id of the post that holds the address. */
const Attachment = z.object({ url: z.string(), source: z.string() });

/** A file of its own on the ledgers' branch, written once, so that no save of the ledger carries it. */
export const Discussion = z.object({ posts: z.array(Post), attachments: z.array(Attachment) });
export type Discussion = z.infer<typeof Discussion>;

/** As a worker gets it. `signed` opens a private image for a few minutes, and stays outside the sandbox. */
export interface Handout {
  posts: Post[];
  attachments: { url: string; signed?: string }[];
  leftOut: Omission[];
  /** The stored file could not be read. */
  isLost?: boolean;
}

export const Omission = z.object({
  why: z.enum([
    "late",
    "edited",
    "hidden",
    "too_long",
    "too_many",
    "other_repository",
    "other_host",
    "unstored",
    "lost",
    "no_access",
    "too_large",
    "video",
    "failed",
  ]),
  /** A comment's id, the number of one of the repository's issues, or else an address or a few words. */
  what: z.union([
    z.object({ comment: z.number() }),
    z.object({ issue: z.int() }),
    z.string().overwrite((text) => cut(oneLine(text.toWellFormed()), LIMITS.titleChars)),
  ]),
});
export type Omission = z.infer<typeof Omission>;

/** The ledger's part. */
export const KeptDiscussion = z.object({
  blob: Sha.nullable(),
  leftOut: z.array(Omission),
  /** How many more were left out than are named. */
  unnamed: z.int(),
  /** What the last worker could not fetch. */
  unfetched: z.array(Omission),
});
export type KeptDiscussion = z.infer<typeof KeptDiscussion>;

export function discussionPath(number: number, blob: string): string {
  return `discussions/${Math.floor(number / 1000)}/${number}-${blob.slice(0, 12)}.json`;
}
