import { createHash } from "node:crypto";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import type { Face } from "../wording/checks.ts";
import { CHECK_CHARS, fit } from "../wording/text.ts";

/** A check run as GitHub has it. */
export interface Posted {
  id: number;
  url: string;
  key: string;
  conclusion: string | null;
  /** Of the face that it shows. */
  digest: string;
}

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: "failure" | "warning";
  message: string;
}

export function digestOf({ conclusion, title, summary }: Face): string {
  return createHash("sha1")
    .update(JSON.stringify([conclusion, title, summary]))
    .digest("hex")
    .slice(0, 16);
}

/** This App's newest run of each name. One of the same name from anyone else is not ours to trust. */
export async function readCheckRuns({ octokit, at, appId }: Remote, ref: string, name?: string): Promise<Posted[]> {
  const query = { ...at, ref, app_id: appId, check_name: name, filter: "latest", per_page: 100 } as const;
  const runs = await octokit.paginate(octokit.rest.checks.listForRef, query);
  return runs
    .sort((a, b) => a.id - b.id)
    .map(({ id, html_url, external_id, conclusion }) => {
      const [digest = "", key = ""] = (external_id ?? "").split(" ");
      return { id, url: html_url ?? "", key, conclusion, digest };
    });
}

/** A completed run cannot be reopened, so whatever follows one is a new run. */
export async function writeCheckRun(
  { octokit, at, url }: Remote,
  commit: string,
  { key, name, annotations, ...face }: Face & { key: string; name: string; annotations?: Annotation[] },
  posted: Posted | undefined,
): Promise<Posted> {
  const { conclusion, title, summary } = face;
  const digest = digestOf(face);
  const run = {
    ...at,
    external_id: `${digest} ${key}`,
    output: { title, summary: fit(summary, CHECK_CHARS) || title, annotations },
    ...(conclusion ? ({ status: "completed", conclusion } as const) : ({ status: "in_progress" } as const)),
    ...(conclusion === "action_required" && { details_url: `${url}/commit/${commit}` }),
  };
  const updated =
    posted?.conclusion === null
      ? await unless([403, 404, 422], octokit.rest.checks.update({ ...run, check_run_id: posted.id }))
      : undefined;
  const { data } = updated ?? (await octokit.rest.checks.create({ ...run, name, head_sha: commit }));
  return { id: data.id, url: data.html_url ?? "", key, conclusion, digest };
}
