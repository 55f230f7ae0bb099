// Each job's attempts on one time axis.
import { duration, resultIn, spentOn } from "../format.ts";
import type { AttemptView, JobView } from "../model.ts";
import type { Shown } from "./parts.tsx";

const TONES = new Map([
  ["running", "running"],
  ["done", "done"],
  ["approved", "done"],
  ["asked", "needs_you"],
  ["changes_requested", "needs_you"],
  ["conflict", "needs_you"],
  ["handover", "waiting"],
  ["interrupted", "waiting"],
]);
const CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function Timeline({ jobs }: { jobs: JobView[] }): Shown {
  if (jobs.length === 0) return <p class="quiet">No job has started.</p>;
  const now = Date.now();
  const spanOf = ({ at, until }: AttemptView): [number, number] => [at, Math.max(at, until ?? now)];
  const scale = scaleFor(jobs.flatMap(({ attempts }) => attempts.map(spanOf)));
  return (
    <ol class="timeline">
      {jobs.map(({ id, url, isQueued, attempts }, index) => (
        <li key={id}>
          <p class="spread small">
            {url ? <a href={url}>Job {index + 1}</a> : <b>Job {index + 1}</b>}
            <span class="quiet">{isQueued ? "waiting for a runner" : attempts[0] && CLOCK.format(attempts[0].at)}</span>
          </p>
          {attempts.map((attempt, position) => {
            const { agent, kind, task, model, result, spent } = attempt;
            const [from, to] = spanOf(attempt);
            const used = agent && spent && `${spentOn("tokens", spent)} tokens, cost ${spentOn("cost_usd", spent)}`;
            return (
              <div
                key={position}
                class="attempt small"
                data-tone={TONES.get(result) ?? "stopped"}
                title={[model, used].filter(Boolean).join(", ")}
              >
                <span class="label">
                  {agent && <b>{agent} </b>}
                  <span class="quiet">
                    {kind === agent ? "review" : kind} {task}
                  </span>
                </span>
                <span class="track" aria-hidden="true">
                  <i style={{ left: `${scale(from)}%`, width: `${scale(to) - scale(from)}%` }} />
                </span>
                <span class="result">
                  {resultIn(result)} <span class="quiet">{duration(to - from)}</span>
                </span>
              </div>
            );
          })}
        </li>
      ))}
    </ol>
  );
}

/** In percent. Times when nothing ran take no room, or a night's wait for an answer would flatten all the work. */
function scaleFor(spans: [number, number][]): (time: number) => number {
  const busy: [number, number][] = [];
  for (const [from, to] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = busy.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else busy.push([from, to]);
  }
  const upTo = (time: number): number =>
    busy.reduce((sum, [from, to]) => sum + Math.max(0, Math.min(time, to) - from), 0);
  const whole = upTo(Infinity) || 1;
  return (time) => (99 * upTo(time)) / whole;
}
