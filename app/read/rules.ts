// The default branch's config. Everything is cached by SHA, so an unchanged file is never fetched twice.
import { LRUCache } from "lru-cache";
import { targetProblems } from "../../agents/adapters/index.ts";
import { BUILT_IN_TEAM } from "../../agents/team.ts";
import { type ConfigReading, oversizedConfig, readConfig } from "../../core/config-file.ts";
import { DEFAULT_CONFIG } from "../../core/config.ts";
import type { Rules } from "../../core/facts.ts";
import { LIMITS } from "../../core/limits.ts";
import { WORKFLOW_FILE } from "../../core/names.ts";
import { unless } from "../github/errors.ts";
import { readBlob, type Remote } from "../github/remote.ts";

interface Entry {
  type: string;
  name: string;
  path: string;
  sha: string;
  size: number;
}

export class RulesReader {
  readonly #remote: Remote;
  readonly #byCommit = new LRUCache<string, Rules>({
    max: 4,
    ignoreFetchAbort: true,
    fetchMethod: (commit) => this.#read(commit),
  });
  readonly #configs = new LRUCache<string, ConfigReading>({ max: 2 });
  readonly #workflows = new LRUCache<string, boolean>({ max: 2 });

  constructor(remote: Remote) {
    this.#remote = remote;
  }

  at(commit: string): Promise<Rules> {
    return this.#byCommit.forceFetch(commit);
  }

  async #read(commit: string): Promise<Rules> {
    const { octokit, at } = this.#remote;
    const listing = await unless([404], octokit.rest.repos.getContent({ ...at, path: ".github", ref: commit }));
    const entries: Entry[] = Array.isArray(listing?.data) ? listing.data : [];
    const [reading, hasWorkflow] = await Promise.all([
      this.#config(entries.filter(({ name }) => /^questline\.ya?ml$/i.test(name))),
      this.#hasWorkflow(entries.find(({ name, type }) => name === "workflows" && type === "dir")),
    ]);
    return { commit, team: BUILT_IN_TEAM, hasWorkflow, ...reading };
  }

  async #config([file, second]: Entry[]): Promise<ConfigReading> {
    if (!file) return { config: DEFAULT_CONFIG, problems: [] };
    const unusable = (message: string): ConfigReading => ({
      config: DEFAULT_CONFIG,
      problems: [{ file: file.path, line: 1, message }],
    });
    if (second) return unusable(`\`${second.path}\` exists too. Keep one of the two.`);
    if (file.type !== "file") return unusable("This is a link or a folder. Make it a plain file.");
    if (file.size > LIMITS.configBytes) return oversizedConfig(file.path);

    const key = `${file.sha}:${file.path}`;
    const reading =
      this.#configs.get(key) ??
      readConfig(file.path, new TextDecoder().decode(await readBlob(this.#remote, file.sha)), targetProblems);
    this.#configs.set(key, reading);
    return reading;
  }

  async #hasWorkflow(folder: Entry | undefined): Promise<boolean> {
    if (!folder) return false;
    const known = this.#workflows.get(folder.sha);
    if (known !== undefined) return known;
    const { octokit, at } = this.#remote;
    const { data } = await octokit.rest.git.getTree({ ...at, tree_sha: folder.sha });
    const found = data.tree.some(({ path }) => path === WORKFLOW_FILE);
    this.#workflows.set(folder.sha, found);
    return found;
  }
}
