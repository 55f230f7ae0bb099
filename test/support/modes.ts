// Stories run in `app` mode, and again in `actions` mode with STORY_MODE=actions.
import { TestRunner } from "vitest";
import type { Rehearsal } from "../../cli/rehearsal.ts";

/** The mode of every story that names none. */
export const MODE = process.env.STORY_MODE === "actions" ? "actions" : "app";

/** Ends a story that is about something that only a hub server has. */
export function needsServer(what: string): never {
  return TestRunner.getCurrentTest()!.context.skip(`actions mode has no ${what}`);
}

export function onlyWithServer(what: string) {
  if (MODE === "actions") needsServer(what);
}

/** The stand-in as a story that was written for either mode sees it: its jobs are the workers'. */
export function workersOnly(github: Rehearsal["github"]): Rehearsal["github"] {
  const jobs = () =>
    github
      .jobs()
      .filter(({ name, conclusion }) => !/^questline\/(hub|wake|clock)$/.test(name) && conclusion !== "skipped");
  const button = () => needsServer("buttons");
  return {
    ...github,
    jobs,
    stats: () => ({ ...github.stats(), jobs: jobs().length }),
    pressButton: button,
    rerunCheck: button,
    faults: { ...github.faults, webhooks: () => needsServer("webhooks"), holdJobs: () => needsServer("live calls") },
  };
}
