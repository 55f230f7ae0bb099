import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import PQueue from "p-queue";
import type { GitHubEvent } from "./events.ts";
import type { Account, Actor, Integration, Issue, Permissions, Repository, Role } from "./records.ts";
import { Refusal } from "./refusal.ts";
import type { Upload } from "./uploads.ts";

export const ACTIONS_APP_ID = 15368;

export interface AppSettings {
  slug: string;
  permissions: Permissions;
  events: string[];
}

/** Who is changing which repository. Every change to the model takes one. */
export interface Act {
  world: World;
  repo: Repository;
  actor: Actor;
}

/** Everything the stand-in knows. */
export class World extends EventEmitter<{ event: [GitHubEvent] }> {
  readonly url: string;
  readonly dir: string;
  readonly now: () => number;
  readonly createdAt: number;
  /** By lower-case login. */
  readonly accounts = new Map<string, Account>();
  /** By lower-case full name. */
  readonly repositories = new Map<string, Repository>();
  /** Of every repository, by id. */
  readonly issues = new Map<number, Issue>();
  readonly tokens = new Map<string, Actor>();
  /** Which of its private keys the App has. */
  appKey: "app" | "replacement" = "app";
  /** By path. */
  readonly uploads = new Map<string, Upload>();
  /** The ids of the comments that a moderator has minimised. */
  readonly hiddenComments = new Set<number>();
  /** What push protection refuses. */
  readonly blockedSecrets = new Set<string>();
  /** What GitHub does some time after an event: starting workflows and moving merge queues. */
  readonly chores = new PQueue({ concurrency: 1 });
  readonly app: Integration;
  readonly actions: Integration;
  readonly installationId: number;
  // Far from 1, so that an id used as a number finds nothing.
  #lastId = 1_000_000;

  constructor(settings: { url: string; dir: string; now: () => number; app: AppSettings }) {
    super();
    const { slug, permissions, events } = settings.app;
    this.url = settings.url;
    this.dir = settings.dir;
    this.now = settings.now;
    this.createdAt = this.now();
    this.app = { ...this.integration(slug), permissions: { metadata: "read", ...permissions }, events };
    this.actions = { ...this.integration("github-actions"), id: ACTIONS_APP_ID };
    this.installationId = this.nextId();
  }

  nextId(): number {
    return ++this.#lastId;
  }

  later(chore: () => Promise<void>): void {
    this.chores.add(chore).catch((error: Error) => process.emitWarning(error));
  }

  /** The account with this login, made on first use. */
  account(login: string, type: Account["type"]): Account {
    const account = this.accounts.get(login.toLowerCase()) ?? { id: this.nextId(), login, type, role: "none" };
    this.accounts.set(login.toLowerCase(), account);
    return account;
  }

  /** The account on which the App is installed. */
  get organization(): Account {
    return this.repositories.values().next().value?.owner ?? this.account("acme", "Organization");
  }

  get installedRepositories(): Repository[] {
    return [...this.repositories.values()].filter((repo) => repo.isInstalled);
  }

  /** An installation covers "all" of its owner's repositories, or "selected" ones. */
  get repositorySelection(): "all" | "selected" {
    const isLeftOut = (repo: Repository): boolean => repo.owner === this.organization && !repo.isInstalled;
    return [...this.repositories.values()].some(isLeftOut) ? "selected" : "all";
  }

  repository(owner: string, name: string): Repository | undefined {
    return this.repositories.get(`${owner}/${name}`.toLowerCase());
  }

  /** Gives a token. For a known login this also changes the role. A bot stands for some other App. */
  addUser(login: string, role: Role, type: "User" | "Bot"): string {
    const integration = type === "Bot" ? this.integration(login.replace(/\[bot]$/, "")) : undefined;
    const account = integration?.bot ?? this.account(login, type);
    account.role = role;
    return this.issueToken({ kind: "user", account, integration });
  }

  setRole(fullName: string, login: string, role: Role): void {
    this.knownRepository(fullName).roles.set(this.knownAccount(login), role);
  }

  knownRepository(fullName: string): Repository {
    const repo = this.repositories.get(fullName.toLowerCase());
    if (!repo) throw new Error(`There is no repository ${fullName}. Create it first.`);
    return repo;
  }

  knownAccount(login: string): Account {
    const account = this.accounts.get(login.toLowerCase());
    if (!account) throw new Error(`There is no user ${login}. Add them first.`);
    return account;
  }

  issueToken(actor: Actor): string {
    const random = (bytes: number): string => randomBytes(bytes).toString("hex");
    const token =
      actor.kind === "user"
        ? `${actor.through ? "ghu" : "ghp"}_${random(18)}`
        : `ghs_${actor.integration?.id}_${random(18)}.${random(64)}.${random(32)}`;
    this.tokens.set(token, actor);
    return token;
  }

  /** The token stays known, so that calls made with it are still counted. */
  revoke(token: string): void {
    const actor = this.tokens.get(token);
    const grant = actor?.grant ?? actor?.through;
    if (grant) grant.expiresAt = -Infinity;
  }

  holderOf(token: string): Actor {
    const actor = this.tokens.get(token);
    const { expiresAt = Infinity } = actor?.grant ?? actor?.through ?? {};
    if (!actor || expiresAt <= this.now()) throw new Refusal(401, "Bad credentials");
    return actor;
  }

  /** The App with this slug, made on first use. */
  integration(slug: string): Integration {
    const bot = this.account(`${slug}[bot]`, "Bot");
    return { id: bot.id - 900_000, slug, bot, permissions: {}, events: [] };
  }
}
