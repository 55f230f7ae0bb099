// A quest that spans repositories.
import { expect, test } from "vitest";
import { CONFIG_PATH, GATE } from "../../core/names.ts";
import { puppet } from "../support/puppet.ts";
import { agentSource, type Script } from "../support/script.ts";
import { configText, eventually, story } from "../support/story.ts";

const LIB = { owner: "acme", repo: "lib" };

function other(name: string, visibility: "public" | "private", repositories = ["app"], script: Script = {}) {
  const files = {
    [CONFIG_PATH]: configText({ repositories }),
    "tools/agent.cjs": agentSource(script),
    "api.txt": `${name} v1\n`,
  };
  return { fullName: `acme/${name}`, visibility, files };
}

test("each repository gets its own gated pull request, the agents see each other's work, and the two link up", async () => {
  const it = await story({
    visibility: "private",
    config: { repositories: ["lib"] },
    others: [
      other("lib", "private", ["acme/app"], {
        implement: (agent) => {
          agent.write("api.txt", "lib v2\n");
          agent.done();
        },
      }),
    ],
    script: {
      plan: (agent) => agent.plan({ id: "api", repository: "acme/lib" }, { id: "use", depends_on: ["api"] }),
      implement: (agent) => {
        const lib = JSON.parse(process.env.QUESTLINE_DIRECTORIES!)["acme/lib"];
        agent.write("uses.txt", agent.fs.readFileSync(`${lib}/api.txt`));
        agent.done();
      },
    },
  });
  await it.start();
  await it.settle();
  const { pulls, checks, issues } = it.as("writer");
  const [theirs] = (await pulls.list(LIB)).data;
  const ours = await it.pull();
  expect(await it.file("quest/1", "uses.txt")).toBe("lib v2\n");
  const gate = (await checks.listForRef({ ...LIB, ref: theirs!.head.sha, check_name: GATE })).data.check_runs[0];
  expect([gate!.conclusion, (await it.gate())!.state]).toEqual(["success", "success"]);
  expect([ours.body, theirs!.body]).toEqual([
    expect.stringContaining(`acme/lib#${theirs!.number}`),
    expect.stringContaining("acme/app#1"),
  ]);
  const { data: comments } = await issues.listComments({ ...LIB, issue_number: theirs!.number });
  expect(comments.map(({ body }) => body)).toEqual([expect.stringContaining(`acme/app#${ours.number}`)]);
});

test("private content never flows into a more public repository, and both configs must agree", async () => {
  const others = [other("lib", "public"), other("vault", "private"), other("shy", "public", [])];
  const config = { repositories: ["lib", "vault", "shy", "gone"] };
  const taskFor = (repository: string) => ({ tasks: [{ id: "a", title: "Do it", description: "Do it.", repository }] });
  for (const [visibility, seen, takes] of [
    ["public", ["acme/lib"], "acme/lib"],
    ["private", ["acme/lib", "acme/vault"], "acme/vault"],
  ] as const) {
    const it = await story({ visibility, config, others });
    it.github.faults.holdJobs();
    const lead = await puppet(it, await it.start());
    expect(lead.duty.directories.map(({ repository }: { repository: string }) => repository)).toEqual(seen);
    expect(lead.duty.capabilities).toEqual(["directories"]);
    for (const name of config.repositories) {
      expect([name, (await lead.tool("plan_submit", taskFor(`acme/${name}`))).ok]).toEqual([
        name,
        `acme/${name}` === takes,
      ]);
    }
    await it.hubSettles();
    expect(await it.status()).toContain("without `acme/shy`: its own config does not list");

    const { token } = lead.duty.directories.at(-1);
    const statusOf = async (path: string, method = "GET") =>
      (
        await fetch(`${it.github.apiUrl}/repos/acme/${path}`, {
          method,
          headers: token && { authorization: `token ${token}` },
        })
      ).status;
    const reach = [await statusOf("vault/contents/api.txt"), await statusOf("vault/git/refs/heads/main", "DELETE")];
    expect(reach).toEqual(visibility === "public" ? [404, 404] : [200, 403]);
  }
});

test("cancelling a quest ends its companion, and one that needs write access there waits for a maintainer", async () => {
  const it = await story({ config: { repositories: ["lib"] }, others: [other("lib", "public")] });
  it.github.faults.holdJobs();
  it.github.setRole("acme/lib", "writer", "read");
  expect(await (await puppet(it, await it.start())).plan({ id: "api", repository: "acme/lib" })).toBeNull();
  await it.hubSettles();
  const { issues } = it.as("admin");
  const companion = { ...LIB, issue_number: 1 };
  expect((await issues.listComments(companion)).data).toMatchObject([
    { body: expect.stringContaining("only a person with write access") },
  ]);
  expect([it.github.jobs().length, await it.status()]).toEqual([1, expect.stringContaining("acme/lib#1")]);

  await issues.removeLabel({ ...companion, name: "quest" });
  await issues.addLabels({ ...companion, labels: ["quest"] });
  await eventually(() => expect(it.github.jobs()).toHaveLength(2));
  await it.comment("/quest cancel");
  await it.hubSettles();
  expect((await issues.get(companion)).data.state).toBe("closed");
  expect(it.github.jobs()[1]).toMatchObject({ conclusion: "cancelled" });
});
