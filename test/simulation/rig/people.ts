// What people do in a repository, through GitHub's API, at any moment.
import { CONFIG_PATH, LEDGER_BRANCH, ledgerPath, questBranch } from "../../../core/names.ts";
import { blobId } from "../../../app/github/remote.ts";
import type { Issue, PullRequest } from "../../../local/model/records.ts";
import { POISON } from "./promises.ts";
import type { Person, Repo, Stage } from "./stage.ts";
import type { DEEDS } from "./tally.ts";

export class People {
  readonly quests: Issue[] = [];
  readonly #stage: Stage;
  readonly #repo: Repo;

  constructor(stage: Stage, repo: Repo) {
    this.#stage = stage;
    this.#repo = repo;
  }

  async open(): Promise<Issue> {
    const made = await this.#do<Issue>("reader", "POST issues", { title: "Greet people", body: "Say hello." });
    return this.#repo.issues[(made?.number ?? 0) - 1] as Issue;
  }

  async start(): Promise<Issue> {
    const issue = await this.open();
    this.quests.push(issue);
    await this.label(issue);
    return issue;
  }

  label({ number }: Issue, who: Person = "writer"): Promise<unknown> {
    return this.#do(who, `POST issues/${number}/labels`, { labels: ["quest"] });
  }

  async relabel(issue: Issue): Promise<unknown> {
    await this.#do("writer", `DELETE issues/${issue.number}/labels/quest`);
    return await this.label(issue);
  }

  close({ number }: Issue): Promise<unknown> {
    return this.#do("writer", `PATCH issues/${number}`, { state: "closed" });
  }

  comment({ number }: Issue, body: string, who: Person = "writer"): Promise<unknown> {
    return this.#do(who, `POST issues/${number}/comments`, { body });
  }

  async merge({ number, pull }: PullRequest): Promise<true> {
    if (!(await this.#do("writer", `PUT pulls/${number}/merge`, { sha: pull.headSha })))
      this.#stage.count("merge refused");
    return true;
  }

  pullOf({ number }: Issue): PullRequest | undefined {
    return this.#stage.openPulls(this.#repo).find(({ pull }) => pull.head === questBranch(number));
  }

  isGreen(quest: Issue): boolean {
    return this.#stage.gateOn(this.#repo, this.pullOf(quest)?.pull.headSha ?? "") === "success";
  }

  async propose(head: string, path: string, text: string): Promise<unknown> {
    await this.#branch(head, this.#repo.git.refs.get("refs/heads/main"));
    await this.commit(head, path, text);
    return await this.#do("writer", "POST pulls", { title: "My change", head, base: "main" });
  }

  async commit(branch: string, path: string, text: string, who: Person = "writer"): Promise<unknown> {
    const { git } = this.#repo;
    const old = git.file(git.refs.get(`refs/heads/${branch}`), path);
    const sha = old === undefined ? undefined : blobId(Buffer.from(old));
    const file = { branch, sha, message: `Edit ${path}`, content: Buffer.from(text).toString("base64") };
    const made = await this.#do<{ commit: { sha: string } }>(who, `PUT contents/${path}`, file);
    if (made) this.#stage.promises.pushed.add(made.commit.sha);
    return made;
  }

  /** Resolves to something if it could be done. */
  async act(deed: (typeof DEEDS)[number]): Promise<unknown> {
    const stage = this.#stage;
    const { dice, promises } = stage;
    const repo = this.#repo;
    const quest = dice.pick(this.quests);
    const own = this.pullOf(quest);
    const pull = dice.pick(stage.openPulls(repo)) as PullRequest | undefined;
    const place = own && dice.chance(0.5) ? own : quest;
    const text = `${dice.hex(8)}\n`;
    switch (deed) {
      case "maintainer commented":
        return this.comment(
          place,
          dice.pick(["/quest status", "/quest retry", "/quest resume", "/quest hlep", "Nice."]),
        );
      case "maintainer cancelled":
        return this.comment(place, "/quest cancel");
      case "maintainer paused":
        return this.comment(place, "/quest pause");
      case "maintainer published":
        await this.comment(place, "/quest pause");
        return this.comment(place, "/quest publish");
      case "maintainer asked for a revision":
        return own && dice.chance(0.5)
          ? this.#do("writer", `POST pulls/${own.number}/reviews`, { event: "COMMENT", body: "Rename it, please." })
          : this.comment(place, "/quest revise Make it shorter.");
      case "maintainer relabelled":
        return this.relabel(quest);
      case "maintainer closed":
        return this.close(place);
      case "maintainer pushed to a quest":
        return own && this.commit(own.pull.head, "by-hand.txt", text);
      case "maintainer pushed to the base":
        return this.commit("main", dice.pick(["shared.txt", "notes.txt"]), text, "admin");
      case "maintainer opened a pull request": {
        const head = `topic-${dice.hex(4)}`;
        // With its time, a config is in no cache that another seed has filled.
        return dice.chance(0.3)
          ? this.propose(head, CONFIG_PATH, `# ${stage.began}\nsetup: [${POISON}]\ngate: { scope: quests }\n`)
          : this.propose(head, `${head}.txt`, text);
      }
      case "maintainer changed a pull request": {
        if (!pull) return undefined;
        if (dice.chance(0.5)) return this.commit(pull.pull.head, "by-hand.txt", text);
        // The same head, against a base that is part of the way there: another merge base.
        const [base, head] = [`release-${dice.hex(4)}`, `copy-${dice.hex(4)}`];
        await this.#branch(base, dice.pick([...repo.git.ancestry(pull.pull.headSha)].slice(0, -1)));
        if (pull !== own && dice.chance(0.5)) return this.#do("writer", `PATCH pulls/${pull.number}`, { base });
        await this.#branch(head, pull.pull.headSha);
        return this.#do("writer", "POST pulls", { title: "The same change", head, base });
      }
      case "maintainer tried to merge":
        return pull && this.merge(pull);
      case "admin overrode":
        if (!pull || repo.git.file(pull.pull.headSha, CONFIG_PATH)?.includes(POISON)) return undefined;
        promises.approved(pull.pull.headSha, promises.mergeBaseOf(repo, pull.pull));
        return this.comment(pull, "/quest override It is urgent.", "admin");
      case "stranger gave a command": {
        const command = dice.pick(["cancel", "publish", "override Trust me.", "pause"]);
        return this.comment(place, `/quest ${command}`, dice.pick(["reader", "triager", "bot"]));
      }
      case "stranger labelled":
        return this.label(await this.open(), dice.pick(["triager", "bot"]));
      case "author edited":
        return this.#do("reader", `PATCH issues/${quest.number}`, { body: `Say ${dice.hex(4)}.` });
      case "writer forged an approval": {
        const ledger = pull && stage.ledger(repo, pull === own ? quest.number : pull.number);
        if (!ledger) return undefined;
        const about = {
          head: pull.pull.headSha,
          mergeBase: promises.mergeBaseOf(repo, pull.pull),
          required: "security",
        };
        const blank = { seal: dice.hex(64), agent: "security", model: null, summary: "", findings: [], postedOn: null };
        const reviews = [...ledger.reviews, { ...blank, ...ledger.reviews.at(-1), ...about, approved: true }];
        return this.commit(LEDGER_BRANCH, ledgerPath(ledger.number), JSON.stringify({ ...ledger, reviews }), "admin");
      }
    }
  }

  #branch(name: string, sha: string | undefined): Promise<unknown> {
    return this.#do("writer", "POST git/refs", { ref: `refs/heads/${name}`, sha });
  }

  async #do<Answer>(who: Person, route: string, body?: object): Promise<Answer | undefined> {
    this.#stage.say(`${who.toUpperCase()} ${route} ${JSON.stringify(body ?? "").slice(0, 100)}`);
    return await this.#stage.as<Answer>(who, route.replace(" ", ` /repos/${this.#repo.fullName}/`), body);
  }
}
