// Tokens, cost and runner minutes, in total and by each grouping.
import { entries, GROUPS, MEASURES, spentOn, unpricedNote } from "../format.ts";
import type { Measure, UsageRow, UsageView } from "../model.ts";
import { useLive } from "./api.ts";
import { changed, link, useTitle } from "./navigation.ts";
import { Alerts, Bar, Card, Empty, Heading, Loaded, RepositoryPicker, type Shown } from "./parts.tsx";

const SPANS = { "7d": "7 days", "30d": "30 days", "90d": "90 days", all: "All time" };
const COLUMNS: Record<Measure, string> = {
  cost_usd: "Cost",
  tokens: "Tokens",
  runner_minutes: "Minutes",
  agent_runs: "Runs",
};
const DAY = 86_400_000;
const DAYS_DRAWN = 90;

export function UsagePage(props: { repositories: string[]; chosen: string; since: string | null }): Shown {
  const { repositories, chosen } = props;
  const since = props.since ?? "30d";
  const live = useLive<UsageView>(link("api/usage", { repository: chosen, since }));
  useTitle("Usage");
  return (
    <>
      <Heading title="Usage" about="What quests and gate reviews have used. Days are in UTC.">
        <nav class="spans" aria-label="Period">
          {entries(SPANS).map(([span, label]) => (
            <a key={span} href={changed({ since: span })} aria-current={span === since}>
              {label}
            </a>
          ))}
        </nav>
        <RepositoryPicker repositories={repositories} chosen={chosen} orAll />
      </Heading>
      <Loaded live={live}>
        {(usage) => (
          <>
            <Alerts messages={usage.problems} />
            {usage.days.length > 0 ? (
              <Totals usage={usage} />
            ) : (
              <Empty title="Nothing was used in this period">
                <p>An agent's run counts here once it has ended.</p>
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Totals({ usage }: { usage: UsageView }): Shown {
  const { total, by } = usage;
  // Subscriptions and programs of one's own have no price, and some count no tokens.
  const main = entries(MEASURES).find(([measure]) => total[measure] > 0)?.[0] ?? "agent_runs";
  return (
    <>
      <dl class="figures">
        {entries(MEASURES).map(([measure, label]) => (
          <div key={measure}>
            <dt>{label}</dt>
            <dd>{spentOn(measure, total)}</dd>
          </div>
        ))}
      </dl>
      <p class="quiet small">{unpricedNote(total)}</p>
      <Days usage={usage} measure={main} />
      <div class="tables">
        {entries(GROUPS).map(([group, label]) => (
          <Card key={group} title={`By ${label.toLowerCase()}`}>
            <Table label={label} rows={by[group]} main={main} whole={total[main]} />
          </Card>
        ))}
      </div>
    </>
  );
}

function Days({ usage: { since, days }, measure }: { usage: UsageView; measure: Measure }): Shown {
  const now = Date.now();
  const span = Math.floor((now - Date.parse(since ?? days[0]?.name ?? "")) / DAY) + 1;
  const length = Math.min(DAYS_DRAWN, Math.max(7, span));
  const names = Array.from({ length }, (_, index) =>
    new Date(now - (length - 1 - index) * DAY).toISOString().slice(0, 10),
  );
  const rows = names.map((day) => days.find(({ name }) => name === day));
  const [peak] = rows.filter((row) => row !== undefined).sort((a, b) => b[measure] - a[measure]);
  const most = peak ? `Most: ${spentOn(measure, peak)} on ${peak.name}` : "";
  return (
    <Card title={`${MEASURES[measure]} by day`} aside={most}>
      <div class="days" role="img" aria-label="A bar for each day">
        {rows.map((row, index) => (
          <i
            key={index}
            title={`${names[index]}: ${row ? spentOn(measure, row) : "nothing"}`}
            class={row ? "used" : undefined}
            style={{ height: `${(100 * (row?.[measure] ?? 0)) / (peak?.[measure] || 1)}%` }}
          />
        ))}
      </div>
      <p class="spread quiet small">
        <span>{names[0]}</span>
        <span>Today</span>
      </p>
    </Card>
  );
}

function Table({ label, rows, main, whole }: { label: string; rows: UsageRow[]; main: Measure; whole: number }): Shown {
  return (
    <table>
      <thead>
        <tr>
          <th scope="col">{label}</th>
          {entries(COLUMNS).map(([measure, name]) => (
            <th key={measure} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.name}>
            <th scope="row">
              {row.name}
              <Bar share={row[main] / (whole || 1)} />
            </th>
            {entries(COLUMNS).map(([measure]) => (
              <td key={measure}>{spentOn(measure, row)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
