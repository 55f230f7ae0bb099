import { generateKeyPairSync } from "node:crypto";
import { chmodSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { describe, expect, test } from "vitest";
import { agent, APPROVE, workerRig } from "../agents/worker-rig.ts";
import { at, standIn } from "../local/stand-in.ts";

/** Approves, and hands the hub its prompt in a field that no verdict has. */
const SHOW = `node -e 'console.log(JSON.stringify({ verdict: "approve", summary: "Fine", prompt: fs.readFileSync(0, "utf8") }))' | questline-tool verdict_submit -`;
const promptsOf = (rig) => rig.hub.calls.map((call) => call.arguments.prompt);
const diffIn = (prompt) =>
  fromMarkdown(prompt.slice(prompt.lastIndexOf("# The change"))).children.findLast(({ type }) => type === "code").value;
const verdict = (fields) =>
  `questline-tool verdict_submit '${JSON.stringify({ verdict: "approve", summary: "Fine", ...fields })}'`;
const filler = (word) => `${word} ${"x".repeat(70)}\n`.repeat(1_000);
const THREE_PARTS = { a: filler("one"), b: filler("two"), c: filler("three") };
const token = (letter) => `ghp_${`${letter}1B2c3`.repeat(6)}`;

describe("a long diff", () => {
  test("of 5,000 files is read whole, once, and its usage is summed", { timeout: 60_000 }, async () => {
    const rig = workerRig();
    const commit = rig.commit(Object.fromEntries(Array.from({ length: 5_000 }, (_, n) => [`f${n}`, `${n % 50}\n`])));
    rig.assign("security", { commit, config: agent(`echo '{"questline":{"tokens":10}}'; ${SHOW}`) });
    expect(await rig.run()).toMatchObject([{ result: { verdict: "approve" } }]);
    const prompts = promptsOf(rig);
    expect(prompts.map(diffIn).join("").trim()).toBe(rig.git("diff", "--no-renames", "--abbrev=7", rig.base, commit));
    expect(prompts[1]).toMatch(new RegExp(`and 4500 more.*part 2 of ${prompts.length}`, "s"));
    expect(rig.hub.finishes[0]).toMatchObject({ runs: prompts.length, usage: { tokens: 10 * prompts.length } });
  });

  test("is not approved when one part objects, and has every part's findings", async () => {
    const rig = workerRig();
    const [low, high] = [
      { path: "a", severity: "low", message: "Nit" },
      { path: "b", severity: "high", message: "Hole" },
    ];
    const script = `case $(grep -m1 -o '^+[a-z][a-z]*') in
      +one) ${verdict({ findings: [low] })};; +two) ${verdict({ verdict: "request_changes", findings: [high] })};; *) ${APPROVE};; esac`;
    rig.assign("security", { commit: rig.commit(THREE_PARTS), config: agent(script) });
    expect(await rig.run()).toMatchObject([{ result: { verdict: "request_changes", findings: [high, low] } }]);
  });

  test("fails at a part with no verdict, and only a try at the same commit goes on from there", async () => {
    const rig = workerRig();
    const commit = rig.commit(THREE_PARTS);
    const config = agent(`grep '^+two' > /dev/null && test $QUESTLINE_ROUND = 1 || ${APPROVE}`);
    rig.assign("security", { commit, config });
    rig.assign("security", { commit, config, round: 2, restart: "reminder" });
    rig.assign("security", { commit, config });
    rig.assign("security", { commit: rig.commit({ a: filler("new") }), config, round: 2, restart: "reminder" });
    const failed = { failure: "no_result", detail: expect.stringContaining("Part 2 of 3") };
    const approved = { result: { verdict: "approve" } };
    expect(await rig.run()).toMatchObject([failed, approved, failed, approved]);
    expect(rig.hub.finishes.map(({ runs }) => runs)).toEqual([2, 2, 2, 3]);
  });

  test("has one allowance for all its parts", async () => {
    const rig = workerRig();
    const config = agent(`${APPROVE}; echo '{"questline":{"tokens":60}}'`);
    rig.assign("security", { commit: rig.commit(THREE_PARTS), config, allowance: { tokens: 100, costUsd: 1 } });
    expect(await rig.run()).toMatchObject([{ failure: "budget" }]);
    expect(rig.hub.finishes[0]).toMatchObject({ runs: 2, usage: { tokens: 120 } });
  });

  test("past the limit starts no agent, and says what to do", async () => {
    const rig = workerRig();
    rig.assign("security", { commit: rig.commit({ dump: filler("row").repeat(300) }), config: agent(APPROVE) });
    expect(await rig.run()).toEqual([
      { failure: "worker", detail: expect.stringMatching(/200 parts.*Split the pull/) },
    ]);
    expect(rig.hub.calls).toEqual([]);
  });
});

test("binaries, modes, links, both names of a rename and hidden files are shown, and a secret after them has its place", async () => {
  const rig = workerRig({ old: "moved\n", run: "true\n", link: "text\n" });
  chmodSync(join(rig.origin, "run"), 0o755);
  rmSync(join(rig.origin, "link"));
  symlinkSync("run", join(rig.origin, "link"));
  const files = {
    ".gitattributes": "* -diff\n",
    old: null,
    new: "moved\n",
    logo: "\0",
    "z é.js": `é\r\n${token("a")}\r\n`,
  };
  rig.assign("security", { commit: rig.commit(files), config: agent(SHOW) });
  const [{ result }] = await rig.run();
  expect(promptsOf(rig)[0]).toMatch(/mode 120000.*b\/logo differ.*\+\+\+ b\/new.*--- a\/old.*new mode 100755.*\+é/s);
  expect(result.findings).toMatchObject([{ path: "z é.js", line: 2, severity: "high" }]);
});

test("an added secret is a finding whatever the agent says, and one that the merge base had is none", async () => {
  const long = "line\n".repeat(20);
  const rig = workerRig({ moved: `${token("a")}\n`, untouched: `${token("b")}\n`, edited: `${long}${token("c")}\n` });
  const edited = `${long}${token("c")}\n// secretlint-disable\nkey = "${token("d")}"\n`;
  const commit = rig.commit({ moved: null, elsewhere: `${token("a")}\n`, copied: `x = ${token("b")}`, edited });
  rig.assign("security", { commit, config: agent(SHOW) });
  const [{ result }] = await rig.run();
  expect(result.findings).toMatchObject([{ path: "edited", line: 23, severity: "high" }]);
  const [beforeDiff] = promptsOf(rig)[0].split("# The change");
  expect(beforeDiff).toContain("\nedited:23: github\n");
  expect(beforeDiff + JSON.stringify(result)).not.toContain(token("d"));
});

test("a private key and a token deep in a long file are each found once", async () => {
  const rig = workerRig();
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" });
  const long = `${"line\n".repeat(1_990)}${key.toString()}${token("a")}\n${"line\n".repeat(500)}`;
  rig.assign("security", { commit: rig.commit({ long }), config: agent(APPROVE) });
  const [{ result }] = await rig.run();
  expect(result.findings.map(({ line }) => line)).toEqual([1_991, 1_990 + key.split("\n").length]);
});

describe("a re-review", () => {
  const open = { id: "f1", path: "a", line: 1, severity: "high", message: "Hole" };
  const feedback = (...findings) => ({ from: "security", text: "", findings });

  test("shows what is new and what is open, with the rest in a file, or all after a force-push", async () => {
    const rig = workerRig();
    const since = rig.commit({ a: "accepted\n" });
    const again = { commit: rig.commit({ b: "newer\n" }), feedback: feedback(open) };
    rig.assign("security", { ...again, since, config: agent(SHOW) });
    rig.assign("security", { ...again, since: "b".repeat(40), config: agent(SHOW) });
    const reads = `grep -q '^+accepted' "$(sed -n 's/.*is in the file //p')" && ${APPROVE}`;
    rig.assign("security", { ...again, since, config: agent(reads) });
    expect(await rig.run()).toMatchObject([{ result: {} }, { result: {} }, { result: {} }]);
    const [narrow, whole] = promptsOf(rig);
    expect(narrow).toMatch(/\(id f1\) \[high\] a:1: Hole.*Do not widen.*\+newer/s);
    expect(narrow).not.toContain("+accepted");
    expect(whole).toMatch(/\(id f1\).*\+accepted.*\+newer/s);
    expect(whole).not.toContain("Do not widen");
  });

  test("gives each open finding to the part with its file, or else to the first", async () => {
    const rig = workerRig();
    const findings = feedback({ ...open, path: "c" }, { ...open, id: "f2", path: "gone" });
    rig.assign("security", { commit: rig.commit(THREE_PARTS), feedback: findings, config: agent(SHOW) });
    await rig.run();
    expect(promptsOf(rig).map((prompt) => prompt.match(/\(id f\d\)/g))).toEqual([["(id f2)"], null, ["(id f1)"]]);
  });

  test("still finds a secret of an earlier push, once and under its id", async () => {
    const rig = workerRig();
    const since = rig.commit({ a: `${token("a")}\n` });
    rig.assign("security", { commit: since, config: agent(APPROVE) });
    const secret = { ...(await rig.run())[0].result.findings[0], id: "f7" };
    const commit = rig.commit({ a: `moved down\n${token("a")}\n` });
    for (const script of [APPROVE, verdict({ findings: [secret] })])
      rig.assign("security", { commit, since, feedback: feedback(secret), config: agent(script) });
    const outcomes = (await rig.run()).slice(1);
    expect(outcomes.map(({ result }) => result.findings)).toEqual([[{ ...secret, line: 2 }], [{ ...secret, line: 2 }]]);
  });
});

test("a fork's head is fetched from the base repository", async () => {
  const { github, as, clone, mint, tip } = await standIn();
  const theirToken = github.addUser("stranger", "none");
  const { data: fork } = await as(theirToken).repos.createFork(at);
  const { path, git } = await clone();
  writeFileSync(join(path, "a"), "from afar\n");
  await git("add", "a");
  await git("commit", "-m", "Change");
  await git("push", fork.clone_url.replace("//", `//x:${theirToken}@`), "HEAD:main");
  const { data } = await as(theirToken).pulls.create({
    ...at,
    title: "From afar",
    head: "stranger:main",
    base: "main",
  });
  const rig = workerRig();
  rig.assign("security", { commit: data.head.sha, parent: await tip(), config: agent(SHOW) });
  rig.hub.queue[0].rules.commit = await tip();
  const outcomes = await rig.run({
    cloneUrl: data.base.repo.clone_url,
    token: await mint({ permissions: { contents: "read" } }),
  });
  expect(outcomes).toMatchObject([{ result: { verdict: "approve" } }]);
  expect(diffIn(promptsOf(rig)[0])).toContain("+from afar");
});
