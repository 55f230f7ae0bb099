// One simulated world: GitHub, its repositories, and the record of what happened there.
import { parse, stringify } from "yaml";
import { rulesets, workflowText } from "../../../cli/installation.ts";
import type { Ledger } from "../../../core/ledger.ts";
import { CONFIG_PATH, GATE, LEDGER_BRANCH, ledgerPath, WORKFLOW_PATH } from "../../../core/names.ts";
import { type AppSettings, assembleGitHub, type GitHub } from "../../../local/index.ts";
import type { PullRequest, Repository } from "../../../local/model/records.ts";
import type { World } from "../../../local/model/world.ts";
import type { Agents } from "./agents.ts";
import { Dice } from "./dice.ts";
import { HUB, Hubs } from "./hubs.ts";
import { drive, HOUR, reboot } from "./machine.ts";
import { MemoryStore } from "./memory-git.ts";
import { Network } from "./network.ts";
import { Promises } from "./promises.ts";
import { type Odds, type Happening } from "./tally.ts";
import { Worker } from "./worker.ts";

/** `app.yml`, put in by the bundler. */
declare const MANIFEST: string;
const manifest = parse(MANIFEST) as { default_permissions: AppSettings["permissions"]; default_events: string[] };
const app = { slug: "questline", permissions: manifest.default_permissions, events: manifest.default_events };

export const GITHUB = "https://github.test";

export type Repo = Repository & { git: MemoryStore };
export type Person = keyof GitHub["tokens"] | "bot";

export type Figures = Record<string, number>;

export interface Outcome {
  figures: Figures | void;
  violation: string | undefined;
  story: string[];
  tally: Partial<Record<Happening, number>>;
}

export class Stage {
  readonly dice: Dice;
  /** Of each fault, at each moment when it could happen. */
  odds: Odds = {};
  agents: Agents;
  readonly began = Date.now();
  readonly story: string[] = [];
  readonly tally: Outcome["tally"] = {};
  readonly repos: Repo[] = [];
  readonly hubs = new Hubs(this);
  readonly network = new Network(this);
  readonly promises = new Promises(this);
  violation: string | undefined;
  github!: GitHub;
  world!: World;
  #tokens!: Record<Person, string>;
  readonly #ledgers = new Map<string, { text: string; ledger: Ledger }>();

  private constructor(seed: number, agents: Agents) {
    this.dice = new Dice(seed);
    this.agents = agents;
  }

  /** Plays a script to its end, or to the first broken promise. */
  static async play(seed: number, agents: Agents, script: (stage: Stage) => Promise<Figures | void>): Promise<Outcome> {
    // Each seed has a time of its own, and so commits of its own: no cache of the process knows them from another seed.
    reboot(seed, Date.UTC(2027, 0, 1) + seed * (HOUR + 1_234_567));
    const stage = new Stage(seed, agents);
    const fail = (error: unknown): void => stage.violate(`Nothing caught ${(error as Error).stack}`);
    const stopped = Promise.withResolvers<void>();
    process.on("unhandledRejection", fail);
    const whole = stage.#open().then(() => script(stage));
    const figures = await drive(Promise.race([whole.catch(fail), stopped.promise]), () => {
      stage.promises.afterStep();
      if (stage.violation) stopped.resolve();
    });
    const outcome = { figures, violation: stage.violation, story: [...stage.story], tally: { ...stage.tally } };
    // Node keeps a combined signal, and so the whole world, until it aborts.
    for (const live of stage.hubs.live.slice()) stage.hubs.stop(live);
    await new Promise(setImmediate);
    process.off("unhandledRejection", fail);
    return outcome;
  }

  say(line: string): void {
    this.story.push(`${((Date.now() - this.began) / 1000).toFixed(3).padStart(9)} ${line}`);
  }

  count(what: Happening): void {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  /** Whether this fault happens now. */
  strikes(fault: keyof Odds): boolean {
    if (!this.dice.chance(this.odds[fault] ?? 0)) return false;
    this.count(fault);
    return true;
  }

  violate(what: string): void {
    if (!this.violation) this.say(`VIOLATION ${(this.violation = what)}`);
  }

  /** Resolves to GitHub's answer, or to nothing if it refused. */
  async as<Answer = object>(who: Person, route: string, body?: object): Promise<Answer | undefined> {
    const [method, path] = route.split(" ");
    const headers = { authorization: `token ${this.#tokens[who]}` };
    const response = await this.github.fetch(GITHUB + path, { method, headers, body: body && JSON.stringify(body) });
    return response.ok ? (JSON.parse((await response.text()) || "{}") as Answer) : undefined;
  }

  async addRepository(name: string, config: object = {}): Promise<Repo> {
    const fullName = `acme/${name}`;
    const store = new MemoryStore();
    const files = {
      "shared.txt": "start\n",
      [WORKFLOW_PATH]: workflowText({ mode: "app", hubUrl: HUB }),
      [CONFIG_PATH]: `# ${this.began}\n` + stringify({ targets: [{ cli: "command", argv: ["agent"] }], ...config }),
    };
    await this.github.createRepository({ fullName, store, files });
    for (const ruleset of rulesets(this.github.app.id))
      await this.as("admin", `POST /repos/${fullName}/rulesets`, ruleset);
    const repo = this.world.knownRepository(fullName) as Repo;
    this.promises.watch(repo);
    this.repos.push(repo);
    return repo;
  }

  /** As it is stored. */
  ledger({ git, id }: Repo, number: number): Ledger | undefined {
    const text = git.file(git.refs.get(`refs/heads/${LEDGER_BRANCH}`), ledgerPath(number));
    if (!text) return undefined;
    const key = `${id}#${number}`;
    if (this.#ledgers.get(key)?.text !== text) this.#ledgers.set(key, { text, ledger: JSON.parse(text) as Ledger });
    return this.#ledgers.get(key)?.ledger;
  }

  openPulls(repo: Repo): PullRequest[] {
    return repo.issues.filter((issue): issue is PullRequest => Boolean(issue.pull) && !issue.closed);
  }

  gateOn(repo: Repo, head: string): string | undefined {
    const run = repo.checkRunsBySha.get(head)?.findLast(({ name }) => name === GATE);
    return run && (run.conclusion ?? run.status);
  }

  async #open(): Promise<void> {
    const { github, world } = await assembleGitHub(GITHUB, {
      dir: "",
      app,
      runCi: false,
      playJob: (order) => new Worker(this, order).run(),
    });
    Object.assign(this, { github, world });
    this.#tokens = { ...github.tokens, bot: github.addUser("helper[bot]", "write", "Bot") };
    world.on("event", (event) => this.promises.heard(event));
    github.faults.webhooks((delivery) => (this.hubs.deliver(delivery), "drop"));
  }
}
