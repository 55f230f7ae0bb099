// One quest.
import { amount, doing, MEASURES, progressOf, spentOn, STATES } from "../format.ts";
import type { QuestView } from "../model.ts";
import { useLive } from "./api.ts";
import { Controls, Needs, Receipt, useOrders } from "./controls.tsx";
import { Graph } from "./graph.tsx";
import { link, useTitle } from "./navigation.ts";
import { Bar, Card, Loaded, Pill, type Shown } from "./parts.tsx";
import { Timeline } from "./timeline.tsx";

interface Of {
  quest: QuestView;
}

export function QuestPage({ repository, number }: { repository: string; number: string }): Shown {
  const path = `api/repositories/${repository}/quests/${number}`;
  const live = useLive<QuestView>(path);
  const orders = useOrders(path, live);
  useTitle(live.data?.title ?? "Quest");
  return (
    <Loaded live={live}>
      {(quest) => (
        <>
          <header class="heading">
            <div>
              <p class="quiet small">
                <a href={link("", { repository })}>{quest.repository}</a> · #{quest.number} · started by {quest.by}
              </p>
              <h1>{quest.title}</h1>
              <p class="status" role="status">
                <Pill tone={quest.state}>{STATES[quest.state]}</Pill>
                {quest.state !== "in_review" && !Object.values(STATES).includes(quest.headline) && (
                  <span class="quiet">{quest.headline}</span>
                )}
              </p>
            </div>
            <Controls quest={quest} orders={orders} />
          </header>
          <Receipt quest={quest} orders={orders} />
          <Needs quest={quest} orders={orders} />
          <Card title="Tasks" aside={quest.tasks.total > 0 ? `${progressOf(quest)} done` : undefined}>
            <Graph tasks={quest.graph} isPlanning={quest.state === "working"} />
          </Card>
          <div class="columns">
            <div>
              <Card title="Timeline">
                <Timeline jobs={quest.jobs} />
              </Card>
              <Threads quest={quest} />
              <Findings quest={quest} />
            </div>
            <div>
              <Now quest={quest} />
              <Budget quest={quest} />
              <Card title="On GitHub">
                <ul class="links">
                  {quest.links.map(({ label, url }) => (
                    <li key={url}>
                      <a href={url}>{label}</a>
                    </li>
                  ))}
                </ul>
              </Card>
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Now({ quest: { agents, waits } }: Of): Shown {
  return (
    <Card title="Right now">
      {agents.length === 0 && <p class="quiet">No agent is running.</p>}
      <ul class="stack">
        {agents.map((each, index) => (
          <li key={index}>
            <p data-tone="working">
              <i class="dot" /> <b>{each.agent}</b> is {doing(each)}
            </p>
            {each.note && <p class="quiet small">{each.note}</p>}
            {each.leases.length > 0 && (
              <p class="quiet small chips">
                Leases{" "}
                {each.leases.map((path) => (
                  <code key={path}>{path}</code>
                ))}
              </p>
            )}
          </li>
        ))}
      </ul>
      {waits.length > 0 && <h3>Who waits on whom</h3>}
      <ul class="stack small">
        {waits.map(({ who, on, why }, index) => (
          <li key={index} class="quiet">
            <b>{who}</b> waits on <b>{on}</b>
            {why && ` for ${why}`}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Budget({ quest }: Of): Shown {
  return (
    <Card title="Budget">
      <ul class="stack">
        {quest.budget.map(({ measure, spent, cap }) => {
          const share = cap ? spent / cap : 0;
          return (
            <li key={measure}>
              <p class="spread small">
                <span>{MEASURES[measure]}</span>
                <span class="quiet">
                  <b>{spentOn(measure, quest.spent)}</b>
                  {cap !== null && ` of ${amount(measure, cap)}`}
                </span>
              </p>
              <Bar share={share} tone={share >= 1 ? "stopped" : share >= 0.8 ? "needs_you" : "accent"} />
            </li>
          );
        })}
      </ul>
    </Card>
  );
}

function Threads({ quest: { threads } }: Of): Shown {
  return (
    <Card title="Messages">
      {threads.length === 0 && <p class="quiet">The agents have sent no messages.</p>}
      {threads.map((thread, index) => (
        <ol key={index} class="thread">
          {thread.map(({ from, to, text }, position) => (
            <li key={position}>
              <p class="quiet small">
                <b>{from}</b> to {to}
              </p>
              <p class="said">{text}</p>
            </li>
          ))}
        </ol>
      ))}
    </Card>
  );
}

function Findings({ quest: { findings } }: Of): Shown {
  const open = findings.filter(({ isOpen }) => isOpen).length;
  return (
    <Card title="Findings" aside={findings.length > 0 ? `${open} open` : undefined}>
      {findings.length === 0 && <p class="quiet">No review has found anything.</p>}
      <ul class="stack">
        {findings.map(({ by, severity, place, message, isOpen }, index) => (
          <li key={index}>
            <p class="chips small">
              <span class="badge" data-tone={isOpen ? severity : "waiting"}>
                {severity}
              </span>
              {place && <code>{place}</code>}
              <span class="quiet">
                {by}
                {!isOpen && " · no longer open"}
              </span>
            </p>
            <p class="said">{message}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
