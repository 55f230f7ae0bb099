import { posix } from "node:path";
import { z } from "zod";
import { findEntry, MODE, readFileAt, readTree } from "../git/trees.ts";
import { type Call, raw, Reply, type Routes } from "../http/call.ts";
import { base64Lines, contentJson, gitCommitJson } from "../json/git.ts";
import { resolveCommit } from "../model/commits.ts";
import { commitFile } from "../model/contents.ts";
import { found } from "../model/refusal.ts";
import { identities, Person } from "./git-data.ts";

const MAX_INLINE_BYTES = 1 << 20;
const MAX_LISTED = 1000;

const Change = z.object({
  message: z.string(),
  sha: z.string().optional(),
  branch: z.string().optional(),
  author: Person,
  committer: Person,
});
const Content = z.object({ content: z.string().regex(/^[\w+/=\s-]*$/, "content is not valid Base64") });

async function getContents(call: Call): Promise<object> {
  const place = call.read("contents");
  const { git } = place.repo;
  const ref = call.query("ref") ?? place.repo.defaultBranch;
  const { tree } = found(await resolveCommit(place.repo, ref), `No commit found for the ref ${ref}`);
  const path = call.param("path").replaceAll(/^\/|\/$/g, "");
  const entry = found(await findEntry(git, tree, path));
  const json = await contentJson(place, entry, ref);
  if (entry.mode === MODE.submodule) return { ...json, submodule_git_url: place.world.url };
  if (entry.mode === MODE.tree) {
    const children = (await readTree(git, entry.sha)).slice(0, MAX_LISTED);
    const entries = await Promise.all(
      children.map((it) => contentJson(place, { ...it, path: posix.join(path, it.path) }, ref)),
    );
    return call.accepts("object") ? { ...json, entries } : entries;
  }
  let { data } = found(await git.read(entry.sha));
  if (entry.mode === MODE.link) {
    // GitHub follows a link that leads to a file in the repository.
    const target = data.toString();
    const linked = await readFileAt(git, tree, posix.join(posix.dirname(path), target));
    if (!linked || posix.isAbsolute(target)) return { ...json, target };
    data = linked;
  }
  if (call.accepts("raw")) return raw(data, "application/vnd.github.raw; charset=utf-8");
  const content =
    data.length > MAX_INLINE_BYTES
      ? { encoding: "none", content: "" }
      : { encoding: "base64", content: base64Lines(data) };
  return { ...json, type: "file", size: data.length, ...content };
}

async function changeContents(call: Call): Promise<Reply> {
  const act = call.write("contents");
  const input = call.body(Change);
  const { message, sha } = input;
  const branch = input.branch?.replace(/^refs\/heads\//, "") ?? act.repo.defaultBranch;
  const content = call.request.method === "PUT" ? Buffer.from(call.body(Content).content, "base64") : undefined;
  const change = { path: call.param("path"), message, sha, branch, content, ...identities(call, input) };
  const { commit, entry, isNew } = await commitFile(act, change);
  const body = { content: entry ? await contentJson(act, entry, branch) : null, commit: gitCommitJson(act, commit) };
  return new Reply(isNew ? 201 : 200, body);
}

export const contentRoutes: Routes = {
  "GET REPO/contents": getContents,
  "GET REPO/contents/:path{.*}": getContents,
  "PUT REPO/contents/:path{.+}": changeContents,
  "DELETE REPO/contents/:path{.+}": changeContents,
};
