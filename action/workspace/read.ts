import type { Store } from "./store.ts";

/** Git follows links itself, and only inside the commit. */
export async function readTexts(
  store: Store,
  commit: string,
  paths: string[],
  maxBytes: number,
): Promise<Map<string, string>> {
  const asked = paths.filter((path) => !/[\r\n]/.test(path));
  if (asked.length === 0) return new Map();
  const input = Buffer.from(asked.map((path) => `${commit}:${path}\n`).join(""));
  const output = (await store.git(["cat-file", "--batch-check", "--follow-symlinks"], { input })).toString("latin1");
  const ids = new Map<string, string>();
  let offset = 0;
  for (const path of asked) {
    const line = output.slice(offset, output.indexOf("\n", offset));
    const [, id, size] = /^([\da-f]{40}) blob (\d+)$/.exec(line) ?? [];
    if (id && Number(size) <= maxBytes) ids.set(path, id);
    // For a link that leads nowhere, git goes on with that many bytes about it.
    const more = /^(?:symlink|dangling|loop|notdir) (\d+)$/.exec(line)?.[1];
    offset += line.length + 1 + (more ? Number(more) + 1 : 0);
  }
  const blobs = await store.readBlobs([...new Set(ids.values())]);
  return new Map([...ids].map(([path, id]) => [path, blobs.get(id)!.toString()]));
}

export async function searchTexts(store: Store, commit: string, texts: string[]): Promise<Set<string>> {
  const asked = texts.filter((text) => !text.includes("\0"));
  if (asked.length === 0) return new Set();
  // On stdin, since other processes can read a command line.
  const input = Buffer.from(`${asked.join("\n")}\n`);
  const grep = ["grep", "--fixed-strings", "--only-matching", "-h", "-I", "-f", "-", commit];
  return new Set((await store.git(grep, { input, okExitCode: 1 })).toString().split("\n"));
}
