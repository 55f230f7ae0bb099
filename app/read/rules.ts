// The team as of a commit, from the repository's files, its organisation's and those that they extend.
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { isTeamFile, loadTeam } from "../../agents/loader/index.ts";
import { mayFlow } from "../../core/companions.ts";
import { isWorkflow, OWN_WORKFLOWS, WORKFLOW_PATH } from "../../core/names.ts";
import type { Rules, Team } from "../../core/rules.ts";
import { fold } from "../../core/text.ts";
import { isRefusal, reasonOf } from "../github/errors.ts";
import { fullNameOf, type Reach, remoteFor } from "../github/remote.ts";
import { type GitSource, sourceAt } from "./source.ts";
import { completeTips, type Tip, type Tips } from "./tips.ts";

type Reader = Reach & { installation: { mayWriteWorkflows(): Promise<boolean> } };

interface Loaded {
  team: Team;
  /** Each other repository that it drew on, and where that stood. */
  drewOn: Map<string, string>;
}

export class RulesReader {
  /** The other repositories that the default branch's team was last found to draw on. */
  related: string[];
  readonly #remote: Reader;
  readonly #teams = new LRUCache<string, Loaded>({ max: 3 });
  /** One at a time, so that passes that meet the same new commit fetch it once. */
  readonly #loads = new PQueue({ concurrency: 1 });

  constructor(remote: Reader) {
    this.#remote = remote;
    this.related = [this.#organisation];
  }

  get #organisation(): string {
    return fold(`${this.#remote.at.owner}/.github`);
  }

  async at(commit: string, tips: Tips): Promise<Rules> {
    const [source, mayWriteWorkflows] = await Promise.all([
      sourceAt(this.#remote, commit),
      this.#remote.installation.mayWriteWorkflows(),
    ]);
    const { team, drewOn } = await this.#loads.add(() => this.#load(source, tips));
    this.related = [...drewOn.keys()];
    const hasWorkflow = source.entries.some(({ path }) => path === WORKFLOW_PATH);
    const hasOtherWorkflows = source.entries.some(
      ({ path }) => isWorkflow(path) && /\.ya?ml$/.test(path) && !OWN_WORKFLOWS.includes(path),
    );
    return { ...team, commit, hasWorkflow, hasOtherWorkflows, mayWriteWorkflows };
  }

  /** What a pull request would make of the team. Nothing is ever run by it. */
  async proposedAt(commit: string): Promise<Team> {
    return (await this.#load(await sourceAt(this.#remote, commit), new Map())).team;
  }

  async #load(repository: GitSource, tips: Tips): Promise<Loaded> {
    const files = repository.entries.filter(({ path }) => isTeamFile(path));
    const key = createHash("sha1").update(JSON.stringify(files)).digest("hex");
    const known = this.#teams.get(key);
    await completeTips(this.#remote, tips, known ? [...known.drewOn.keys()] : [this.#organisation]);
    if (known && [...known.drewOn].every(([name, seen]) => stamp(tips.get(name)) === seen)) return known;

    const drewOn = new Map<string, string>();
    const tipOf = async (name: string): Promise<Tip | null | Error> => {
      await completeTips(this.#remote, tips, [name]);
      drewOn.set(name, stamp(tips.get(name)));
      return tips.get(name) ?? null;
    };
    const sourceOf = ({ name, id, commit }: Tip): Promise<GitSource> =>
      sourceAt(remoteFor(this.#remote, name, id), commit);
    const open = async (name: string): Promise<GitSource | null> => {
      const [tip, own] = [await tipOf(fold(name)), await tipOf(fold(fullNameOf(this.#remote)))];
      if (!isTip(tip) || !isTip(own)) return null;
      // Otherwise a public repository's writers could have any private one's config read out to them.
      return fold(name) === this.#organisation || mayFlow(tip.visibility, own.visibility) ? await sourceOf(tip) : null;
    };
    const shared = await tipOf(this.#organisation);
    const organisation = isTip(shared) ? await sourceOf(shared).catch(refusalOnly) : shared;
    const loaded = { team: await loadTeam({ repository, organisation, open }), drewOn };
    // A refusal can end without a commit, so it is not kept.
    if (!(organisation instanceof Error)) this.#teams.set(key, loaded);
    return loaded;
  }
}

export function isTip(tip: Tip | null | Error | undefined): tip is Tip {
  return Boolean(tip) && !(tip instanceof Error);
}

function refusalOnly(error: unknown): Error {
  if (!isRefusal(error)) throw error;
  return new Error(reasonOf(error));
}

function stamp(tip: Tip | null | Error | undefined): string {
  return isTip(tip) ? `${tip.commit} ${tip.visibility}` : String(tip);
}
