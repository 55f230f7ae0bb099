// What a person can do about a quest. Each button posts a `/quest` comment in their name.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { NEEDS } from "../format.ts";
import type { BoardCommand, Need, QuestView } from "../model.ts";
import { type Live, type Sender, useSender } from "./api.ts";
import { Alerts, Passages, type Shown } from "./parts.tsx";

interface Orders extends Omit<Sender<{ url: string }>, "send"> {
  give: (command: BoardCommand, more?: { id?: string; text?: string }) => Promise<boolean>;
}

interface Props {
  quest: QuestView;
  orders: Orders;
}

export function useOrders(path: string, { data, hurry }: Live<QuestView>): Orders {
  const { send, ...state } = useSender<{ url: string }>(path);
  const give: Orders["give"] = (command, more) =>
    send({ command, ...more, run: data?.run, approval: data?.approval }).finally(hurry);
  return { ...state, give };
}

function Order(
  props: Props & { command: BoardCommand; label: string; id?: string; look?: string; ask?: string },
): Shown {
  const { quest, orders, command, label, id, look, ask } = props;
  if (!quest.canWrite || !quest.commands.includes(command)) return null;
  const give = (): void => {
    if (!ask || confirm(ask)) void orders.give(command, { id });
  };
  return (
    <button type="button" class={look} disabled={orders.isBusy} onClick={give}>
      {label}
    </button>
  );
}

export function Controls(props: Props): Shown {
  const { canWrite, needs, state, pull, url } = props.quest;
  if (!canWrite) return <p class="quiet small">Steering this quest takes write access.</p>;
  const isShownBelow = needs.some(({ kind }) => kind === "recovery");
  const ask = "Cancel this quest? Its jobs stop, and its work is kept.";
  return (
    <div class="tools">
      {state === "in_review" && (
        <a class="button primary" href={new URL(`../pull/${pull}`, url).href}>
          Review on GitHub
        </a>
      )}
      <Order {...props} command="resume" label="Resume" look="primary" />
      {!isShownBelow && <Order {...props} command="retry" label="Retry" />}
      <Order {...props} command="pause" label="Pause" />
      <Order {...props} command="cancel" label="Cancel quest" look="danger" ask={ask} />
    </div>
  );
}

export function Receipt({ orders: { answer, failure } }: Props): Shown {
  return (
    <>
      <Alerts messages={[failure?.message]} />
      <div aria-live="polite" class="receipt">
        {answer && (
          <p class="notice" data-tone="done">
            Sent as <a href={answer.url}>your comment on the issue</a>, where Questline also replies.
          </p>
        )}
      </div>
    </>
  );
}

export function Needs(props: Props): Shown {
  const { needs, details, run, approval } = props.quest;
  const stop = needs.find(({ kind }) => kind === "recovery" || kind === "plan");
  const shown = needs.filter((need) => need.id ?? need === stop);
  return (
    <>
      {shown.map((need) => (
        <section
          key={`${run} ${need.id ?? need.kind}`}
          class="card call"
          data-tone={need.kind === "recovery" ? "stopped" : "needs_you"}
          aria-label={NEEDS[need.kind]}
        >
          <h2>
            {need.kind === "recovery" ? need.text : `${NEEDS[need.kind]}${need.agent ? ` from ${need.agent}` : ""}`}
          </h2>
          {need.id && <p class="said">{need.text}</p>}
          {need.kind === "plan" && <Plan key={approval} {...props} />}
          {need.kind === "recovery" && <Passages passages={details} />}
          <Choices {...props} need={need} />
        </section>
      ))}
      {!stop && details.length > 0 && (
        <section class="card" aria-label="Details">
          <Passages passages={details} />
        </section>
      )}
    </>
  );
}

/** In full, because this is what an approval is for. */
function Plan({ quest }: Props): Shown {
  return (
    <>
      <ol class="plan">
        {quest.graph.map(({ id, title, agent, description, acceptance, state }) => (
          <li key={id} class={state}>
            <b>{title}</b>{" "}
            <span class="quiet small">{state === "done" || state === "dropped" ? state : `for ${agent}`}</span>
            <p class="said quiet">{description}</p>
            {acceptance.length > 0 && <p class="quiet small">Done when: {acceptance.join("; ")}</p>}
          </li>
        ))}
      </ol>
      {quest.assumptions.length > 0 && <h3>The lead assumed</h3>}
      {quest.assumptions.map((text) => (
        <p key={text} class="passage item">
          {text}
        </p>
      ))}
    </>
  );
}

function Choices({ need, ...props }: Props & { need: Need }): Shown {
  const { quest, orders } = props;
  const { kind, id } = need;
  const [text, setText] = useState("");
  const [isRevising, setRevising] = useState(false);
  // The button and its box take each other's place, and the keyboard goes with them.
  const [box, opener] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLButtonElement>(null)];
  useLayoutEffect(() => {
    if (!isRevising) return undefined;
    box.current?.focus();
    return () => queueMicrotask(() => opener.current?.focus());
  }, [isRevising, box, opener]);
  if (!quest.canWrite) return null;
  if (kind === "question" || isRevising) {
    const submit = async (): Promise<void> => {
      if (!(await orders.give(isRevising ? "revise" : "answer", { id, text }))) return;
      setText("");
      setRevising(false);
    };
    return (
      <form onSubmit={(event) => (event.preventDefault(), void submit())}>
        <textarea
          ref={box}
          aria-label={isRevising ? "What should change" : "Your answer"}
          placeholder={isRevising ? "What should change?" : "Your answer"}
          required
          rows={2}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
        <div class="tools">
          <button class="primary" disabled={orders.isBusy}>
            {isRevising ? "Send to the lead" : "Answer"}
          </button>
          {isRevising && (
            <button type="button" onClick={() => setRevising(false)}>
              Back
            </button>
          )}
        </div>
      </form>
    );
  }
  if (kind === "request") {
    return (
      <div class="tools">
        <Order {...props} command="accept" id={id} label="Accept" look="primary" />
        <Order {...props} command="decline" id={id} label="Decline" />
      </div>
    );
  }
  return (
    <div class="tools">
      <Order {...props} command="approve" label={kind === "plan" ? "Approve plan" : "Approve"} look="primary" />
      <Order {...props} command="retry" label="Retry" look="primary" />
      {quest.commands.includes("revise") && (
        <button ref={opener} onClick={() => setRevising(true)}>
          {kind === "plan" ? "Ask for changes" : "Give advice"}
        </button>
      )}
      <Order {...props} command="reject" label="Reject" look="danger" ask="Reject this plan, and end the quest?" />
    </div>
  );
}
