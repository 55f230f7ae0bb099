// The board in real Chromium, against the real hub.
import { expect, test } from "vitest";
import { puppet } from "../support/puppet.ts";
import { at, eventually, held, story } from "../support/story.ts";
import { browsing, signInAt } from "./chromium.ts";
import { abandoned } from "./terminal.ts";

const open = browsing();

test("a writer follows a live quest, approves its plan and answers its question, and an agent's text stays text", async () => {
  const it = await story({
    config: { approve_plan: "always" },
    script: {
      implement: (agent) => {
        if (!agent.prompt.includes("Promise<Greeting>")) {
          const question = "Formal? <img src=x onerror=alert(1)> **or** [casual](https://example.com)";
          return void agent.tool("ask", { to: "human", question });
        }
        agent.write("greet.txt", "Good day\n");
        return agent.done();
      },
    },
  });
  const page = await open();
  await signInAt(page, it.hub.url, "writer");
  await page.getByText("No quests yet").waitFor();
  let loads = 0;
  page.on("load", () => loads++);

  await it.start();
  await page.getByRole("region", { name: "Needs you" }).getByRole("link", { name: "Greet people" }).click();
  await page.getByRole("button", { name: "Ask for changes" }).press("Enter");
  await page.keyboard.type("Less");
  expect(await page.getByLabel("What should change").inputValue()).toBe("Less");
  await page.getByRole("button", { name: "Back" }).press("Enter");
  expect(await page.locator(":focus").innerText()).toBe("Ask for changes");
  await page.getByRole("button", { name: "Approve plan" }).click();
  const question = page.getByRole("region", { name: "Question" });
  await question.getByText("Formal? <img src=x onerror=alert(1)> **or** [casual](https://example.com)").waitFor();
  await page.getByRole("button", { name: /Write greet.*waiting for input/ }).waitFor();
  expect(await question.locator("img, a, strong").count()).toBe(0);

  await question.getByLabel("Your answer").fill("Return a Promise<Greeting>.\n/quest cancel");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.getByRole("status").getByText("Ready for review").waitFor();
  await page.getByRole("button", { name: /Write greet.*done/ }).waitFor();
  expect(await page.getByRole("region", { name: "Timeline" }).innerText()).toMatch(
    /lead plan[^]*dev implement greet\s+asked[^]*reviewer review greet\s+approved[^]*security review\s+approved/,
  );
  expect(await page.getByRole("region", { name: "Messages" }).innerText()).toMatch(
    /to dev \(greet\)\s+Return a Promise<Greeting>\.\n\/quest cancel$/,
  );
  for (const name of ["Pull request #2", "Review on GitHub"])
    expect(await page.getByRole("link", { name }).getAttribute("href")).toBe((await it.pull()).html_url);

  await page.getByRole("link", { name: "Usage" }).click();
  await page.getByRole("region", { name: "By agent" }).getByRole("rowheader", { name: "security" }).waitFor();
  expect([loads, await it.file("quest/1", "greet.txt")]).toEqual([0, "Good day\n"]);
});

test("on a phone, New agent shows what /meta says of a role, and its pull request adds the agent to the team", async () => {
  const it = await held();
  const page = await open({ viewport: { width: 375, height: 700 }, colorScheme: "dark" });
  await page.route("**/meta", async (route) => {
    const json = await (await fetch(route.request().url())).json();
    const qa = json.roles.find(({ id }) => id === "qa");
    Object.assign(qa, { description: "Breaks things.", display: { label: "Tester", variant: "odd" } });
    await route.fulfill({ json: { ...json, variants: { odd: "#123456" } } });
  });
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  await signInAt(page, `${it.hub.url}/team`, "writer");
  await page.getByRole("link", { name: "New agent" }).click();
  await page.getByRole("radio", { name: "Tester Breaks things." }).check();
  expect(await page.getByRole("region", { name: "Template" }).innerText()).toContain("# Role: qa");
  expect([await page.getByLabel("Edits files").isChecked(), await page.getByLabel("Approves").isChecked()]).toEqual([
    true,
    false,
  ]);
  expect(await overflow()).toBe(0);

  await page.getByLabel("Name").fill("Payments Tester");
  await page.getByLabel("Objective").fill("Tests payments: refunds # and all");
  await page.getByLabel("Creates tasks").uncheck();
  await page.getByRole("button", { name: "Open pull request" }).click();
  await page.getByText("Pull request #1 is open").waitFor();
  const { user, head } = await it.pull();
  const path = ".github/questline/agents/payments-tester.yml";
  const file = await it.file(head.ref, path);
  expect([user.login, file]).toEqual([
    "writer",
    'name: payments-tester\nrole: qa\nobjective: "Tests payments: refunds # and all"\npermissions:\n  can_create_tasks: false\n',
  ]);

  await it.commit("main", path, file);
  await page.getByRole("link", { name: "Back to the team" }).click();
  const card = page.getByRole("article", { name: "payments-tester" });
  expect(await card.innerText()).toMatch(/Tester\s+Idle\s+Tests payments: refunds # and all[^]*command \/ scripted/);
  expect(await card.getByText("Tester", { exact: true }).getAttribute("style")).toContain("#123456");
  expect(await overflow()).toBe(0);
});

test("a reader is refused another repository's quest, cannot steer their own, and sees nothing once signed out", async () => {
  const it = await held({ others: [{ fullName: "acme/vault", visibility: "private" }] });
  it.github.setRole("acme/vault", "reader", "none");
  await it.as("writer").issues.create({ ...at, repo: "vault", title: "Rotate the keys", labels: ["quest"] });
  await eventually(() => expect(it.github.jobs()).toHaveLength(1));
  await it.open();
  const worker = await puppet(it, await it.start("Greet everyone"));
  await worker.tool("task_update", { note: "Reading the issue" });

  const page = await open();
  await signInAt(page, `${it.hub.url}/quests/acme/vault/1`, "reader");
  await page.getByText("This repository is not on your board").waitFor();
  await page.getByRole("link", { name: "Back to the board" }).click();
  await page.getByText("lead is planning").waitFor();
  expect(await page.content()).not.toMatch(/Rotate|vault/);
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.getByText("Reading the issue").waitFor();
  expect(await page.getByRole("main").getByRole("button").count()).toBe(0);

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByRole("link", { name: "Sign in with GitHub" }).waitFor();
  expect(await page.content()).not.toContain("Reading the issue");
});

test("`questline board --web` opens with its link and no hub, answers in the user's name, and says when it has gone", async () => {
  const { it, web } = await abandoned();
  const { link, stop } = await web();
  const page = await open();
  await page.goto(link.origin);
  await page.getByText("Open the link from your terminal").waitFor();
  await page.goto(link.href);
  await page.getByRole("link", { name: "Greet people" }).click();
  await page.getByLabel("Your answer").fill("Blue.");
  await page.getByRole("button", { name: "Answer", exact: true }).click();
  await page.getByText("your comment on the issue").waitFor();
  const { data } = await it.as("writer").issues.listComments({ ...at, issue_number: 1 });
  expect([data.at(-1), page.url()]).toMatchObject([
    { body: "/quest answer q1\n\nBlue.", user: { login: "writer" } },
    `${link.origin}/quests/acme/app/1`,
  ]);

  await stop();
  await page.getByRole("alert").getByText("This may be out of date").waitFor();
  expect(await page.getByRole("heading", { level: 1 }).innerText()).toBe("Greet people");
});
