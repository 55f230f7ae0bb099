import { createPrivateKey } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Octokit } from "@octokit/rest";
import { execa } from "execa";
import { SignJWT } from "jose";
import { expect, onTestFinished } from "vitest";
import { gitEnvironment } from "../../local/git/command.ts";
import { startGitHub } from "../../local/index.ts";
import { checkTraffic } from "../support/github-schemas.ts";

export const at = { owner: "acme", repo: "app" };

const APP = {
  slug: "helper",
  permissions: { actions: "write", checks: "write", contents: "write", issues: "write", pull_requests: "write" },
  events: [
    "issues",
    "issue_comment",
    "sub_issues",
    "issue_dependencies",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_review_thread",
    "push",
    "workflow_run",
    "check_run",
  ],
};
/** An App that also hears all that CI and merge queues say. */
export const WATCHFUL_APP = {
  ...APP,
  permissions: { ...APP.permissions, statuses: "read", merge_queues: "read" },
  events: [...APP.events, "check_suite", "status", "merge_group"],
};

export const requireChecks = (...names) => ({
  type: "required_status_checks",
  parameters: {
    required_status_checks: names.map((context) => ({ context })),
    strict_required_status_checks_policy: false,
  },
});

const quiet = { debug() {}, info() {}, warn() {}, error() {} };

/** What GitHub said when it refused. */
export async function refusal(call) {
  const error = await call.then(
    () => expect.unreachable("The call was accepted."),
    (thrown) => thrown,
  );
  return `${error.status} ${error.message}`;
}

/** A stand-in with acme/app, a client for each role, and a check of all traffic when the test ends. */
export async function standIn({ repository = {}, malformed = [], ...options } = {}) {
  const dir = await mkdtemp(join(tmpdir(), "stand-in-"));
  const schemas = checkTraffic();
  const clock = { ahead: 0 };
  const now = () => Date.now() + clock.ahead;
  const github = await startGitHub({ dir, app: APP, observe: schemas.observe, now, ...options });
  onTestFinished(async () => {
    await github.close();
    await rm(dir, { recursive: true });
    const problems = await schemas.problems();
    expect(problems.filter((problem) => !malformed.some((pattern) => pattern.test(problem)))).toEqual([]);
  });
  const repo = await github.createRepository({
    fullName: "acme/app",
    files: { "README.md": "one\ntwo\nthree\n" },
    ...repository,
  });

  const as = (auth) => new Octokit({ auth, baseUrl: github.apiUrl, log: quiet });
  const jwt = (claims = {}) => {
    const iat = Math.floor(now() / 1000);
    return new SignJWT({ iss: String(github.app.id), iat, exp: iat + 300, ...claims })
      .setProtectedHeader({ alg: "RS256" })
      .sign(createPrivateKey(github.app.privateKey));
  };
  const mint = async (narrowing = {}) => {
    const { apps } = as(await jwt());
    return (await apps.createInstallationAccessToken({ installation_id: github.app.installationId, ...narrowing })).data
      .token;
  };
  const people = Object.fromEntries(Object.entries(github.tokens).map(([login, token]) => [login, as(token)]));
  const tip = async (branch = "main") =>
    (await people.admin.git.getRef({ ...at, ref: `heads/${branch}` })).data.object.sha;

  /** Makes a commit on top of `parent` without moving any ref. A null content deletes the file. */
  async function commit(client, parent, files, message = "Change") {
    const entries = Object.entries(files).map(([path, content]) => ({
      path,
      mode: "100644",
      ...(content === null ? { sha: null } : { content }),
    }));
    const tree = await client.git.createTree({ ...at, base_tree: parent, tree: entries });
    return (await client.git.createCommit({ ...at, message, tree: tree.data.sha, parents: [parent] })).data.sha;
  }

  async function push(branch, files, message) {
    const sha = await commit(people.admin, await tip(branch), files, message);
    await people.admin.git.updateRef({ ...at, ref: `heads/${branch}`, sha });
    return sha;
  }

  async function openPull(client, head, files, more = {}) {
    await client.git.createRef({ ...at, ref: `refs/heads/${head}`, sha: await commit(client, await tip(), files) });
    const { data } = await client.pulls.create({ ...at, title: head, head, base: "main", ...more });
    return { pull: { ...at, pull_number: data.number }, sha: data.head.sha, data };
  }

  const gitIn =
    (cwd) =>
    async (...args) => {
      const identity = ["-c", "user.name=writer", "-c", "user.email=writer@example.com"];
      return (await execa("git", [...identity, ...args], { cwd, env: gitEnvironment(), extendEnv: false })).stdout;
    };

  async function clone(token, ...flags) {
    const path = await mkdtemp(join(dir, "clone-"));
    const url = token ? repo.cloneUrl.replace("//", `//x-access-token:${token}@`) : repo.cloneUrl;
    await gitIn(path)("clone", ...flags, url, ".");
    return { path, git: gitIn(path) };
  }

  const protect = (...rules) =>
    people.admin.repos.createRepoRuleset({
      ...at,
      name: "Rules",
      enforcement: "active",
      rules,
      conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    });

  const events = () => github.deliveries().map(({ event, action }) => (action ? `${event}.${action}` : event));
  return {
    github,
    repo,
    dir,
    clock,
    as,
    jwt,
    mint,
    app: as(await mint()),
    ...people,
    tip,
    commit,
    push,
    openPull,
    protect,
    gitIn,
    clone,
    events,
  };
}
