// The board and usage, as text for a terminal and as Markdown.
import { styleText } from "node:util";
import {
  ago,
  doing,
  entries,
  GROUPS,
  MEASURES,
  NEEDS,
  progressOf,
  spentOn,
  STATES,
  unpricedNote,
} from "../../app/board/format.ts";
import type { BoardView, Need, QuestRow, QuestState, Spend, UsageView } from "../../app/board/model.ts";
import { inline, paragraphs } from "../../app/wording/text.ts";
import { oneLine } from "../../core/text.ts";
import { visibleCharacters } from "../../core/visible-text.ts";
import { printable } from "../terminal.ts";

const FINISHED_SHOWN = 10;
const NO_QUESTS = "No quests yet. Give an issue the quest label to start one.";
const COLOURS = {
  needs_you: "yellow",
  working: "blue",
  in_review: "green",
  paused: "magenta",
  finished: "dim",
} as const satisfies Record<QuestState, string>;

const clean = (text: string): string => oneLine(visibleCharacters(printable(text)));

function groupsOf({ quests, counts }: BoardView): { state: QuestState; heading: string; rows: QuestRow[] }[] {
  return entries(STATES).flatMap(([state, label]) => {
    const all = quests.filter((quest) => quest.state === state);
    const rows = state === "finished" ? all.slice(0, FINISHED_SHOWN) : all;
    const amount = rows.length < counts[state] ? `the newest ${rows.length} of ${counts[state]}` : rows.length;
    return rows.length > 0 ? [{ state, heading: `${label} (${amount})`, rows }] : [];
  });
}

function nowOf({ acting, headline, pull }: QuestRow): string {
  const now = acting.map((each) => `${each.agent} is ${doing(each)}`).join(", ") || headline;
  return pull ? `${now}, PR ${pull}` : now;
}

function needOf({ kind, id, agent, text }: Need): string {
  return `${NEEDS[kind]}${id ? ` ${id}` : ""}${agent ? ` from ${agent}` : ""}: ${text}`;
}

export function boardText(repository: string, view: BoardView, now: number, width = Infinity): string {
  const fit = (indent: number, text: string): string => {
    const line = " ".repeat(indent) + text;
    return line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
  };
  const digits = Math.max(0, ...view.quests.map(({ number }) => String(number).length));
  const groups = groupsOf(view).map(({ state, heading, rows }) => {
    const lines = rows.flatMap((row) => {
      const { number, title, tasks, spent, updatedAt, needs, url } = row;
      const cost = spentOn("cost_usd", spent).replace("unknown", "cost unknown");
      const facts = [
        nowOf(row),
        tasks.total > 0 && `${progressOf(row)} tasks`,
        cost,
        updatedAt > 0 && ago(updatedAt, now),
      ];
      return [
        fit(2, `#${String(number).padEnd(digits)} ${clean(title)}`),
        styleText("dim", fit(digits + 4, clean(facts.filter(Boolean).join(" · ")))),
        ...needs.map((need) => fit(digits + 4, clean(needOf(need)))),
        ...(needs.length > 0 ? [" ".repeat(digits + 4) + url] : []),
      ];
    });
    return [styleText(["bold", COLOURS[state]], heading), ...lines].join("\n");
  });
  return paragraphs(styleText("bold", repository), ...groups, groups.length === 0 && NO_QUESTS);
}

/** Safe to paste into GitHub: nobody's text can ping, link or break out of its cell. */
export function boardMarkdown(repository: string, view: BoardView): string {
  const cell = (text: string): string => inline(clean(text)).replaceAll("|", "\\|");
  const groups = groupsOf(view).map(({ heading, rows }) => {
    const lines = rows.map((row) => {
      const now = row.needs.length > 0 ? row.needs.map(needOf) : [nowOf(row)];
      const quest = `[#${row.number}](${row.url}) ${cell(row.title)}`;
      return `| ${quest} | ${now.map(cell).join("<br>")} | ${progressOf(row)} | ${spentOn("cost_usd", row.spent)} |`;
    });
    return paragraphs(`### ${heading}`, ["| Quest | Now | Tasks | Cost |", "|-|-|-|-|", ...lines].join("\n"));
  });
  return paragraphs(`## Quests in ${repository}`, ...groups, groups.length === 0 && NO_QUESTS);
}

export function usageText(repository: string, { since, total, by, days }: UsageView): string {
  const title = styleText("bold", `${repository}, ${since ? `since ${since} (UTC)` : "all time"}`);
  if (days.length === 0)
    return paragraphs(title, `Nothing was used.${since ? " To look further back: --since all" : ""}`);
  const names = Object.values(by).flatMap((rows) => rows.map(({ name }) => clean(name).length));
  const width = Math.min(40, Math.max(10, ...names));
  const line = (name: string, cells: string[]): string =>
    [
      name.padEnd(width),
      ...Object.values(MEASURES).map((label, at) => cells[at]?.padStart(Math.max(9, label.length))),
    ].join("  ");
  const figures = (spent: Spend): string[] => entries(MEASURES).map(([measure]) => spentOn(measure, spent));
  const tables = entries(GROUPS).map(([group, label]) =>
    [
      styleText("bold", line(label, Object.values(MEASURES))),
      ...by[group].map((row) => line(clean(row.name), figures(row))),
    ].join("\n"),
  );
  return paragraphs(title, ...tables, styleText("bold", line("Total", figures(total))), unpricedNote(total));
}
