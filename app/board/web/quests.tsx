// The board: every quest, with what needs a person first.
import { useState } from "preact/hooks";
import { ago, doing, entries, NEEDS, progressOf, spentOn, STATES } from "../format.ts";
import type { BoardView, QuestRow, QuestState } from "../model.ts";
import { useLive } from "./api.ts";
import { changed, link, questLink, useTitle } from "./navigation.ts";
import { Alerts, Bar, Empty, Heading, Loaded, RepositoryPicker, type Shown } from "./parts.tsx";

const ROWS_AT_FIRST = 25;
const NEEDS_SHOWN = 3;

export function QuestsPage(props: { repositories: string[]; chosen: string; finished: string | null }): Shown {
  const { repositories, chosen, finished } = props;
  const live = useLive<BoardView>(link("api/board", { repository: chosen, finished }));
  const [search, setSearch] = useState("");
  const waiting = live.data?.counts.needs_you;
  useTitle(waiting ? `(${waiting}) Quests` : "Quests");
  const words = search.toLowerCase().split(/\s+/);
  const matches = ({ repository, number, title }: QuestRow): boolean =>
    words.every((word) => `${repository}#${number} ${title}`.toLowerCase().includes(word));
  return (
    <>
      <Heading title="Quests" about="What is running, what it costs and what waits on you.">
        <input
          type="search"
          aria-label="Filter quests"
          placeholder="Filter quests"
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
        />
        <RepositoryPicker repositories={repositories} chosen={chosen} orAll />
      </Heading>
      <Loaded live={live}>
        {({ quests, counts, problems }) => {
          const found = quests.filter(matches);
          const older = counts.finished - quests.filter(({ state }) => state === "finished").length;
          return (
            <>
              <Alerts messages={problems} />
              {quests.length > 0 ? <Counts counts={counts} /> : <NoQuests />}
              {quests.length > 0 && found.length === 0 && <Empty title="No quest matches that filter" />}
              {entries(STATES).map(([state]) => (
                <Group key={state} state={state} quests={found.filter((quest) => quest.state === state)} />
              ))}
              {older > 0 && <a href={changed({ finished: "all" })}>Include {older} older finished quests</a>}
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function NoQuests(): Shown {
  return (
    <Empty title="No quests yet">
      <p>
        Label an issue <code>quest</code>, or with the label that your config names. It appears here in a few seconds.
      </p>
    </Empty>
  );
}

function Counts({ counts }: Pick<BoardView, "counts">): Shown {
  return (
    <dl class="figures counts">
      {entries(STATES).map(
        ([state, label]) =>
          state !== "paused" && (
            <div key={state} data-tone={state}>
              <dt>
                <i class="dot" />
                {label}
              </dt>
              <dd>{counts[state].toLocaleString("en-US")}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function Group({ state, quests }: { state: QuestState; quests: QuestRow[] }): Shown {
  const [most, setMost] = useState(ROWS_AT_FIRST);
  if (quests.length === 0) return null;
  return (
    <section class="group" aria-label={STATES[state]} data-tone={state}>
      <h2>
        {STATES[state]} <span class="count">{quests.length}</span>
      </h2>
      <ul class="rows">
        {quests.slice(0, most).map((quest) => (
          <Row key={quest.url} quest={quest} />
        ))}
      </ul>
      {quests.length > most && <button onClick={() => setMost(4 * most)}>Show more</button>}
    </section>
  );
}

function Row({ quest }: { quest: QuestRow }): Shown {
  const { repository, number, title, headline, needs, acting, tasks, spent, updatedAt, pull } = quest;
  const now = acting.map((each) => `${each.agent} is ${doing(each)}`).join(", ");
  return (
    <li class="row">
      <i class="dot" />
      <div class="what">
        <a href={questLink(repository, number)}>{title}</a>
        <p class="quiet small">
          {[`${repository}#${number}`, now || (needs.length === 0 && headline), pull && `PR #${pull}`]
            .filter(Boolean)
            .join(" · ")}
        </p>
        {needs.slice(0, NEEDS_SHOWN).map(({ kind, agent, text }, index) => (
          <p key={index} class="need">
            <span class="badge" data-tone={kind === "recovery" ? "stopped" : "needs_you"}>
              {NEEDS[kind]}
              {agent && ` from ${agent}`}
            </span>{" "}
            {text}
          </p>
        ))}
        {needs.length > NEEDS_SHOWN && <p class="quiet small">and {needs.length - NEEDS_SHOWN} more</p>}
      </div>
      <div class="numbers quiet small">
        <span class="progress">
          {tasks.total > 0 && (
            <>
              <Bar share={tasks.done / tasks.total} tone="done" /> {progressOf(quest)} tasks
            </>
          )}
        </span>
        <span title="Cost">{spentOn("cost_usd", spent).replace("unknown", "cost unknown")}</span>
        <span>{updatedAt > 0 && ago(updatedAt, Date.now())}</span>
      </div>
    </li>
  );
}
