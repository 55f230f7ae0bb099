// The end of a local run: its work goes on branches of the user's repository, and its report on the screen.
import { cpSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../action/outcome.ts";
import { spentText } from "../../app/wording/budget.ts";
import { pullBody } from "../../app/wording/pull.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import { isUnfinished } from "../../core/task.ts";
import { count, oneLine } from "../../core/text.ts";
import { latestWork } from "../../core/transitions.ts";
import { UserError } from "../user-error.ts";
import { branchNameFor, type Checkout, saveBranch, summaryOf } from "./checkout.ts";
import { plainText, setOff } from "./plain.ts";
import type { Screen } from "./screen.ts";

/** Resolves to whether the quest came to a good end. `source` is the stand-in's git directory. */
export async function keepResult(
  ledger: QuestLedger,
  checkout: Checkout,
  source: string,
  screen: Screen,
): Promise<boolean> {
  const { quest, pull, ended, spent, request } = ledger;
  const save = (commit: string, suffix = ""): Promise<string> =>
    saveBranch(checkout, source, commit, branchNameFor(request.title) + suffix).catch((error: unknown) => {
      const copy = mkdtempSync(join(tmpdir(), "questline-work-"));
      cpSync(source, copy, { recursive: true });
      const next = `The work is kept in ${copy}. To get it: git fetch ${copy} ${commit}`;
      throw new UserError(`The branch could not be made: ${messageOf(error)}\n${next}`);
    });
  const isOver = ended === "unchanged" || ended === "reported";

  for (const { title, summary, reportOnly } of quest.tasks) {
    if (summary && (reportOnly || isOver)) screen.print(`\n${oneLine(title)}\n${setOff(summary)}`);
  }
  if (quest.conclusion) screen.print(`\n${setOff(quest.conclusion.reason)}`);
  if (pull) {
    const reviews = ledger.reviews.filter(({ head }) => head === pull.head);
    screen.print(`\n${plainText(pullBody(ledger, { state: "approved", reviews }, []))}`);
  }
  const [tokens, cost] = [spentText(spent, "tokens"), spentText(spent, "cost_usd")];
  screen.print(`\n${count(spent.agent_runs, "agent run")}, ${tokens} tokens, cost ${cost}.`, "dim");

  if (pull) {
    const branch = await save(pull.head);
    screen.print(`Done. The result is on the new branch ${branch}: ${await summaryOf(checkout, branch)}.`, "bold");
    screen.print(`  git diff ...${branch}\n  git merge ${branch}`);
    return true;
  }
  const latest = latestWork(ledger);
  const kept = latest ? [{ branch: await save(latest.work.commit, "-unfinished"), what: "the quest so far" }] : [];
  for (const [index, task] of quest.tasks.entries()) {
    const work = task.conflict?.before ?? task.work;
    if (!work || !isUnfinished(task) || task === latest?.task) continue;
    kept.push({ branch: await save(work.commit, `-unfinished-task-${index + 1}`), what: oneLine(task.title) });
  }
  if (kept.length === 0) {
    screen.print(`${isOver ? "Done" : "Stopped"}. No file was changed, so there is no branch.`, "bold");
  } else {
    screen.print("Stopped. The work is kept, unfinished and not approved, on:", "bold");
    for (const { branch, what } of kept) screen.print(`  ${branch}  (${what}: ${await summaryOf(checkout, branch)})`);
  }
  return isOver;
}
