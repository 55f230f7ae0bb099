// A CLI's conversation lives in its state folder, which outlasts the copy only for the job's next assignment.
import { renameSync } from "node:fs";
import { join } from "node:path";
import type { Assignment } from "../core/messages.ts";
import type { AgentRun } from "./agent.ts";
import type { Job } from "./job.ts";
import { newState } from "./target.ts";
import type { Copy } from "./workspace/index.ts";

export interface Conversation {
  /** The work and the target that it belongs to. */
  key: string;
  /** The folder's name within a home. */
  state: string;
  /** The CLI's id for it; absent until it has begun. */
  session?: string;
  /** What earlier runs of it have reported already. */
  costUsd: number;
}

const kept = new WeakMap<Job, { conversation: Conversation; folder: string }>();

/** The last one, moved into this copy, if the hub asks for that and it is the same work. Otherwise a new one. */
export function openConversation(job: Job, assignment: Assignment, { choice, copy, part }: AgentRun): Conversation {
  const { request, kind, agent, task, restart } = assignment;
  const key = JSON.stringify([request.number, kind, agent.name, task?.id, choice.key, part]);
  const last = kept.get(job);
  kept.delete(job);
  const goesOn = last?.conversation.key === key && (restart === "crash" || restart === "reminder");
  if (goesOn && moved(last.folder, join(copy.home, last.conversation.state))) return last.conversation;
  return { key, state: newState(), costUsd: 0 };
}

export function keepConversation(job: Job, conversation: Conversation, copy: Copy): void {
  const folder = join(job.dir, conversation.state);
  if (moved(join(copy.home, conversation.state), folder)) kept.set(job, { conversation, folder });
}

/** The agent may have removed or locked its folder. A rename follows no link that it left in its place. */
function moved(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}
