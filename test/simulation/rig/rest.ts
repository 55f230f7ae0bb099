// What must be true once nothing more happens by itself.
import { keyOf } from "../../../app/wording/markers.ts";
import type { Ledger } from "../../../core/ledger.ts";
import { issueOfBranch, issueOfRef } from "../../../core/names.ts";
import type { Issue } from "../../../local/model/records.ts";
import { MINUTE, SECOND, sleep } from "./machine.ts";
import { maySteer } from "./promises.ts";
import type { Repo, Stage } from "./stage.ts";

/** Waits until no job runs or is owed, and a sweep has begun and found nothing to write. */
export async function settle(stage: Stage, limit = 45 * MINUTE): Promise<void> {
  const { hubs, network, repos } = stage;
  const began = Date.now();
  const isOwed = (repo: Repo): boolean =>
    [...repo.runs.values()].some(({ status }) => status !== "completed") ||
    repo.issues.some(({ number }) => stage.ledger(repo, number)?.jobs.some(({ state }) => state !== "ended"));
  for (let quietSince = began; Date.now() - Math.max(quietSince, network.lastWriteAt) < 65 * SECOND;) {
    await sleep(5 * SECOND);
    if (hubs.isDisturbed) quietSince = Date.now();
    while (hubs.isBusy && Date.now() - began < limit) await sleep(SECOND);
    if (hubs.isDisturbed || repos.some(isOwed)) quietSince = Date.now();
    if (Date.now() - began > limit) return stage.violate("Promise 8: The faults have stopped, and the work has not.");
  }
}

export function checkAtRest(stage: Stage, repo: Repo): void {
  const { promises } = stage;
  const must = (isKept: unknown, promise: number, what: string): unknown =>
    isKept || stage.violate(`Promise ${promise}: At rest, ${what}.`);
  const pulls = stage.openPulls(repo);
  for (const pull of pulls) {
    const gate = stage.gateOn(repo, pull.pull.headSha);
    must(gate !== "success" || promises.isApproved(repo, pull), 1, `#${pull.number} is green for another merge base`);
    must(gate, 8, `#${pull.number} has no gate`);
  }

  for (const issue of repo.issues) {
    const { number } = issue;
    const ledger = stage.ledger(repo, number);
    const isAnswered =
      Boolean(ledger ?? issue.closed) || issue.comments.some(({ body }) => keyOf(body)?.startsWith("label-"));
    must(isAnswered || !promises.labelled.has(issue), 8, `#${number} was labelled, and nothing came of it`);
    promises.nothingIsTwice(repo, issue, true);
    if (!ledger) continue;
    must(ledger.intents.length === 0, 7, `#${number} still intends ${ledger.intents[0]?.act.kind}`);
    if (!ledger.quest) continue;
    must(promises.labelled.has(issue), 5, `#${number} has a quest that no maintainer started`);
    const own = repo.issues.filter(({ pull }) => issueOfBranch(pull?.head ?? "") === number);
    checkCommands(stage, ledger, [issue, ...own], must);

    const said = [issue, ...own].flatMap(({ comments }) => comments.map(({ body }) => body));
    const isFlagged = issue.labels.some(({ name }) => name.endsWith("needs-you"));
    if (ledger.stop) {
      const notice = said.findLast((body) => keyOf(body)?.startsWith("notice-"));
      must(isFlagged && notice?.includes("/quest"), 8, `#${number} has stopped without saying what to do`);
    }
    must(!ledger.ended || !isFlagged, 7, `#${number} has ended and still asks for a person`);
    // GitHub shows the newest of each name.
    const shown = new Map(repo.checkRunsBySha.get(ledger.quest.anchor ?? "")?.map((run) => [run.name, run]));
    const running = [...shown.values()].find(({ conclusion }) => !conclusion);
    must(!ledger.ended || !running, 7, `#${number} has ended and ${running?.name} is in progress`);
    if (ledger.ended !== "merged") continue;

    must(![...repo.git.refs.keys()].some((ref) => issueOfRef(ref) === number), 7, `#${number} has left refs behind`);
    const merged = own.find(({ pull }) => pull?.merged)?.pull?.headSha;
    for (const [path, { lines, task, run, ...saved }] of promises.saved) {
      const isDelivered = ledger.quest.tasks.some(
        ({ id, state, delivered }) => id === task && state === "done" && delivered,
      );
      if (saved.repo !== repo || saved.number !== number || run !== ledger.quest.run || !isDelivered) continue;
      const isIn = lines.every((line) => repo.git.file(merged, path)?.includes(line));
      must(isIn || ledger.quest.delivered !== merged, 6, `#${number} was merged without the work in ${path}`);
    }
  }
}

function checkCommands(
  { world }: Stage,
  { number, ended, quest }: Ledger,
  places: Issue[],
  must: (isKept: unknown, promise: number, what: string) => unknown,
): void {
  const commands = places
    .flatMap(({ comments }) => comments.filter(({ body }) => body.startsWith("/quest ")))
    .sort((a, b) => a.id - b.id);
  const has = ({ reactions }: (typeof commands)[number], content: string): boolean =>
    reactions.some((it) => it.user.id === world.app.bot.id && it.content === content);
  for (const command of commands) {
    const what = `${command.author.login}'s ${command.body} (${command.id}) on #${number}`;
    const isAccepted = has(command, "+1");
    if (!maySteer(command)) must(!isAccepted, 5, `${what} was accepted`);
    else if (!command.issue.closed) must(isAccepted || has(command, "confused"), 6, `${what} has no answer`);

    const later = commands.filter((other) => other.id > command.id && maySteer(other));
    const isUndone = (by: RegExp): boolean =>
      later.some(({ body }) => by.test(body)) ||
      (places[0]?.events.some(
        ({ event, createdAt }) => event === "labeled" && createdAt > command.createdAt - SECOND,
      ) ??
        false);
    if (!isAccepted) continue;
    if (command.body === "/quest cancel") must(ended ?? isUndone(/retry/), 6, `${what} was accepted and dropped`);
    if (command.body === "/quest pause")
      must(quest?.pausedBy ?? ended ?? isUndone(/resume|retry/), 6, `${what} was accepted and dropped`);
  }
}
