// A card for each agent.
import { doing } from "../format.ts";
import type { AgentCard, Meta, TeamView } from "../model.ts";
import { useLive } from "./api.ts";
import { link, questLink, useTitle } from "./navigation.ts";
import { Alerts, Heading, Loaded, Pill, RepositoryPicker, RoleBadge, type Shown } from "./parts.tsx";

export interface TeamProps {
  meta: Meta;
  repositories: string[];
  chosen: string;
}

/** Tone and words, in the order that cards are shown. */
const PRESENCE: Record<AgentCard["presence"], [string, string]> = {
  working: ["working", "Working"],
  waiting: ["needs_you", "Waiting for you"],
  unavailable: ["stopped", "No target"],
  idle: ["waiting", "Idle"],
};
const DOING_SHOWN = 3;

export function TeamPage({ meta, repositories, chosen }: TeamProps): Shown {
  const live = useLive<TeamView>(`api/repositories/${chosen}/team`);
  useTitle("Team");
  const rank = ({ presence }: AgentCard): number => Object.keys(PRESENCE).indexOf(presence);
  return (
    <>
      <Heading title="Team" about={`The agents of ${chosen}, as its default branch defines them.`}>
        <RepositoryPicker repositories={repositories} chosen={chosen} />
        {live.data?.canWrite && (
          <a class="button primary" href={link("team/new", { repository: chosen })}>
            New agent
          </a>
        )}
      </Heading>
      <Loaded live={live}>
        {({ agents, problems }) => (
          <>
            <Alerts messages={problems} />
            <div class="agents">
              {agents
                .toSorted((a, b) => rank(a) - rank(b))
                .map((agent) => (
                  <Agent key={agent.name + agent.source} agent={agent} meta={meta} repository={chosen} />
                ))}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function Agent({ agent, meta, repository }: { agent: AgentCard; meta: Meta; repository: string }): Shown {
  const { name, role, objective, source, permissions, targets, presence, load } = agent;
  const [tone, label] = PRESENCE[presence];
  return (
    <article class="card agent" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <RoleBadge meta={meta} role={role} />
        <Pill tone={tone}>{label}</Pill>
      </header>
      <p class="objective" title={objective}>
        {objective}
      </p>
      <dl class="facts small">
        <dt>Permissions</dt>
        <dd class="chips">
          {meta.permissions.map(({ id, label: words }) => {
            const value = permissions[id];
            return value === false ? null : (
              <span key={id} class="chip">
                {value === true ? words : `${words} ${value}`}
              </span>
            );
          })}
        </dd>
        <dt>Targets</dt>
        <dd class="chips">
          {targets.length > 0 ? targets.map((each) => <code key={each}>{each}</code>) : "None is allowed"}
        </dd>
        <dt>Load</dt>
        <dd>
          {load.running}
          {load.most !== null && ` of ${load.most}`} running, {load.queued} queued
          {agent.doing.slice(0, DOING_SHOWN).map((each, index) => (
            <p key={index} class="quiet">
              {doing(each)} in <a href={questLink(repository, each.quest)}>#{each.quest}</a>
            </p>
          ))}
        </dd>
      </dl>
      <footer class="quiet small">{source}</footer>
    </article>
  );
}
