// `questline/config`: what `questline validate` would say about a pull request that changes the team.
import { LRUCache } from "lru-cache";
import { CONFIG_CHECK } from "../../core/names.ts";
import type { Rules } from "../../core/rules.ts";
import type { Remote } from "../github/remote.ts";
import type { RulesReader } from "../read/rules.ts";
import { configFace } from "../wording/checks.ts";
import { plain } from "../wording/text.ts";
import { digestOf, readCheckRuns, writeCheckRun } from "./check-run.ts";

/** As many as one request takes. Errors come first, and the summary counts them all. */
const ANNOTATIONS = 50;

export class ConfigCheck {
  readonly #remote: Remote;
  readonly #reader: RulesReader;
  /** By head, the default branch's team as it was then: the organisation's layer is part of the answer. */
  readonly #checked = new LRUCache<string, WeakRef<object>>({ max: 500 });

  constructor(remote: Remote, reader: RulesReader) {
    this.#remote = remote;
    this.#reader = reader;
  }

  async update(head: string, { config }: Rules): Promise<void> {
    if (this.#checked.get(head)?.deref() === config) return;
    const [team, runs] = await Promise.all([
      this.#reader.proposedAt(head),
      readCheckRuns(this.#remote, head, CONFIG_CHECK),
    ]);
    // A fork can ask for this check, so it tells nothing of other repositories' files.
    const problems = team.problems.filter(({ file }) => !/^[^/]+\/[^/]+:/.test(file));
    const face = configFace(problems, team.agents.length);
    const annotations = problems.slice(0, ANNOTATIONS).map(({ file, line, severity, message }) => ({
      path: file,
      start_line: line,
      end_line: line,
      annotation_level: severity === "error" ? ("failure" as const) : ("warning" as const),
      message: plain(message),
    }));
    if (runs.at(-1)?.digest !== digestOf(face)) {
      await writeCheckRun(this.#remote, head, { ...face, annotations, key: "config", name: CONFIG_CHECK }, undefined);
    }
    this.#checked.set(head, new WeakRef(config));
  }
}
