import type { GitStore } from "./store.ts";

export interface Identity {
  name: string;
  email: string;
  /** Milliseconds since the epoch. */
  time: number;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: Identity;
  committer: Identity;
  message: string;
}

function parseIdentity(line = ""): Identity {
  const [, name = "", email = "", seconds = "0"] = /^(.*?) ?<(.*)> (\d+)/s.exec(line) ?? [];
  return { name, email, time: Number(seconds) * 1000 };
}

function formatIdentity({ name, email, time }: Identity): string {
  const clean = (text: string): string => text.replaceAll(/[<>\n]/g, "");
  return `${clean(name)} <${clean(email)}> ${Math.floor(time / 1000)} +0000`;
}

/** The commit with this SHA, or the one that an annotated tag with this SHA names. */
export async function findCommit(store: GitStore, sha: string): Promise<Commit | undefined> {
  const object = await store.read(sha);
  if (object?.type === "tag") return findCommit(store, object.data.toString("latin1", 7, 47));
  if (object?.type !== "commit") return undefined;
  const [head = "", ...paragraphs] = object.data.toString().split("\n\n");
  const lines = head.split("\n");
  const values = (key: string): string[] =>
    lines.filter((line) => line.startsWith(`${key} `)).map((line) => line.slice(key.length + 1));
  return {
    sha,
    tree: values("tree")[0] ?? "",
    parents: store.shallow.has(sha) ? [] : values("parent"),
    author: parseIdentity(values("author")[0]),
    committer: parseIdentity(values("committer")[0]),
    message: paragraphs.join("\n\n").trimEnd(),
  };
}

export async function readCommit(store: GitStore, sha: string): Promise<Commit> {
  const commit = await findCommit(store, sha);
  if (!commit) throw new Error(`${sha} is not a commit`);
  return commit;
}

export function readCommits(store: GitStore, shas: string[]): Promise<Commit[]> {
  return Promise.all(shas.map((sha) => readCommit(store, sha)));
}

export async function writeCommit(store: GitStore, commit: Omit<Commit, "sha">): Promise<Commit> {
  const lines = [
    `tree ${commit.tree}`,
    ...commit.parents.map((parent) => `parent ${parent}`),
    `author ${formatIdentity(commit.author)}`,
    `committer ${formatIdentity(commit.committer)}`,
    "",
    commit.message,
  ];
  return readCommit(store, await store.write("commit", Buffer.from(lines.join("\n"))));
}
