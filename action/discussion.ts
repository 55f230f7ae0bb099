// The folder that holds an issue's discussion and attachments for agents.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type IssueFiles, wholeDiscussion } from "../agents/prompt/discussion.ts";
import type { Handout } from "../core/discussion.ts";
import { download, type Downloads } from "./attachments.ts";
import type { Job } from "./job.ts";

export interface IssueFolder extends Downloads {
  dir: string;
}

/** A job serves one run of one quest, so its assignments share the folder. */
const folders = new WeakMap<Job, Promise<IssueFolder>>();

export function issueFolder(job: Job, handout: Handout): Promise<IssueFolder> {
  const folder = folders.get(job) ?? fill(job, handout);
  folders.set(job, folder);
  return folder;
}

/** `place` is the folder's path as the agent sees it. */
export function filesIn({ saved, unfetched }: IssueFolder, place: string): IssueFiles {
  return {
    discussion: join(place, "discussion.md"),
    attachments: saved.map(({ url, name }) => ({ url, path: join(place, "attachments", name) })),
    unfetched,
  };
}

async function fill(job: Job, { posts, attachments, isLost }: Handout): Promise<IssueFolder> {
  const dir = job.folder("issue");
  writeFileSync(join(dir, "discussion.md"), wholeDiscussion(posts));
  mkdirSync(join(dir, "attachments"));
  const trip = { site: job.options.cloneUrl, dir: join(dir, "attachments"), signal: job.signal };
  const { saved, unfetched } = await download(attachments, trip);
  for (const { what, why } of unfetched) job.log.say(`Could not fetch ${JSON.stringify(what)} (${why}).`);
  return { dir, saved, unfetched: isLost ? [{ why: "lost", what: "the discussion" }] : unfetched };
}
