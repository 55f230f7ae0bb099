import { rm, writeFile } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { createGitDirectory, git } from "../git/command.ts";
import { webUrl } from "../json/accounts.ts";
import { canRead } from "../model/access.ts";
import { qualifyRef, resolveCommit } from "../model/commits.ts";
import type { Run } from "../model/records.ts";
import { shortName } from "../model/refs.ts";
import type { World } from "../model/world.ts";

/** Gives what a fetch of one commit would, without its five processes and its copy of every file. */
async function borrow(gitDir: string, source: string, sha: string, branch: string | undefined): Promise<void> {
  await Promise.all([
    writeFile(join(gitDir, "objects/info/alternates"), `${join(source, "objects")}\n`),
    writeFile(join(gitDir, "shallow"), `${sha}\n`),
    branch && writeFile(join(gitDir, "packed-refs"), `${sha} refs/remotes/origin/${branch}\n`),
  ]);
}

/** Stands in for actions/checkout, and gives its outputs. */
export async function checkout(
  world: World,
  run: Run,
  workspace: string,
  inputs: Record<string, string> & { token: string },
): Promise<Record<string, string>> {
  const fullName = inputs.repository || run.repo.fullName;
  const repo = world.repositories.get(fullName.toLowerCase());
  if (!repo || !canRead(world.holderOf(inputs.token), repo, "contents")) {
    throw new Error(
      `Repository ${fullName} not found. Checking out a private one needs the permission contents: read.`,
    );
  }
  const isOwnCommit = repo === run.repo && !inputs.ref;
  const name = isOwnCommit ? run.ref : inputs.ref || repo.defaultBranch;
  const commit = isOwnCommit ? run.commit : await resolveCommit(repo, name);
  if (!commit) throw new Error(`A branch, tag or commit with the name '${name}' could not be found.`);
  const ref = isOwnCommit ? run.ref : (qualifyRef(repo, name) ?? "");
  const branch = ref.startsWith("refs/heads/") ? shortName(ref) : undefined;

  const dir = resolve(workspace, inputs.path ?? "");
  if (!(dir + sep).startsWith(workspace + sep)) throw new Error(`The path '${dir}' is not under '${workspace}'.`);
  const credentials = Buffer.from(`x-access-token:${inputs.token}`).toString("base64");
  const config = [
    "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n",
    `[remote "origin"]\n\turl = ${webUrl({ world, repo })}\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n`,
    inputs["persist-credentials"] === "false"
      ? ""
      : `[http "${world.url}/"]\n\textraheader = AUTHORIZATION: basic ${credentials}\n`,
  ];
  await rm(dir, { recursive: true, force: true });
  await createGitDirectory(join(dir, ".git"), branch ?? repo.defaultBranch, config.join(""));

  const depth = Number(inputs["fetch-depth"] || 1);
  const wanted = branch ? `+${commit.sha}:refs/remotes/origin/${branch}` : commit.sha;
  const extent = depth > 0 ? [`--depth=${depth}`] : ["--update-shallow"];
  const refspecs =
    depth > 0 ? [wanted] : ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*", commit.sha];
  if (depth === 1) await borrow(join(dir, ".git"), repo.git.dir, commit.sha, branch);
  else await git(dir, ["fetch", "-q", "--keep", "--no-tags", "--no-auto-gc", ...extent, repo.git.dir, ...refspecs]);
  const patterns = (inputs["sparse-checkout"] ?? "")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  if (patterns.length > 0) {
    const mode = inputs["sparse-checkout-cone-mode"] === "false" ? "--no-cone" : "--cone";
    await git(dir, ["sparse-checkout", "set", mode, "--stdin"], { input: patterns.join("\n") });
  }
  await git(dir, ["checkout", "-q", "--force", ...(branch ? ["-B", branch] : ["--detach"]), commit.sha]);
  return { ref, commit: commit.sha };
}
