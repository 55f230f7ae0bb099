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
  /** How many messages it shows. */
  said: number;
}

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: "failure" | "warning";
  message: string;
}

export interface Extras {
  actions?: { identifier: string; label: string; description: string }[];
  annotations?: Annotation[];
  said?: number;
}

export function digestOf({ conclusion, title, summary, text }: Face): string {
  return createHash("sha1")
    .update(JSON.stringify([conclusion, title, summary, text || ""]))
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
      const [digest = "", key = "", said = 0] = (external_id ?? "").split(" ");
      return { id, url: html_url ?? "", key, conclusion, digest, said: Number(said) };
    });
}

/** A completed run cannot be reopened, so whatever follows one is a new run, unless only its messages have grown. */
export async function writeCheckRun(
  { octokit, at, url }: Remote,
  commit: string,
  { key, name, annotations, actions, said = 0, text, ...face }: Face & { key: string; name: string } & Extras,
  posted: Posted | undefined,
): Promise<Posted> {
  const { conclusion, title, summary } = face;
  const digest = digestOf({ ...face, text });
  const run = {
    ...at,
    actions,
    external_id: `${digest} ${key} ${said}`,
    output: {
      title,
      summary: fit(summary, CHECK_CHARS) || title,
      text: text ? fit(text, CHECK_CHARS) : undefined,
      annotations,
    },
    ...(conclusion ? ({ status: "completed", conclusion } as const) : ({ status: "in_progress" } as const)),
    ...(conclusion === "action_required" && { details_url: `${url}/commit/${commit}` }),
  };
  const updated =
    posted && (posted.conclusion === null || (said > posted.said && posted.conclusion === conclusion))
      ? await unless([403, 404, 422], octokit.rest.checks.update({ ...run, check_run_id: posted.id }))
      : undefined;
  const { data } = updated ?? (await octokit.rest.checks.create({ ...run, name, head_sha: commit }));
  return { id: data.id, url: data.html_url ?? "", key, conclusion, digest, said };
}
