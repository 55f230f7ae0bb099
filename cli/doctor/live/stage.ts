// Sets up the scripted quest on the user's repository, and takes it down again.
import { isRefusal, reasonOf, unless } from "../../../app/github/errors.ts";
import { DRILL } from "../../../core/drill.ts";
import { questBranch, questRefs } from "../../../core/names.ts";
import type { Site } from "../site.ts";

const WORKFLOWS = ".github/workflows";
const ISSUE = {
  title: "Test Questline's installation",
  body: "`questline doctor --live` opened this for a scripted quest, which uses no model and merges nothing. It closes it again.",
};

export class Stage {
  /** The quest's issue. */
  number = 0;
  /** Why the quest's branch does not begin behind the default branch's workflows, if it does not. */
  notBehind: string | undefined;
  readonly label: string;
  readonly #site: Site;
  readonly #labels: string[] = [];

  constructor(site: Site) {
    this.#site = site;
    this.label = `${site.rules.config.label}:${DRILL}`;
  }

  get #base(): string {
    return `${DRILL}-${this.number}`;
  }

  async open(): Promise<void> {
    const { octokit, at } = this.#site;
    this.number = (await octokit.rest.issues.create({ ...at, ...ISSUE })).data.number;
    const taken = await unless([404], octokit.rest.git.getRef({ ...at, ref: `heads/${questBranch(this.number)}` }));
    if (taken) {
      await this.close();
      // That branch is someone's own, and must not be cleared away.
      return await this.open();
    }
    this.notBehind = await this.#fallBehind().catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      return `GitHub refused the branch that would show it (${reasonOf(error)}). A token needs the \`workflow\` scope for that.`;
    });
    if (this.notBehind) await this.#deleteRefs();
    else await this.#addLabel(`base:${this.#base}`);
    await this.#addLabel(this.label);
  }

  /** Closing the issue ends the quest. */
  async close(): Promise<void> {
    const { octokit, at } = this.#site;
    await octokit.rest.issues.update({
      ...at,
      issue_number: this.number,
      state: "closed",
      state_reason: "not_planned",
    });
  }

  async clear(): Promise<void> {
    const { octokit, at } = this.#site;
    const head = `${at.owner}:${questBranch(this.number)}`;
    for (const { number } of (await octokit.rest.pulls.list({ ...at, head, state: "open" })).data) {
      await octokit.rest.pulls.update({ ...at, pull_number: number, state: "closed" });
    }
    await this.#deleteRefs();
    for (const name of this.#labels) await unless([404], octokit.rest.issues.deleteLabel({ ...at, name }));
  }

  /**
   * Puts the quest where a real one is when someone changes a workflow while it runs: on today's code, with the
   * workflows from before their last change. The default branch is never touched.
   */
  async #fallBehind(): Promise<string | undefined> {
    const { octokit, at, rules } = this.#site;
    const { git, repos } = octokit.rest;
    const [change] = (await repos.listCommits({ ...at, sha: rules.commit, path: WORKFLOWS, per_page: 1 })).data;
    const before = change?.parents[0]?.sha;
    if (!before) return "The workflows have not changed since the first commit.";
    const folder = (await unless([404], repos.getContent({ ...at, path: ".github", ref: before })))?.data;
    const sha = (Array.isArray(folder) && folder.find(({ path }) => path === WORKFLOWS)?.sha) || null;
    const { data: tip } = await git.getCommit({ ...at, commit_sha: rules.commit });
    const entry = { path: WORKFLOWS, mode: "040000", type: "tree", sha } as const;
    const { data: tree } = await git.createTree({ ...at, base_tree: tip.tree.sha, tree: [entry] });
    const message = "Begin a test of Questline's installation [skip ci]";
    const { data: commit } = await git.createCommit({ ...at, message, tree: tree.sha, parents: [before] });
    for (const branch of [this.#base, questBranch(this.number)]) {
      await git.createRef({ ...at, ref: `refs/heads/${branch}`, sha: commit.sha });
    }
    return undefined;
  }

  async #addLabel(name: string): Promise<void> {
    const { octokit, at } = this.#site;
    this.#labels.push(name);
    await unless([422], octokit.rest.issues.createLabel({ ...at, name }));
    await octokit.rest.issues.addLabels({ ...at, issue_number: this.number, labels: [name] });
  }

  async #deleteRefs(): Promise<void> {
    const { octokit, at } = this.#site;
    const prefix = questRefs(this.number);
    const listed = await octokit.paginate(octokit.rest.git.listMatchingRefs, { ...at, ref: prefix.slice(5, -1) });
    const own = listed.map(({ ref }) => ref).filter((ref) => ref.startsWith(prefix));
    for (const ref of [
      ...own.map((each) => each.slice(5)),
      `heads/${questBranch(this.number)}`,
      `heads/${this.#base}`,
    ]) {
      if (await unless([404], octokit.rest.git.getRef({ ...at, ref })))
        await octokit.rest.git.deleteRef({ ...at, ref });
    }
  }
}
