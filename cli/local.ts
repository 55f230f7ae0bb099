import { resolve } from "node:path";
import { execa } from "execa";
import { pino } from "pino";
import { readConfig } from "../core/config-file.ts";
import { CONFIG_PATH } from "../core/names.ts";
import { printable } from "./terminal.ts";
import { REPOSITORY, startRehearsal } from "./rehearsal.ts";
import { signalled } from "./signals.ts";
import { UserError } from "./user-error.ts";

export interface LocalOptions {
  repo: string;
  org?: string;
  mode: "app" | "actions";
  latency: number;
  secret?: string[];
  ci?: boolean;
  json?: boolean;
}

export async function local({ repo, org, mode, latency, secret = [], ci, json }: LocalOptions): Promise<void> {
  const secrets = Object.fromEntries(secret.map((name) => [name, secretValue(name)]));
  const { branch, ...from } = await defaultBranchOf(resolve(repo));
  const shared = org === undefined ? undefined : await defaultBranchOf(resolve(org));
  const stopped = signalled();
  // Standard output is for the addresses, which a program may be reading.
  const log = pino({ level: "warn" }, process.stderr);
  const { github, hub, repository, ...rehearsal } = await startRehearsal({
    from,
    mode,
    label: mode === "app" ? undefined : ((await labelIn(from)) ?? (shared && (await labelIn(shared)))),
    defaultBranch: branch,
    secrets,
    others: shared && [{ fullName: `${REPOSITORY.owner}/.github`, from: shared, defaultBranch: shared.branch }],
    latencyMs: latency,
    runCi: ci,
    hub: { log },
  });
  const { apiUrl, tokens } = github;
  const { fullName, cloneUrl } = repository;

  if (json) {
    console.log(JSON.stringify({ apiUrl, hubUrl: hub.url || null, repo: fullName, cloneUrl, tokens }));
  } else {
    console.log(`Serving a copy of ${from.dir} (branch ${branch}, as committed) as ${fullName}. Ctrl-C stops and discards it.

  API    ${apiUrl}
  Hub    ${hub.url || "a job of the workflow"}
  Clone  ${cloneUrl}

Tokens
${Object.entries(tokens)
  .map(([role, token]) => `  ${role.padEnd(8)} ${token}`)
  .join("\n")}

Start a quest (with your own label, if the config names one)
  curl -H 'Authorization: token ${tokens.writer}' ${apiUrl}/repos/${fullName}/issues \\
    -d '{"title": "Say what you want done", "labels": ["quest"]}'

Follow it ${hub.url && `on the board, by opening ${hub.url} in a browser, or `}with
  curl ${apiUrl}/repos/${fullName}/issues/1/comments
`);
    if (ci && mode === "actions")
      console.log(
        `A quest's CI waits for "Approve workflows to run", as on GitHub. Press it with\n  curl -X POST ${apiUrl}/_local/approve-runs\n`,
      );
    github.onJobLog((job, line) => console.log(`[run ${job.runId}] ${printable(line)}`));
  }
  await stopped;
  await rehearsal.close();
}

export function secretValue(name: string): string {
  const value = process.env[name];
  if (!value)
    throw new UserError(`--secret ${name}: that environment variable is not set. Export it, and pass only its name.`);
  if (!/^(?!GITHUB_)[a-z_]\w*$/i.test(name))
    throw new UserError(
      `--secret ${name}: GitHub allows letters, digits and _ in a secret's name, and none that starts with GITHUB_.`,
    );
  return value;
}

/** The workflow of `actions` mode names it. What is wrong with a config is for the hub to say. */
async function labelIn({ dir, ref }: { dir: string; ref: string }): Promise<string | undefined> {
  const { stdout } = await execa("git", ["-C", dir, "show", `${ref}:${CONFIG_PATH}`], { reject: false });
  return readConfig(CONFIG_PATH, stdout, () => []).value?.label;
}

/** The branch that `origin` calls its default, else `main` or `master`, else the one that is checked out. */
async function defaultBranchOf(dir: string): Promise<{ dir: string; ref: string; branch: string }> {
  const git = async (...args: string[]): Promise<string | undefined> => {
    const { failed, stdout } = await execa("git", ["-C", dir, ...args], { reject: false });
    return failed ? undefined : stdout;
  };
  if ((await git("rev-parse", "--git-dir")) === undefined) {
    throw new UserError(`${dir} is not a git repository. Pass one with --repo, or run \`git init\` there and commit.`);
  }
  const root = (await git("rev-parse", "--show-toplevel")) ?? dir;
  const upstream = (await git("symbolic-ref", "refs/remotes/origin/HEAD"))?.replace("refs/remotes/origin/", "");
  const current = (await git("symbolic-ref", "HEAD"))?.replace("refs/heads/", "");
  for (const branch of [upstream ?? [], "main", "master", current ?? []].flat()) {
    for (const ref of [`refs/heads/${branch}`, ...(branch === upstream ? [`refs/remotes/origin/${branch}`] : [])]) {
      if (await git("rev-parse", "--verify", "--quiet", ref)) return { dir: root, ref, branch };
    }
  }
  throw new UserError(`${dir} has no branch with a commit. Only what is committed is served, so commit first.`);
}
