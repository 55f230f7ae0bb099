// What an agent is told that only the worker's git store knows.
import { readFile } from "node:fs/promises";
import { isJudging } from "../agents/access.ts";
import { findInstructions, INSTRUCTION_LIMITS } from "../agents/instructions.ts";
import { type Briefing, INLINE_DIFF_BYTES } from "../agents/prompt.ts";
import { type GateReview, prepareReview } from "./gate/prepare.ts";
import type { Work } from "./job.ts";

type FromGit = Pick<Briefing, "instructions" | "diff" | "binaryPaths"> & { review?: GateReview };

export async function readBriefing(work: Work): Promise<FromGit> {
  const { workspace, assignment } = work;
  const { agent, task, rules, parent, commit } = assignment;
  const showsChange = isJudging(assignment) || (task?.reportOnly && commit !== parent);
  const [files, change] = await Promise.all([
    workspace.list(rules.commit),
    showsChange ? workspace.diff(parent, commit) : undefined,
  ]);
  const scope = { patterns: [...(task?.paths ?? []), ...agent.paths], changed: change?.paths ?? [] };
  const instructions = await findInstructions(files, scope, (paths) =>
    workspace.read(rules.commit, paths, INSTRUCTION_LIMITS.fileBytes),
  );
  if (!change) return { instructions };
  if (assignment.kind === "security") return { instructions, review: await prepareReview(work, change) };
  const { file, bytes, binaryPaths } = change;
  const diff = bytes > INLINE_DIFF_BYTES ? { file, bytes } : { text: await readFile(file, "utf8") };
  return { instructions, diff, binaryPaths };
}
