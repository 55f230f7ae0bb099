// The branch that a quest is to start from: a `base:` label's, the config's, or the default branch.
import type { Facts } from "../../core/facts.ts";
import { baseOfLabel, issueOfBranch, LEDGER_BRANCH } from "../../core/names.ts";
import { isSteeredBy, type Question } from "./issue.ts";
import { type IssueNode, readBranch } from "./queries.ts";

/** `settled` is a base that the quest has already begun on, and that need not be read again. */
export async function readBase(
  node: IssueNode,
  question: Question,
  trunk: Facts["trunk"],
  settled: Facts["trunk"] | undefined,
): Promise<Facts["base"]> {
  const [label, another] = node.labels.nodes.map(({ name }) => name).filter(baseOfLabel);
  const branch = (label && baseOfLabel(label)) || question.config.base || trunk.branch;
  if (another) return { reason: "base", why: "several", branch };
  if (label && !(await isSteeredBy(node, label, question))) return { reason: "base", why: "unapproved", branch };
  if (branch === settled?.branch) return settled;
  if (branch === trunk.branch) return trunk;
  const isOwn = branch === LEDGER_BRANCH || issueOfBranch(branch) === node.number;
  const tip = isOwn ? null : await readBranch(question.remote, branch);
  return tip ? { branch, ...tip } : { reason: "base", why: "missing", branch };
}
