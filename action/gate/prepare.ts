// What a security review needs from git, before any agent starts.
import { readFile } from "node:fs/promises";
import { INLINE_DIFF_BYTES } from "../../agents/prompt.ts";
import type { GatePart } from "../../agents/prompt/gate.ts";
import type { Work } from "../job.ts";
import { AssignmentFailed, messageOf } from "../outcome.ts";
import type { Diff } from "../workspace/index.ts";
import type { Patch } from "./patch.ts";
import { addedSecrets } from "./scan.ts";
import { type DiffPart, split } from "./split.ts";

const MAX_PARTS = 200;
const MAX_BYTES = MAX_PARTS * INLINE_DIFF_BYTES;

export interface GateReview extends Pick<GatePart, "since" | "file" | "paths" | "secrets"> {
  parts: DiffPart[];
  binaryPaths: string[];
}

export async function prepareReview(work: Work, whole: Diff): Promise<GateReview> {
  const { workspace, assignment } = work;
  if (whole.bytes > MAX_BYTES) throw tooLarge(whole);
  const [patch, news] = await Promise.all([readPatch(whole), diffSince(work)]);
  const parts = split(news ? await readPatch(news) : patch, INLINE_DIFF_BYTES);
  if (parts.length > MAX_PARTS) throw tooLarge(news ?? whole);
  const secrets = await addedSecrets(workspace, assignment.parent, patch);
  const { file, paths } = whole;
  return { parts, since: news && assignment.since, file, paths, secrets, binaryPaths: (news ?? whole).binaryPaths };
}

/** A file in which the two commits differ cannot match `parent` in both, so this holds only the change's own files. */
async function diffSince({ job, workspace, assignment: { since, commit } }: Work): Promise<Diff | undefined> {
  if (!since) return undefined;
  try {
    await workspace.fetch([since]);
  } catch (error) {
    job.log.say("The commit that was last reviewed cannot be fetched, so the whole change is reviewed.");
    job.log.quote(messageOf(error));
    return undefined;
  }
  const news = await workspace.diff(since, commit, "since");
  return news.bytes > MAX_BYTES ? undefined : news;
}

async function readPatch({ file, paths }: Diff): Promise<Patch> {
  return { bytes: await readFile(file, "latin1"), paths };
}

function tooLarge({ bytes }: Diff): AssignmentFailed {
  const limit = `${MAX_PARTS} parts of ${INLINE_DIFF_BYTES / 1000} kB`;
  return new AssignmentFailed(
    "worker",
    `The diff is ${(bytes / 1e6).toFixed(1)} MB, and does not fit the ${limit} that a security review can read. Split the pull request or take generated files out of it, or have an admin use \`/quest override\`.`,
  );
}
