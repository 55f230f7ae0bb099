import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

test("a blocked secret enters by no route until it is allowed", async () => {
  const { github, app, commit, tip, clone } = await standIn();
  const allow = github.faults.blockSecret("made-up-key");
  const text = "key = made-up-key\n";
  const blob = { ...at, content: btoa(text), encoding: "base64" };
  const refusals = [
    await refusal(app.git.createBlob(blob)),
    await refusal(commit(app, await tip(), { a: text })),
    await refusal(app.repos.createOrUpdateFileContents({ ...at, path: "a", message: "m", content: btoa(text) })),
  ];
  const message = "Repository rule violations found\n\nSecret detected in content";
  expect(refusals).toEqual([422, 422, 409].map((status) => expect.stringContaining(`${status} ${message}`)));

  const { git, path } = await clone(github.tokens.writer);
  const change = async (content) => {
    await writeFile(join(path, "README.md"), content);
    await git("commit", "-am", "Change");
  };
  await change("harmless");
  await git("push");
  await change(text);
  await change("gone again");
  await expect(git("push")).rejects.toThrow(/Secret detected/);
  allow();
  await git("push");
  expect((await app.git.createBlob(blob)).status).toBe(201);
});
