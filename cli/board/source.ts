// The current repository's ledgers, read with the user's own token and no hub.
import { hash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Digest } from "../../app/board/digest.ts";
import { type Survey, survey } from "../../app/board/overview.ts";
import { Shelf } from "../../app/board/shelf.ts";
import { troubleOf } from "../../app/board/trouble.ts";
import { Viewer } from "../../app/board/viewer.ts";
import packageJson from "../../package.json" with { type: "json" };
import { connect, readRepository } from "../github.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";

/** The build names a file for its content, so another build's digests are never taken for this one's. */
const BUILD = `${packageJson.version} ${import.meta.filename}`;

export interface Source {
  name: string;
  viewer: Viewer;
  shelf: Shelf;
  read: () => Promise<Survey>;
}

export async function openSource(repo: string | undefined): Promise<Source> {
  const connection = await connect({ repo });
  const { full_name: name, permissions, archived } = await readRepository(connection);
  const listed = [{ name, canWrite: !archived && Boolean(permissions?.push) }];
  const viewer = new Viewer(connection.apiUrl, connection.token, () => Promise.resolve(listed));
  const shelf = new Shelf();
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "questline");
  const file = join(folder, `board-${hash("sha256", connection.url).slice(0, 16)}.json`);
  let kept = await load(file);
  for (const [key, digest] of kept) shelf.digests.set(key, digest);

  const read = async (): Promise<Survey> => {
    const found = await told(async () => await survey(shelf, await viewer.places(name)));
    const current = new Set(found.read.flatMap(({ digests }) => digests));
    const entries = [...shelf.digests].filter(([, digest]) => current.has(digest));
    if (entries.some(([key]) => !kept.has(key))) await save(file, (kept = new Map(entries)));
    return found;
  };
  return { name, viewer, shelf, read };
}

/** Turns what a page would show as an error into what the command prints. */
export async function told<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const trouble = troubleOf(error);
    throw trouble ? new UserError(printable(trouble.message)) : error;
  }
}

// Finished quests never change, so a later run need not fetch them. Losing this file costs only requests.
async function load(file: string): Promise<Map<string, Digest>> {
  try {
    const { build, digests } = JSON.parse(await readFile(file, "utf8")) as {
      build: string;
      digests: [string, Digest][];
    };
    return new Map(build === BUILD ? digests : []);
  } catch {
    return new Map();
  }
}

async function save(file: string, digests: Map<string, Digest>): Promise<void> {
  const partial = `${file}.${process.pid}`;
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(partial, JSON.stringify({ build: BUILD, digests: [...digests] }), { mode: 0o600 });
    await rename(partial, file);
  } catch {
    // A home that cannot be written to is no reason to show no board.
  }
}
