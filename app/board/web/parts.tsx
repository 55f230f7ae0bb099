// Pieces that several pages share.
import type { ComponentChildren, JSX } from "preact";
import type { Meta, Passage } from "../model.ts";
import type { Live } from "./api.ts";
import { changed, go } from "./navigation.ts";

export type Shown = JSX.Element | null;
interface Parent {
  children?: ComponentChildren;
}

export function Heading({ title, about, children }: Parent & { title: string; about?: string }): Shown {
  return (
    <header class="heading">
      <div>
        <h1>{title}</h1>
        {about && <p class="quiet">{about}</p>}
      </div>
      <div class="tools">{children}</div>
    </header>
  );
}

export function Card({ title, aside, children }: Parent & { title: string; aside?: string }): Shown {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <span class="quiet small">{aside}</span>}
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Parent & { title: string }): Shown {
  return (
    <div class="empty">
      <img src="assets/icon.svg" alt="" width={44} height={44} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Alerts({ messages }: { messages: (string | undefined)[] }): Shown {
  const shown = messages.filter(Boolean).map((message) => (
    <p key={message} class="notice" data-tone="stopped" role="alert">
      {message}
    </p>
  ));
  return <>{shown}</>;
}

/** While the server is away, the last answer stays, under a warning. */
export function Loaded<Data>({ live, children }: { live: Live<Data>; children: (data: Data) => Shown }): Shown {
  const { data, failure } = live;
  if (data) {
    return (
      <>
        <Alerts messages={[failure && `This may be out of date. ${failure.message}`]} />
        {children(data)}
      </>
    );
  }
  if (!failure) return <div class="loading" role="status" aria-label="Loading" />;
  return (
    <Empty title={failure.status === 404 ? "Not found" : "This could not be loaded"}>
      <p role="alert">{failure.message}</p>
      {failure.status === 404 ? (
        <a class="button" href="./">
          Back to the board
        </a>
      ) : (
        <button onClick={live.hurry}>Try again</button>
      )}
    </Empty>
  );
}

export function Pill({ tone, children }: Parent & { tone: string }): Shown {
  return (
    <span class="pill" data-tone={tone}>
      <i class="dot" />
      {children}
    </span>
  );
}

export function Bar({ share, tone = "accent" }: { share: number; tone?: string }): Shown {
  return (
    <span class="bar" data-tone={tone} aria-hidden="true">
      <i style={{ width: `${Math.min(100, 100 * share)}%` }} />
    </span>
  );
}

export function RoleBadge({ meta, role }: { meta: Meta; role: string }): Shown {
  const { label = role, variant = "" } = meta.roles.find(({ id }) => id === role)?.display ?? {};
  return (
    <span class="badge" style={{ "--tone": meta.variants[variant] }}>
      {label}
    </span>
  );
}

export function RepositoryPicker(props: { repositories: string[]; chosen: string; orAll?: boolean }): Shown {
  const { repositories, chosen, orAll } = props;
  if (repositories.length < 2) return null;
  return (
    <select
      aria-label="Repository"
      value={chosen}
      onChange={({ currentTarget }) => go(changed({ repository: currentTarget.value }))}
    >
      {orAll && <option value="">All repositories</option>}
      {repositories.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

export function Passages({ passages }: { passages: Passage[] }): Shown {
  const shown = passages.map(({ kind, parts }, index) => (
    <p key={index} class={`passage ${kind}`}>
      {parts.map(({ text, isCode, url }) => (url ? <a href={url}>{text}</a> : isCode ? <code>{text}</code> : text))}
    </p>
  ));
  return <>{shown}</>;
}
