import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { agent, APPROVE, DONE, filesOf, PLAN, sandbox, workerRig } from "../agents/worker-rig.ts";

const SECRET = "made-up-deploy-secret";

async function serve(listener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { server, host: `127.0.0.1:${server.address().port}` };
}

describe("an agent", () => {
  test("is told the default branch's instructions for its paths, and can run its skills", async () => {
    const rig = workerRig({
      "AGENTS.md": "\uFEFFFor everyone\r\n",
      ".github/copilot-instructions.md": "For Copilot",
      ".github/instructions/js.instructions.md": '---\napplyTo: "*.js"\n---\nFor scripts',
      "api/CLAUDE.md": "For the API",
      "api/a.js": "",
      "web/AGENTS.md": "For the web",
    });
    const commit = rig.commit({ "AGENTS.md": "From an earlier task" });
    const files = [
      { path: "SKILL.md", text: "Run bin/go", executable: false },
      { path: "bin/go", text: "#!/bin/sh\necho went", executable: true },
    ];
    rig.assign("implement", {
      commit,
      parent: commit,
      task: { paths: ["api/*.js"] },
      knowledge: { organisation: "Ours", repository: "", task: "The issue's" },
      skills: [{ name: "going", source: "x", isOrganisations: false, files }],
      mcpServers: { db: { argv: ["db"], agents: ["dev"], instructions: "Ask db" } },
      config: agent(`cat > prompt; "$(sed -n 's/.*whose files are in //p' prompt)/bin/go" > ran; ${DONE}`),
    });
    await rig.run();
    const { prompt, ran } = filesOf(rig.hub.checkpoints[0]);
    expect(prompt).toMatch(
      /^# Rules.*# Role: dev.*Say hello.*Ours.*The issue's.*For everyone.*For Copilot.*For scripts.*For the API.*web\/AGENTS.md.*Run bin\/go.*Ask db/s,
    );
    expect(prompt).not.toMatch(/For the web|From an earlier task|Knowledge from the repository/);
    expect(ran).toBe("went\n");
  });

  test("with a report-only task has no edit tools, checkpoint or verification", async () => {
    const rig = workerRig();
    const script = `touch new; test $QUESTLINE_TOOLS = read,glob,grep,shell && grep -q report-only && ${DONE}`;
    rig.assign("implement", { task: { reportOnly: true }, config: agent(script, { verify: ["false"] }) });
    expect(await rig.run()).toEqual([{ result: { summary: "Done" } }]);
    expect(rig.hub.checkpoints).toEqual([]);
  });

  test("gets only the secrets that it names, and their values leave the job nowhere", async () => {
    const rig = workerRig();
    const script = `echo "$DEPLOY-$OTHER" | tee new; printf $DEPLOY | base64 > coded; touch $DEPLOY
      questline-tool task_complete "{\\"summary\\":\\"Used $DEPLOY\\"}"`;
    const config = agent(script, { setup: ['test -z "$DEPLOY"'], verify: ['test -z "$DEPLOY"'] });
    rig.assign("implement", { agent: { secrets: ["DEPLOY"] }, secrets: ["DEPLOY", "OTHER"], config });
    rig.assign("plan", { agent: { secrets: ["ABSENT"] }, config: agent(PLAN) });
    expect(await rig.run({ env: { DEPLOY: SECRET, OTHER: "made-up-other" } })).toMatchObject([
      { result: { summary: "Used ***" }, verification: { passed: config.verify } },
      { failure: "no_secret", detail: expect.stringContaining("ABSENT: ${{ secrets.ABSENT }}") },
    ]);
    expect(filesOf(rig.hub.checkpoints[0])).toEqual({ new: "***-\n", coded: "***\n" });
    expect(rig.log + JSON.stringify(rig.hub)).not.toContain(SECRET);
  });

  test("reaches the provider's own web tools only when it has them", async () => {
    const seen = [];
    const { host } = await serve((request, response) =>
      request.on("data", (body) => response.end(String(seen.push(String(body))))),
    );
    const bodies = [
      { tools: [{ name: "web_search", input_schema: {} }] },
      { tools: [{ type: "web_search_20250305" }] },
      { tools: [{ type: "web_fetch_20250910" }] },
      { messages: [{ content: [{ type: "image", source: { type: "url", url: `http://${host}/a.png` } }] }] },
    ].map((body) => JSON.stringify(body));
    const ask = `const statuses = [];
      for (const body of ${JSON.stringify([...bodies, "{half"])})
        statuses.push((await fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST", body })).status);
      console.log(statuses.join());`;
    const rig = workerRig({ "ask.mjs": ask });
    const network = { allow: [], registries: false, web: true, web_fetch: ["*"] };
    const tools = ["web_search", "web_fetch"];
    rig.assign("plan", { config: agent("node ask.mjs", { network }) });
    rig.assign("plan", { agent: { tools }, config: agent("node ask.mjs") });
    rig.assign("plan", { agent: { tools }, config: agent("node ask.mjs", { network }) });
    const outcomes = await rig.run({ env: { ANTHROPIC_API_KEY: "made-up-key", ANTHROPIC_BASE_URL: `http://${host}` } });
    expect(outcomes.map(({ detail }) => detail.split("\n").at(-1))).toEqual([
      "200,403,403,403,400",
      "200,200,403,403,400",
      "200,200,200,200,400",
    ]);
    expect(seen.slice(-4)).toEqual(bodies);
  });

  test("can be the manual's Python example", async () => {
    const manual = readFileSync(new URL("../../docs/agents.md", import.meta.url), "utf8");
    const rig = workerRig({ "agent.py": /```python\n(.*?)```/s.exec(manual)[1] });
    const config = { sandbox, targets: [{ cli: "command", argv: ["python3", "{repo}/agent.py"] }] };
    for (const kind of ["plan", "implement", "review"]) rig.assign(kind, { config });
    expect(await rig.run()).toMatchObject([{ result: {} }, { result: {} }, { result: { verdict: "approve" } }]);
    expect(filesOf(rig.hub.checkpoints[0])).toEqual({ "hello.txt": "hello\n" });
  });

  test("that is not executable is named as the config names it", async () => {
    const rig = workerRig({ "agent.sh": PLAN });
    rig.assign("plan", { config: { sandbox, targets: [{ cli: "command", argv: ["{repo}/agent.sh"] }] } });
    expect((await rig.run())[0].detail).toMatch(/The program \{repo\}\/agent\.sh is not executable\. .*chmod \+x/);
  });

  test.runIf(sandbox)("hears why an allowed host could not be reached", async () => {
    const { server, host } = await serve(() => {});
    await once(server.close(), "close");
    const rig = workerRig();
    const setup = [`no_proxy= NO_PROXY= git ls-remote http://${host}/x`];
    rig.assign("plan", { config: agent(PLAN, { setup, network: { allow: [host], registries: false } }) });
    const cause = `${host} is allowed, but the runner could not reach it: nothing listens on that port (ECONNREFUSED)`;
    expect((await rig.run())[0].detail).toContain(cause);
  });
});

test("judges run on the default branch's config and instructions, see the edit in the diff, and the commit keeps it", async () => {
  const edited = [".github/questline.yml", ".github/questline/agents/a.yml", "CLAUDE.md", "a/b/AGENTS.md"];
  const added = [".claude/settings.json", "a/.claude/rules/x.md", "a/b/c/CLAUDE.local.md", ".mcp.json"];
  const rig = workerRig(Object.fromEntries(edited.map((path) => [path, "trusted\n"])));
  const all = [...edited, ...added, "code.js"];
  rig.assign("implement", {
    config: agent(`for f in ${all.join(" ")}; do mkdir -p $(dirname $f); echo planted > $f; done; ${DONE}`),
  });
  await rig.run();
  const change = filesOf(rig.hub.checkpoints[0]);
  expect(change).toEqual(Object.fromEntries(all.map((path) => [path, "planted\n"])));

  const commit = rig.commit(change);
  const script = `echo "diff $(grep -c '^+planted') tree $(grep -rl planted --exclude-dir=.git .) $(cat ${edited.join(" ")} | grep -c trusted)"; ${APPROVE}`;
  for (const kind of ["review", "security"]) rig.assign(kind, { commit, config: agent(script) });
  await rig.run();
  expect(rig.log.match(/^\| diff .*/gm)).toEqual(Array(2).fill("| diff 9 tree ./code.js 4"));
});

describe("a quest's other repository", () => {
  test.runIf(sandbox)(
    "is fetched once, read-only, shown only where it is listed, and its token stays out",
    async () => {
      const rig = workerRig();
      const lib = rig.sibling("acme/lib", { "api.txt": "v1\n" });
      const token = "made-up-directory-token";
      const directories = [{ repository: "acme/lib", commit: lib.base, takesTasks: true, token }];
      const place = "/questline/repositories/acme/lib";
      const look = `(cat; env; ls -A ${place}; cat ${place}/api.txt) > seen; ! touch ${place}/new && ${DONE}`;
      rig.assign("plan", { directories, config: agent(`grep -q '${place} (takes a task)' && ${PLAN}`) });
      rig.assign("implement", { directories, config: agent(look) });
      rig.assign("plan", { config: agent(`test ! -e ${place} && ${PLAN}`) });
      const finish = rig.hub.finish.bind(rig.hub);
      rig.hub.finish = (message) => (lib.remove(), finish(message));
      const masked = new Set();

      expect(await rig.run({ mask: (secret) => masked.add(secret) })).toMatchObject(
        Array.from({ length: 3 }, () => ({ result: {} })),
      );
      const { seen } = filesOf(rig.hub.checkpoints[0]);
      expect(seen).toContain(`QUESTLINE_DIRECTORIES={"acme/lib":"${place}"}`);
      expect(seen).toMatch(/\napi\.txt\nv1\n$/);
      expect(seen).not.toMatch(/made-up|\*\*\*/);
      expect([...masked]).toEqual([token]);
    },
  );

  test("follows its commit, and one that cannot be fetched is named", async () => {
    const rig = workerRig();
    const lib = rig.sibling("acme/lib", { old: "" });
    const next = lib.commit({ old: null, new: "" });
    const list = `node -p 'fs.readdirSync(Object.values(JSON.parse(process.env.QUESTLINE_DIRECTORIES))[0]).join()'`;
    for (const [repository, commit] of [
      ["acme/lib", lib.base],
      ["acme/lib", next],
      ["acme/gone", next],
    ]) {
      rig.assign("plan", { directories: [{ repository, commit, takesTasks: false }], config: agent(list) });
    }
    expect((await rig.run()).map(({ detail }) => detail)).toEqual([
      expect.stringMatching(/\nold$/),
      expect.stringMatching(/\nnew$/),
      expect.stringMatching(/^Could not fetch acme\/gone\./),
    ]);
  });
});
