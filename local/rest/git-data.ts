import { z } from "zod";
import { type Call, raw, Reply, type Routes } from "../http/call.ts";
import { findCommit, type Identity } from "../git/commits.ts";
import { isAncestor } from "../git/history.ts";
import { readTree, walkTree } from "../git/trees.ts";
import { nodeId } from "../json/accounts.ts";
import { base64Lines, gitCommitJson, objectUrl, refJson, treeEntryJson } from "../json/git.ts";
import { createBlob, createCommit, createTree, resolveTree } from "../model/commits.ts";
import { changeRef } from "../model/refs.ts";
import { found, Refusal } from "../model/refusal.ts";

const MAX_TREE_ENTRIES = 100_000;

export const Time = z.iso.datetime({ offset: true }).transform(Date.parse);
export const Person = z.object({ name: z.string().min(1), email: z.string(), date: Time.optional() }).optional();
export const Sha = z.string().regex(/^[0-9a-f]{40}$/, "a SHA of 40 hexadecimal digits is required");

const NewBlob = z.object({ content: z.string(), encoding: z.enum(["utf-8", "base64"]).default("utf-8") });
const NewTree = z.object({
  base_tree: z.string().optional(),
  tree: z.array(
    z.object({
      path: z.string(),
      mode: z.enum(["100644", "100755", "040000", "160000", "120000"]),
      sha: z.string().nullish(),
      content: z.string().optional(),
    }),
  ),
});
const NewCommit = z.object({
  message: z.string(),
  tree: Sha,
  parents: z.array(Sha).default([]),
  author: Person,
  committer: Person,
  signature: z.string().optional(),
});

export function identities(
  call: Call,
  input: { author?: z.infer<typeof Person>; committer?: z.infer<typeof Person> },
): { author?: Identity; committer?: Identity } {
  const [author, committer] = [input.author, input.committer].map(
    (person) => person && { name: person.name, email: person.email, time: person.date ?? call.world.now() },
  );
  return { author, committer };
}

async function treeJson(call: Call, sha: string, isRecursive: boolean): Promise<object> {
  const place = call.read("contents");
  const entries = await (isRecursive ? walkTree : readTree)(place.repo.git, sha);
  const tree = await Promise.all(entries.slice(0, MAX_TREE_ENTRIES).map((entry) => treeEntryJson(place, entry)));
  return { sha, url: objectUrl(place, "tree", sha), tree, truncated: entries.length > MAX_TREE_ENTRIES };
}

function refName(call: Call): string {
  return `refs/${call.param("ref")}`;
}

function matchingRefs(call: Call): Promise<object[]> {
  const refs = [...call.read("contents").repo.git.refs].filter(([ref]) => ref.startsWith(refName(call)));
  return Promise.all(refs.sort(([a], [b]) => (a < b ? -1 : 1)).map(([ref, sha]) => refJson(call, ref, sha)));
}

function getRef(call: Call): Promise<object> {
  return refJson(call, refName(call), found(call.read("contents").repo.git.refs.get(refName(call))));
}

function mustExist(current: string | undefined): string {
  if (!current) throw new Refusal(422, "Reference does not exist");
  return current;
}

export const gitDataRoutes: Routes = {
  "POST REPO/git/blobs": async (call) => {
    const act = call.write("contents");
    const { content, encoding } = call.body(NewBlob);
    const sha = await createBlob(act, Buffer.from(content, encoding));
    return new Reply(201, { sha, url: objectUrl(call, "blob", sha) });
  },
  "GET REPO/git/blobs/:sha": async (call) => {
    const sha = call.param("sha");
    const object = await call.read("contents").repo.git.read(sha);
    const data = found(object?.type === "blob" ? object.data : undefined);
    if (call.accepts("raw")) return raw(data, "application/vnd.github.raw");
    const url = objectUrl(call, "blob", sha);
    return { sha, node_id: nodeId("B", sha), url, size: data.length, encoding: "base64", content: base64Lines(data) };
  },
  "POST REPO/git/trees": async (call) => {
    const act = call.write("contents");
    const { base_tree: base, tree } = call.body(NewTree);
    return new Reply(201, await treeJson(call, await createTree(act, base, tree), false));
  },
  "GET REPO/git/trees/:name{.+}": async (call) => {
    const sha = found(await resolveTree(call.read("contents").repo, call.param("name")));
    return treeJson(call, sha, call.query("recursive") !== undefined);
  },
  "POST REPO/git/commits": async (call) => {
    const act = call.write("contents");
    const input = call.body(NewCommit);
    const { message, tree, parents, signature } = input;
    const commit = await createCommit(act, { message, tree, parents, signature, ...identities(call, input) });
    return new Reply(201, gitCommitJson(act, commit));
  },
  "GET REPO/git/commits/:sha": async (call) =>
    gitCommitJson(call, found(await findCommit(call.read("contents").repo.git, call.param("sha")))),
  "GET REPO/git/ref/:ref{.+}": getRef,
  "GET REPO/git/matching-refs/:ref{.*}": matchingRefs,
  "GET REPO/git/matching-refs": matchingRefs,
  "GET REPO/git/refs": matchingRefs,
  "GET REPO/git/refs/:ref{.+}": async (call) => {
    const matches = call.repo.git.refs.has(refName(call)) ? [] : await matchingRefs(call);
    return matches.length > 0 ? matches : getRef(call);
  },
  "POST REPO/git/refs": async (call) => {
    const act = call.write("contents");
    const { ref, sha } = call.body(z.object({ ref: z.string(), sha: Sha }));
    await changeRef(act, ref, sha, (current) => {
      if (current) throw new Refusal(422, "Reference already exists");
    });
    return new Reply(201, await refJson(act, ref, sha));
  },
  "PATCH REPO/git/refs/:ref{.+}": async (call) => {
    const act = call.write("contents");
    const ref = refName(call);
    const { sha, force } = call.body(z.object({ sha: Sha, force: z.boolean().default(false) }));
    await changeRef(act, ref, sha, async (current) => {
      const before = mustExist(current);
      if (force || !ref.startsWith("refs/heads/") || (await isAncestor(act.repo.git, before, sha))) return;
      throw new Refusal(422, "Update is not a fast forward");
    });
    return refJson(act, ref, sha);
  },
  "DELETE REPO/git/refs/:ref{.+}": async (call) => {
    await changeRef(call.write("contents"), refName(call), undefined, (current) => void mustExist(current));
    return new Reply(204);
  },
};
