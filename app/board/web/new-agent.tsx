// The form that opens a pull request with a new agent's file.
import { useState } from "preact/hooks";
import type { AgentCard } from "../model.ts";
import { useSender } from "./api.ts";
import { link, useTitle } from "./navigation.ts";
import { Alerts, Card, Empty, Heading, RepositoryPicker, RoleBadge, type Shown } from "./parts.tsx";
import type { TeamProps } from "./team.tsx";

/** A line break inside a paragraph or a list's item. The box has a width of its own. */
const WRAPPED_LINE = /(?<=\S)\n *(?![\s#|`*-]|\d+\. |$)/g;

export function NewAgentPage({ meta, repositories, chosen }: TeamProps): Shown {
  const { send, isBusy, answer, failure } = useSender<{ pull: number; url: string }>(`api/repositories/${chosen}/team`);
  const [roleId, setRole] = useState(meta.defaultRole);
  const [changes, setChanges] = useState<Partial<AgentCard["permissions"]>>({});
  useTitle("New agent");
  const role = meta.roles.find(({ id }) => id === roleId);
  const permissions = { ...role?.permissions, ...changes };
  const back = link("team", { repository: chosen });
  if (answer) {
    return (
      <Empty title={`Pull request #${answer.pull} is open`}>
        <p role="status">The agent joins the team when it is merged.</p>
        <div class="tools">
          <a class="button primary" href={answer.url}>
            Review it on GitHub
          </a>
          <a class="button" href={back}>
            Back to the team
          </a>
        </div>
      </Empty>
    );
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void send({ ...Object.fromEntries(new FormData(event.currentTarget)), permissions });
      }}
    >
      <Heading title="New agent" about={`Opens a pull request in ${chosen} with the agent's file, in your name.`}>
        <RepositoryPicker repositories={repositories} chosen={chosen} />
      </Heading>
      <Card title="Role">
        <div class="roles" role="radiogroup" aria-label="Role">
          {meta.roles.map(({ id, description }) => (
            <label key={id} class="role">
              <input
                type="radio"
                name="role"
                value={id}
                checked={id === roleId}
                onChange={() => (setRole(id), setChanges({}))}
              />
              <RoleBadge meta={meta} role={id} />
              <span class="quiet small">{description}</span>
            </label>
          ))}
        </div>
      </Card>
      <div class="columns even">
        <div>
          <Card title="Agent">
            <label class="field">
              Name
              <input name="name" required maxLength={64} autocomplete="off" placeholder="payments-tester" />
            </label>
            <label class="field">
              Objective
              <textarea name="objective" required rows={2} placeholder="When to use it. The lead chooses by this." />
            </label>
            <label class="field">
              Own instructions (optional)
              <textarea name="prompt" rows={4} placeholder="They follow the role's template." />
            </label>
          </Card>
          <Card title="Permissions" aside={`Defaults for ${role?.display.label}`}>
            <div class="permissions">
              {meta.permissions.map(({ id, label }) => {
                const value = permissions[id];
                const change = (to: boolean | number): void => setChanges({ ...changes, [id]: to });
                return typeof value === "number" ? (
                  <label key={id}>
                    {label}
                    <input
                      type="number"
                      min={0}
                      required
                      value={value}
                      onChange={({ currentTarget }) => change(Number(currentTarget.value))}
                    />
                  </label>
                ) : (
                  <label key={id}>
                    <input type="checkbox" checked={value} onChange={() => change(!value)} />
                    {label}
                  </label>
                );
              })}
            </div>
          </Card>
        </div>
        <Card title="Template" aside="What the role is told">
          <pre class="template" tabIndex={0}>
            {role?.template.replace(WRAPPED_LINE, " ")}
          </pre>
        </Card>
      </div>
      <Alerts messages={[failure?.message]} />
      <div class="tools">
        <button class="primary" disabled={isBusy}>
          Open pull request
        </button>
        <a class="button" href={back}>
          Cancel
        </a>
      </div>
    </form>
  );
}
