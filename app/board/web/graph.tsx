// A quest's tasks, drawn with their states. Choosing one shows its text.
import { useEffect, useRef, useState } from "preact/hooks";
import type { TaskView } from "../model.ts";
import { layOut } from "./layout.ts";
import type { Shown } from "./parts.tsx";

const PHONE = matchMedia("(width < 44rem)");
const PHONE_ROOM = 400;

function useIsPhone(): boolean {
  const [isPhone, setPhone] = useState(PHONE.matches);
  useEffect(() => {
    const look = (): void => setPhone(PHONE.matches);
    PHONE.addEventListener("change", look);
    return () => PHONE.removeEventListener("change", look);
  }, []);
  return isPhone;
}

export function Graph({ tasks, isPlanning }: { tasks: TaskView[]; isPlanning: boolean }): Shown {
  const [chosenId, choose] = useState<string>();
  const isPhone = useIsPhone();
  if (tasks.length === 0)
    return <p class="quiet">{isPlanning ? "The lead is making a plan." : "There are no tasks."}</p>;
  const { size, nodes, edges } = layOut(tasks, isPhone ? "down" : "right");
  const chosen = tasks.find(({ id }) => id === chosenId);
  return (
    <>
      <div class="canvas">
        <div class="graph" style={{ ...size }}>
          <svg {...size} aria-hidden="true">
            <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="5" markerHeight="5" orient="auto">
              <path d="M1 1l6 3-6 3z" />
            </marker>
            {edges.map(({ path, from }) => (
              <path key={path} d={path} class={`edge ${from.state}`} marker-end="url(#arrow)" />
            ))}
          </svg>
          {nodes.map(({ task, box }, index) => (
            <button
              key={task.id}
              class="node"
              data-tone={task.note === "waiting for input" ? "needs_you" : task.state}
              style={{ ...box }}
              aria-pressed={task === chosen}
              title={`${task.title}\n${task.note}`}
              onClick={() => choose(task === chosen ? undefined : task.id)}
            >
              <b>
                {index + 1}. {task.title}
              </b>
              <span class="quiet">
                {task.id} · {task.agent}
              </span>
              <span class="state">
                <i class="dot" />
                {task.state === "done" ? "done" : task.note.replace(`with ${task.agent}, `, "") || task.state}
              </span>
            </button>
          ))}
        </div>
      </div>
      {isPhone && size.width > PHONE_ROOM && <p class="quiet small">Swipe sideways for the other tasks.</p>}
      {chosen && <Task key={chosen.id} task={chosen} />}
    </>
  );
}

function Task({ task: { title, description, acceptance, summary, note, url } }: { task: TaskView }): Shown {
  const region = useRef<HTMLDivElement>(null);
  // Under a tall graph it would open out of sight.
  useEffect(() => {
    region.current?.scrollIntoView({ block: "nearest" });
  }, []);
  return (
    <div ref={region} class="task" role="region" aria-label={title}>
      <p>
        <b>{title}</b> <span class="quiet small">{note}</span>
      </p>
      <p class="said">{description}</p>
      {acceptance.length > 0 && <h3>Done when</h3>}
      {acceptance.map((text) => (
        <p key={text} class="passage item">
          {text}
        </p>
      ))}
      {summary && <h3>What was done</h3>}
      {summary && <p class="said">{summary}</p>}
      {url && <a href={url}>Its issue</a>}
    </div>
  );
}
