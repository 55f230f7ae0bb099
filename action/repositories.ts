// Checkouts of a quest's other repositories. Each has a store of its own, so no copy's `.git` can read another's objects.
import type { Directory } from "../core/messages.ts";
import { messageOf } from "./outcome.ts";
import { openWorkspace, type Workspace, type WorkspaceOptions } from "./workspace/index.ts";

const REPOSITORY = /^[\w-]+\/(?!\.\.?$)[\w.-]+$/;

export class Repositories {
  readonly #own: WorkspaceOptions;
  readonly #opened = new Map<string, Promise<Workspace>>();
  readonly #tokens = new Map<string, string | undefined>();

  constructor(own: WorkspaceOptions) {
    this.#own = own;
  }

  /** A plain directory, which later assignments share: show it read-only. */
  async checkout({ repository, commit, token }: Directory): Promise<string> {
    if (!REPOSITORY.test(repository))
      throw new Error(`${JSON.stringify(repository)} is not a repository's owner/name.`);
    this.#tokens.set(repository, token);
    const workspace = this.#opened.get(repository) ?? this.#open(repository);
    this.#opened.set(repository, workspace);
    try {
      return await (await workspace).checkout(commit);
    } catch (error) {
      const advice = "Check that the App is installed on it, or take it out of `repositories`.";
      throw new Error(`Could not fetch ${repository}. ${advice}\n${messageOf(error)}`, { cause: error });
    }
  }

  #open(repository: string): Promise<Workspace> {
    return openWorkspace({
      ...this.#own,
      cloneUrl: new URL(`../${repository}.git`, this.#own.cloneUrl).href,
      // A job outlives a token, so each fetch uses the newest. The job's own reads a public repository.
      token: () => this.#tokens.get(repository) ?? this.#own.token(),
      depth: 1,
    });
  }
}
