// Whether an agent has really resolved a merge.
import { SIDES } from "../agents/prompt/conflicts.ts";
import { LIMITS } from "../core/limits.ts";
import type { Verification } from "../core/messages.ts";
import type { Work } from "./job.ts";

/** After a rename the label also has the path, and a conflict within a conflict has longer markers. */
const OPENING = new RegExp(`^<{7,} ${SIDES.quest}(:|$)`);
const CLOSING = new RegExp(`^>{7,} ${SIDES.task}(:|$)`);
const ANY_OPENING = /^<{7} /;
const DIVIDER = /^={7}$/;
const SIDE_COPY = new RegExp(`~(${SIDES.quest}|${SIDES.task})(_\\d+)?$`);
/** Where a divider may be a heading's underline. */
const PROSE = /\.(md|markdown|mdx|rst|adoc)$/i;
const LISTED = 50;

export async function leftoverConflicts(
  { workspace, assignment }: Work,
  tree: string,
): Promise<Verification["failed"]> {
  const { task, parent, commit, feedback } = assignment;
  if (!task?.conflicts?.length) return undefined;
  const paths = task.conflicts;
  const read = (from: string): Promise<Map<string, string>> => workspace.read(from, paths, LIMITS.fileBytes);
  const [now, start, quest, files] = await Promise.all([read(tree), read(commit), read(parent), workspace.list(tree)]);

  const problems = paths.flatMap((path) => {
    if (SIDE_COPY.test(path) && files.includes(path)) return `${path}: one side's copy; move it or delete it`;
    const [lines = [], started = [], questLines = []] = [now, start, quest].map((texts) =>
      texts
        .get(path)
        ?.split(/\r?\n/)
        .map((line) => line.trimEnd()),
    );
    const hunks = countOf(started, OPENING) - countOf(questLines, OPENING);
    // The tree as git merged it tells exactly how many dividers the two sides had. A later round's does not.
    const isAsMerged = hunks > 0 || feedback?.from === "merge" || PROSE.test(path);
    const dividers = isAsMerged
      ? countOf(started, DIVIDER) - Math.max(hunks, 0)
      : Math.max(countOf(questLines, DIVIDER), countOf(lines, ANY_OPENING));
    const labels = [OPENING, CLOSING].filter((marker) => countOf(lines, marker) > countOf(questLines, marker));
    const left = labels.length === 0 && countOf(lines, DIVIDER) > dividers ? [DIVIDER] : labels;
    return lines.flatMap((line, index) =>
      left.some((marker) => marker.test(line)) ? `${path}:${index + 1}: ${line}` : [],
    );
  });
  if (problems.length === 0) return undefined;
  const output = ["The merge is not resolved. These are left:", ...problems.slice(0, LISTED)].join("\n");
  return { command: "check for conflict markers", output };
}

function countOf(lines: string[], marker: RegExp): number {
  return lines.filter((line) => marker.test(line)).length;
}
