// The frame around every page, and what is shown before sign-in.
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Meta, Session } from "../model.ts";
import { type Failure, get, SIGNED_OUT, takeKey, useSender } from "./api.ts";
import { type Address, link, useAddress } from "./navigation.ts";
import { NewAgentPage } from "./new-agent.tsx";
import { Alerts, Empty, Loaded, type Shown } from "./parts.tsx";
import { QuestPage } from "./quest.tsx";
import { QuestsPage } from "./quests.tsx";
import { TeamPage } from "./team.tsx";
import { UsagePage } from "./usage.tsx";

const TABS = [
  ["", "Quests"],
  ["team", "Team"],
  ["usage", "Usage"],
] as const;

const SIGN_IN_FAILURES = new Map([
  ["expired", "That sign-in took too long, or began in another browser. Try again."],
  ["declined", "You did not authorise the App, so you are not signed in."],
  ["failed", "GitHub did not complete the sign-in. If it happens again, the hub's log says why."],
]);

function App(): Shown {
  const address = useAddress();
  const [start, setStart] = useState<{ data?: [Session, Meta]; failure?: Failure }>({});
  const signOut = useSender("api/sign-out");
  const load = (): void => {
    Promise.all([get<Session>("api/session"), get<Meta>("meta")]).then(
      (data) => setStart({ data }),
      (failure: Failure) => setStart({ failure }),
    );
  };
  useEffect(() => {
    load();
    addEventListener(SIGNED_OUT, load);
    addEventListener("hashchange", () => takeKey() && load());
  }, []);
  const [session] = start.data ?? [];
  const tab = address.path.replace(/^quests.*|\/.*/, "");
  const repository = address.query.get("repository");
  return (
    <>
      <button class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <header class="top">
        <a class="brand" href="./">
          <img src="assets/icon.svg" alt="" width={26} height={26} />
          Questline
        </a>
        {session?.state === "signed_in" && (
          <>
            <nav aria-label="Pages">
              {TABS.map(([path, label]) => (
                <a key={path} href={link(path, { repository })} aria-current={path === tab ? "page" : undefined}>
                  {label}
                </a>
              ))}
            </nav>
            <span class="who">
              {session.login}
              {session.canSignOut && <button onClick={() => void signOut.send().then(load)}>Sign out</button>}
            </span>
          </>
        )}
      </header>
      <main tabIndex={-1}>
        <Alerts messages={[signOut.failure?.message]} />
        <Loaded live={{ ...start, hurry: load }}>
          {([who, meta]) =>
            who.state === "signed_in" ? (
              <Page address={address} meta={meta} repositories={who.repositories} />
            ) : (
              <Closed session={who} address={address} />
            )
          }
        </Loaded>
      </main>
    </>
  );
}

function Page({ address, meta, repositories }: { address: Address; meta: Meta; repositories: string[] }): Shown {
  const { path, query } = address;
  const [first] = repositories;
  const chosen = query.get("repository") ?? "";
  const [, repository, number] = /^quests\/([\w.-]+\/[\w.-]+)\/(\d+)$/.exec(path) ?? [];
  if (repository && number) return <QuestPage key={path} repository={repository} number={number} />;
  if (!first) {
    return (
      <Empty title="No repositories yet">
        <p>Questline is not installed on any repository that you have access to. Ask an owner to add you or the App.</p>
      </Empty>
    );
  }
  if (path === "") return <QuestsPage repositories={repositories} chosen={chosen} finished={query.get("finished")} />;
  if (path === "usage") return <UsagePage repositories={repositories} chosen={chosen} since={query.get("since")} />;
  const team = { meta, repositories, chosen: /^[\w.-]+\/[\w.-]+$/.test(chosen) ? chosen : first };
  if (path === "team") return <TeamPage {...team} />;
  if (path === "team/new") return <NewAgentPage {...team} />;
  return (
    <Empty title="There is no such page">
      <a class="button" href="./">
        Back to the board
      </a>
    </Empty>
  );
}

function Closed({ session, address }: { session: Exclude<Session, { state: "signed_in" }>; address: Address }): Shown {
  if (session.state === "needs_key") {
    return (
      <Empty title="Open the link from your terminal">
        <p>
          <code>questline board --web</code> prints a link with a key in it, and a new one each time it starts.
        </p>
      </Empty>
    );
  }
  if (session.state === "not_set_up") {
    return (
      <Empty title="The board is not set up yet">
        <p>The hub is running, but nobody can sign in. Its operator can turn the board on in three steps:</p>
        <ol>
          <li>
            In the GitHub App's settings, add the callback URL <code>{session.callbackUrl}</code>
          </li>
          <li>Generate a client secret on the same page.</li>
          <li>
            Set <code>GITHUB_CLIENT_ID</code> and <code>GITHUB_CLIENT_SECRET</code>, and restart the hub.
          </li>
        </ol>
      </Empty>
    );
  }
  const failure = SIGN_IN_FAILURES.get(address.query.get("sign-in") ?? "");
  const next = `/${address.path}${failure ? "" : location.search}`;
  return (
    <Empty title="See your team at work">
      <p>What is running, what it costs and what waits on you, in the repositories that you can read on GitHub.</p>
      <Alerts messages={[failure]} />
      <a class="button primary" href={`${session.signInUrl}?next=${encodeURIComponent(next)}`}>
        Sign in with GitHub
      </a>
    </Empty>
  );
}

takeKey();
render(<App />, document.body.appendChild(document.createElement("div")));
