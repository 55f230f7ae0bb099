import type { Routes } from "../http/call.ts";
import type { LogLinks } from "../http/log-links.ts";
import type { Runner } from "../runner/runner.ts";
import { actionRoutes } from "./actions.ts";
import { appRoutes } from "./apps.ts";
import { checkRoutes } from "./checks.ts";
import { commentRoutes } from "./comments.ts";
import { commitRoutes } from "./commits.ts";
import { contentRoutes } from "./contents.ts";
import { dependencyRoutes } from "./dependencies.ts";
import { gitDataRoutes } from "./git-data.ts";
import { issueRoutes } from "./issues.ts";
import { linkRoutes } from "./links.ts";
import { pullRoutes } from "./pulls.ts";
import { reviewRoutes } from "./reviews.ts";
import { rulesetRoutes } from "./rulesets.ts";
import { settingRoutes } from "./settings.ts";

export function restRoutes(runner: Runner, logs: LogLinks): Routes {
  return {
    ...appRoutes,
    ...commentRoutes,
    ...issueRoutes,
    ...linkRoutes,
    ...gitDataRoutes,
    ...contentRoutes,
    ...checkRoutes,
    ...pullRoutes,
    ...reviewRoutes,
    // After checks and pulls, because a ref may hold slashes and commits/REF would match their paths too.
    ...commitRoutes,
    ...dependencyRoutes,
    ...rulesetRoutes,
    ...settingRoutes,
    ...actionRoutes(runner, logs),
  };
}
