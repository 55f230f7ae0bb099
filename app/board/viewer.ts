// One person at the board. Everything is read and written with their own token, so GitHub decides what they may do.
import { Octokit } from "@octokit/rest";
import { LRUCache } from "lru-cache";
import { LEDGER_BRANCH } from "../../core/names.ts";
import type { Rules } from "../../core/rules.ts";
import { fold } from "../../core/text.ts";
import { unless } from "../github/errors.ts";
import { chunks, graphql } from "../github/graphql.ts";
import { webUrl } from "../github/hosts.ts";
import type { Reach } from "../github/remote.ts";
import { RulesReader } from "../read/rules.ts";
import { Trouble } from "./trouble.ts";

/** How long a list of repositories, or an organisation's part of a team, is taken as it was. */
const FRESH_MS = 60_000;
const PATIENCE_MS = 30_000;
const REPOSITORIES_A_REQUEST = 100;
const FIELDS = `databaseId nameWithOwner defaultBranchRef { name target { oid } }
  ledgers: ref(qualifiedName: "refs/heads/${LEDGER_BRANCH}") { target { oid } }`;

export interface Listed {
  name: string;
  canWrite: boolean;
}

/** A repository that GitHub has just let this viewer read. */
export interface Place extends Reach, Listed {
  trunk: { branch: string; commit: string } | null;
  /** The tip of the ledgers' branch. */
  ledgers: string | null;
}

interface RepositoryNode {
  databaseId: number;
  nameWithOwner: string;
  defaultBranchRef: { name: string; target: { oid: string } } | null;
  ledgers: { target: { oid: string } } | null;
}

export function clientFor(apiUrl: string, token?: string): Octokit {
  const silent = (): void => undefined;
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  const octokit = new Octokit({ baseUrl: apiUrl, auth: token, userAgent: "questline", log });
  octokit.hook.before("request", (options) => {
    options.headers["x-github-api-version"] = "2022-11-28";
    options.request = { ...options.request, signal: AbortSignal.timeout(PATIENCE_MS) };
  });
  return octokit;
}

/** The repositories that both the person and the App can reach. */
export async function installedFor(octokit: Octokit): Promise<Listed[]> {
  const { listInstallationsForAuthenticatedUser, listInstallationReposForAuthenticatedUser } = octokit.rest.apps;
  const installations = await octokit.paginate(listInstallationsForAuthenticatedUser, { per_page: 100 });
  const lists = installations.map(({ id }) =>
    unless(
      [403, 404],
      octokit.paginate(listInstallationReposForAuthenticatedUser, { installation_id: id, per_page: 100 }),
    ),
  );
  return (await Promise.all(lists))
    .flatMap((list) => list ?? [])
    .map(({ full_name, permissions, archived }) => ({ name: full_name, canWrite: !archived && !!permissions?.push }));
}

export class Viewer {
  readonly octokit: Octokit;
  readonly #web: string;
  readonly #listed: LRUCache<"all", Listed[]>;
  readonly #rules = new LRUCache<string, Rules, Place & { commit: string }>({
    max: 5,
    ttl: FRESH_MS,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _old, { context: place }) => {
      const installation = { mayWriteWorkflows: () => Promise.resolve(true) };
      return new RulesReader({ ...place, installation }).at(place.commit, new Map());
    },
  });

  constructor(apiUrl: string, token: string, list: (octokit: Octokit) => Promise<Listed[]>) {
    this.octokit = clientFor(apiUrl, token);
    this.#web = webUrl(apiUrl);
    const fetchMethod = async (): Promise<Listed[]> =>
      (await list(this.octokit)).sort((a, b) => a.name.localeCompare(b.name));
    this.#listed = new LRUCache({ max: 1, ttl: FRESH_MS, fetchMethod });
  }

  repositories(): Promise<Listed[]> {
    return this.#listed.forceFetch("all");
  }

  /** Asks GitHub every time, so what is cached for others is never shown to someone who has lost access. */
  async places(only?: string): Promise<Place[]> {
    if (only !== undefined) return [await this.place(only)];
    const batches = chunks(await this.repositories(), REPOSITORIES_A_REQUEST);
    return (await Promise.all(batches.map((batch) => this.#look(batch)))).flat();
  }

  async place(name: string): Promise<Place> {
    const listed = (await this.repositories()).filter((each) => fold(each.name) === fold(name));
    const [place] = listed.length > 0 ? await this.#look(listed) : [];
    if (place) return place;
    // The same words whether or not it exists.
    throw new Trouble(404, "This repository is not on your board. Check its name, and that you can read it on GitHub.");
  }

  /** The team, with only those of the organisation's files that the viewer can read. */
  async rules(place: Place): Promise<Rules> {
    if (!place.trunk) throw new Trouble(404, `${place.name} is empty, so it has no team yet. Push a commit first.`);
    const { commit } = place.trunk;
    return await this.#rules.forceFetch(`${place.id}:${commit}`, { context: { ...place, commit } });
  }

  async #look(batch: Listed[]): Promise<Place[]> {
    const fields = batch.map(({ name }, index) => {
      const [owner, repo] = name.split("/").map((part) => JSON.stringify(part));
      return `r${index}: repository(owner: ${owner}, name: ${repo}) { ${FIELDS} }`;
    });
    const { data, errors } = await graphql<Record<string, RepositoryNode | null>>(
      this,
      `query { ${fields.join("\n")} }`,
      {},
      ({ type }) => type === "NOT_FOUND" || type === "FORBIDDEN",
    );
    return batch.flatMap(({ canWrite }, index) => {
      const node = data[`r${index}`];
      if (!node || errors.some(({ path }) => path?.[0] === `r${index}`)) return [];
      const { databaseId: id, nameWithOwner: name, defaultBranchRef: branch, ledgers } = node;
      const [owner = "", repo = ""] = name.split("/");
      const reach = { id, octokit: this.octokit, at: { owner, repo }, url: `${this.#web}/${name}` };
      const trunk = branch && { branch: branch.name, commit: branch.target.oid };
      return [{ ...reach, name, canWrite, trunk, ledgers: ledgers?.target.oid ?? null }];
    });
  }
}
