import type { Intent } from "../../core/ledger.ts";
import type { Remote } from "../github/remote.ts";
import { keyOf, marker } from "../wording/markers.ts";

export function marked(key: string, text: string): string {
  return `${marker(key)}\n${text}`;
}

export async function postComment({ octokit, at }: Remote, on: number, key: string, text: string): Promise<number> {
  return (await octokit.rest.issues.createComment({ ...at, issue_number: on, body: marked(key, text) })).data.id;
}

/** Anyone can type a marker, so only this App's comments count. */
export async function findComment(
  { octokit, at, appId }: Remote,
  on: number,
  key: string,
): Promise<number | undefined> {
  const comments = await octokit.paginate(octokit.rest.issues.listComments, { ...at, issue_number: on, per_page: 100 });
  return comments.findLast(
    ({ body = "", user, performed_via_github_app: app }) =>
      user?.type === "Bot" && app?.id === appId && keyOf(body) === key,
  )?.id;
}

/** An issue that this App opened for an intent, whose id ends the issue's marker. */
export async function findIssue({ octokit, at, appId }: Remote, intent: Intent): Promise<number | undefined> {
  const since = new Date(intent.at - 5 * 60_000).toISOString();
  const recent = await octokit.paginate(octokit.rest.issues.listForRepo, { ...at, state: "all", since, per_page: 100 });
  return recent.find(
    ({ body, performed_via_github_app: app }) => app?.id === appId && keyOf(body ?? "")?.endsWith(`:${intent.id}`),
  )?.number;
}

export async function postOnce(
  remote: Remote,
  on: number,
  key: string,
  text: string,
  mayExist: boolean,
): Promise<number> {
  return (mayExist ? await findComment(remote, on, key) : undefined) ?? (await postComment(remote, on, key, text));
}
