// The repositories that the App is installed on.
import PQueue from "p-queue";
import type { ProbotOctokit } from "probot";
import { Refusal } from "../core/messages.ts";
import { fold } from "../core/text.ts";
import { loggable, unless } from "./github/errors.ts";
import { webUrl } from "./github/hosts.ts";
import { type App, Installation, mintGrant } from "./github/installation.ts";
import { fullNameOf } from "./github/remote.ts";
import type { Repository, Services } from "./repository.ts";
import { Watch } from "./watch.ts";

export interface Place {
  installation: number;
  repositoryId: number;
  /** `owner/name`. */
  repository: string;
}

/** Its client is authenticated as the App itself. */
type OwnApp = Omit<App, "mint"> & { octokit: ProbotOctokit };

export class Installations {
  readonly #app: OwnApp & App;
  readonly #services: Services;
  readonly #installations = new Map<number, Installation>();
  readonly #watches = new Map<number, Watch>();
  readonly #sweeps = new WeakMap<Installation | Watch, PQueue>();

  constructor(app: OwnApp, services: Services) {
    this.#app = { ...app, mint: (installation, scope) => mintGrant(app.octokit, installation, scope) };
    this.#services = services;
  }

  get all(): Watch[] {
    return [...this.#watches.values()];
  }

  get isBusy(): boolean {
    return [...this.#watches.values()].some(({ isBusy }) => isBusy);
  }

  /** Whether a needed request is waiting for a rate limit. */
  get isHolding(): boolean {
    return [...this.#installations.values()].some(({ limits }) => limits.isHolding);
  }

  /** With `defaultBranch`, the caller has it fresh from GitHub, and the name too: the repository may have been renamed. */
  watch({ installation: installationId, repositoryId: id, repository }: Place, defaultBranch?: string): Watch {
    const [owner = "", repo = ""] = repository.split("/");
    const address = { at: { owner, repo }, url: `${webUrl(this.#app.apiUrl)}/${repository}` };
    const installation = this.#installation(installationId);
    const known = this.#watches.get(id)?.repository.remote;
    const octokit = known?.installation === installation ? known.octokit : installation.client({ repository: id });
    const reach = { installation, octokit, ...address };
    const all = (): Repository[] => this.#watchesOf(installationId).map((each) => each.repository);
    const watch = this.#watches.get(id) ?? new Watch({ id, appId: this.#app.id, ...reach }, this.#services, all);
    this.#watches.set(id, watch);
    if (defaultBranch) {
      watch.defaultBranch = defaultBranch;
      Object.assign(watch.repository.remote, reach);
    }
    return watch;
  }

  known(repositoryId: number): Watch | undefined {
    return this.#watches.get(repositoryId);
  }

  /** For a claim, which names only the repository. */
  async locate(repositoryId: number, repository: string): Promise<Place> {
    const known = this.#watches.get(repositoryId)?.repository.remote.installation.id;
    if (known) return { installation: known, repositoryId, repository };
    const [owner = "", repo = ""] = repository.split("/");
    const found = await unless([404], this.#app.octokit.rest.apps.getRepoInstallation({ owner, repo }));
    // A name can pass to another repository; an id cannot.
    const named = found && (await this.#installation(found.data.id).octokit.rest.repos.get({ owner, repo }));
    if (!found || named?.data.id !== repositoryId) {
      throw new Refusal(
        "denied",
        `This hub's App is not installed on ${repository}. Install it, or correct the \`hub\` input.`,
      );
    }
    return { installation: found.data.id, repositoryId, repository };
  }

  /** Tells the repositories whose rules draw on this one that its default branch has moved. */
  moved({ repository: { remote } }: Watch): void {
    const name = fold(fullNameOf(remote));
    for (const other of this.#watchesOf(remote.installation.id)) {
      if (other.repository.remote !== remote && other.repository.related.includes(name)) other.relatedChanged();
    }
  }

  /** One installation's or repository's trouble does not hold up the others, and its sweeps do not pile up. */
  async sweep(): Promise<void> {
    const { octokit } = this.#app;
    const listed = await octokit.paginate(octokit.rest.apps.listInstallations, { per_page: 100 });
    const active = listed.filter(({ suspended_at }) => !suspended_at);
    for (const id of this.#installations.keys()) {
      if (!active.some((installation) => installation.id === id)) this.#keepOnly(id, new Set());
    }
    await Promise.all(
      active.map(async ({ id, created_at }) => {
        const installation = this.#installation(id);
        installation.installedAt = Math.floor(Date.parse(created_at) / 1000) * 1000;
        await this.#inTurn(installation, () => this.#list(id));
        const sweep = (watch: Watch): Promise<void> => this.#inTurn(watch, () => watch.sweep(() => this.moved(watch)));
        await Promise.all(this.#watchesOf(id).map(sweep));
      }),
    );
  }

  async #list(id: number): Promise<void> {
    const installation = this.#installation(id);
    const list = installation.octokit.rest.apps.listReposAccessibleToInstallation;
    await installation.ifChanged(
      "repositories",
      (headers) => list({ per_page: 100, headers }),
      async ({ data }) => {
        const all =
          data.total_count > data.repositories.length
            ? await installation.octokit.paginate(list, { per_page: 100 })
            : data.repositories;
        const usable = all.filter(({ archived }) => !archived);
        for (const { id: repositoryId, full_name, default_branch } of usable) {
          this.watch({ installation: id, repositoryId, repository: full_name }, default_branch);
        }
        this.#keepOnly(id, new Set(usable.map((repository) => repository.id)));
      },
    );
  }

  #keepOnly(installation: number, repositories: Set<number>): void {
    for (const watch of this.#watchesOf(installation)) {
      const { id } = watch.repository.remote;
      if (!repositories.has(id) && this.#watches.delete(id)) watch.drop();
    }
  }

  #watchesOf(installation: number): Watch[] {
    return [...this.#watches.values()].filter(({ repository }) => repository.remote.installation.id === installation);
  }

  #installation(id: number): Installation {
    const installation = this.#installations.get(id) ?? new Installation(this.#app, id);
    this.#installations.set(id, installation);
    return installation;
  }

  /** After the part of an earlier sweep that is under way, unless another is waiting for that already. */
  async #inTurn(swept: Installation | Watch, part: () => Promise<void>): Promise<void> {
    const { log, signal } = this.#services;
    const sweeps = this.#sweeps.get(swept) ?? new PQueue({ concurrency: 1 });
    this.#sweeps.set(swept, sweeps);
    if (sweeps.size > 0) return;
    await sweeps
      .add(part)
      .catch((error: unknown) => signal.aborted || log.warn(loggable(error), "Part of a sweep failed"));
  }
}
