import type { Account, Overdraft } from "../../core/budget.ts";
import { type Measure, MEASURE_NAMES } from "../../core/config.ts";
import { CONFIG_PATH } from "../../core/names.ts";
import type { Spend } from "../../core/records.ts";
import { count } from "../../core/text.ts";
import type { Explanation } from "./stops.ts";
import { paragraphs } from "./text.ts";

const SCOPES = { quest: "Here", daily: "The repository today (UTC)", monthly: "The organisation this month" };

function amount(measure: Measure, value: number): string {
  return measure === "cost_usd" ? `$${value.toFixed(2)}` : Math.round(value).toLocaleString("en-US");
}

export function spentText(spent: Spend, measure: Measure): string {
  if (measure !== "cost_usd" || spent.unpriced < 1) return amount(measure, spent[measure]);
  return spent.cost_usd > 0.005
    ? `${amount(measure, spent.cost_usd)} (unknown for ${count(spent.unpriced, "run")})`
    : "unknown";
}

export function budgetText(accounts: Account[], overdraft: Overdraft | undefined): string {
  const rows = accounts.map(({ scope, caps, spent }) => {
    const cells = MEASURE_NAMES.map(
      (name) => `${spentText(spent, name)}${caps[name] ? ` of ${amount(name, caps[name])}` : ""}`,
    );
    return `| ${SCOPES[scope]} | ${cells.join(" | ")} |`;
  });
  return paragraphs(
    "### Questline: budget",
    [`| | ${MEASURE_NAMES.map((name) => `\`${name}\``).join(" | ")} |`, "|-|-|-|-|-|", ...rows].join("\n"),
    overdraft && `**\`${overdraft.measure}\` is used up, so no agent starts.**`,
    BUDGET_USAGE,
  );
}

export const BUDGET_USAGE =
  "To change this quest's, name a measure and its new total or an increase: `/quest budget cost_usd 150`, or `/quest budget tokens +50m`.";

export function explainOverdraft({ scope, measure }: Overdraft, spent: Spend): Explanation {
  const next = {
    quest: `comment \`/quest budget ${measure} +<amount>\` to go on, \`/quest publish\` to take the work as it is, or \`/quest cancel\`.`,
    daily: `it goes on by itself at midnight UTC, or once \`budget.daily.${measure}\` in \`${CONFIG_PATH}\` is raised.`,
    monthly: `it goes on by itself next month, or once \`policy.budget.monthly.${measure}\` is raised.`,
  }[scope];
  const cause =
    scope === "quest"
      ? `The work here has spent ${spentText(spent, measure)} in \`${measure}\`, and its budget allows no more.`
      : `The ${scope} budget of \`${measure}\` is spent.`;
  return {
    headline: "The budget is used up",
    details: paragraphs(`${cause} \`/quest budget\` shows the figures.`, `**Next:** ${next}`),
  };
}
