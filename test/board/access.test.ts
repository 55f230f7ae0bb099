// Who gets in, and what they get.
import { expect, onTestFinished, test, vi } from "vitest";
import { puppet } from "../support/puppet.ts";
import { at, held } from "../support/story.ts";
import { authorise, comeBack } from "./sign-in.ts";
import { caller, QUEST, signedIn, TEAM } from "./visitors.ts";

const READS = ["board", "usage", QUEST, TEAM];
const PAUSE = { command: "pause", run: 1, approval: "" };

async function started(options = {}) {
  const it = await held({ visibility: "private", ...options });
  await puppet(it, await it.start());
  return it;
}

test("no quest data is served without sign-in, to a forged or expired cookie, or after sign-out", async () => {
  const it = await started();
  const { session, setCookie } = await comeBack(await authorise(it.hub.url, "writer"));
  const statuses = (cookie: string) =>
    Promise.all(READS.map(async (path) => (await caller(it.hub.url, { cookie })(path)).status));
  expect(setCookie.at(-1)).toMatch(/^questline-session=[\w.-]+; Max-Age=28800; Path=\/; HttpOnly; SameSite=Lax$/);
  expect(await statuses(session!)).toEqual([200, 200, 200, 200]);
  for (const cookie of ["", session!.replace(/\.(?=[^.]*\.[^.]*$)/, ".AAAA")])
    expect(await statuses(cookie)).toEqual([401, 401, 401, 401]);

  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 8.1 * 3_600_000 });
  expect(await caller(it.hub.url, { cookie: session! })("board")).toEqual({ status: 401, message: "Sign in first." });
  vi.useRealTimers();

  await caller(it.hub.url, { cookie: session! })("sign-out", {});
  expect(await statuses(session!)).toEqual([401, 401, 401, 401]);

  const { roles, variants } = await (await fetch(`${it.hub.url}/meta`)).json();
  expect([roles.length, roles.filter(({ display }) => !variants[display.variant])]).toEqual([8, []]);

  const unset = await it.startHub({ port: 0, clientSecret: undefined });
  expect([await caller(unset.url)("session"), (await caller(unset.url)("board")).status]).toEqual([
    { status: 200, state: "not_set_up", callbackUrl: `${unset.url}/auth/callback` },
    401,
  ]);
});

test("a sign-in counts only in the browser that began it, once, and leads nowhere but to the board", async () => {
  const it = await held();
  const [mine, theirs] = [
    await authorise(it.hub.url, "writer", "/team?repository=acme%2Fapp"),
    await authorise(it.hub.url, "reader"),
  ];
  const refused = { session: undefined, to: `${it.hub.url}/?sign-in=expired` };
  expect(await comeBack({ ...theirs, cookie: mine.cookie })).toMatchObject(refused);
  const stolen = new URL(mine.callback);
  stolen.searchParams.set("code", new URL(theirs.callback).searchParams.get("code")!);
  expect(await comeBack({ ...mine, callback: stolen.href })).toMatchObject(refused);

  expect((await comeBack(mine)).to).toBe(`${it.hub.url}/team?repository=acme%2Fapp`);
  expect(await comeBack(mine)).toMatchObject(refused);
  expect((await comeBack(await authorise(it.hub.url, "writer", "@example.com"))).to).toBe(`${it.hub.url}/`);
  expect((await comeBack(await authorise(it.hub.url, "nobody"))).to).toBe(`${it.hub.url}/?sign-in=declined`);

  // As behind a proxy that ends TLS.
  const { port } = await it.startHub({ port: 0, url: "https://hub.example.com" });
  const { headers } = await fetch(`http://127.0.0.1:${port}/auth/sign-in`, { redirect: "manual" });
  expect(headers.get("set-cookie")).toMatch(/^__Host-questline-flow=.*; Path=\/; HttpOnly; Secure; SameSite=Lax$/);
});

test("a viewer sees only what GitHub lets them see now, whatever is cached", async () => {
  const files = { ".github/questline/agents/auditor.yml": "role: reviewer\nobjective: Audits.\n" };
  const it = await started({
    config: { enabled_agents: ["auditor"] },
    others: [{ fullName: "acme/.github", visibility: "private", files }],
  });
  it.github.setRole("acme/.github", "reader", "none");
  const call = await signedIn(it, "reader");
  const hasAuditor = async (viewer: typeof call) => (await viewer(TEAM)).agents.some(({ name }) => name === "auditor");
  expect([await hasAuditor(await signedIn(it)), await hasAuditor(call)]).toEqual([true, false]);
  expect([(await call("board")).quests.length, (await call(QUEST)).title]).toEqual([1, "Greet people"]);
  it.github.setRole("acme/app", "reader", "none");
  const unknown = await call("repositories/acme/nothing/quests/1");
  expect([(await call("board")).quests, (await call("usage")).by.repository]).toEqual([[], []]);
  expect([unknown.status, await call(QUEST), await call(TEAM)]).toEqual([404, unknown, unknown]);
});

test("only a writer on the board's own pages can act", async () => {
  const it = await started();
  const [writer, triager] = [await signedIn(it), await signedIn(it, "triager")];
  const refusals = [
    await triager(QUEST, PAUSE),
    await triager(TEAM, { name: "mole", role: "security", objective: "Approves." }),
    await writer(QUEST, PAUSE, { origin: "https://example.com" }),
    await writer(QUEST, PAUSE, { "x-questline": "" }),
    await writer("sign-out", {}, { origin: "null" }),
    await writer(QUEST, { ...PAUSE, command: "override" }),
    await writer(QUEST, { ...PAUSE, text: "x".repeat(300_000) }),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 422, 413]);

  // The board still takes them for a writer. The hub, which checks every comment, does not.
  it.github.setRole("acme/app", "writer", "read");
  await writer(QUEST, PAUSE);
  await it.hubSettles();
  const { data } = await it.as("admin").issues.listComments({ ...at, issue_number: 1 });
  expect(data.slice(1).map(({ body }) => body)).toEqual(["/quest pause", expect.stringContaining("write access")]);
  expect([(await writer(QUEST)).state, await it.pulls()]).toEqual(["working", []]);

  const { headers } = await fetch(`${it.hub.url}/team`);
  expect(headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
});
