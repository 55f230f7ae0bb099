// Finds the config files of the organisation and the repository, and those that they extend.
import { readConfig } from "../../core/config-file.ts";
import { Config } from "../../core/config.ts";
import type { Layer } from "../../core/layers.ts";
import { LIMITS } from "../../core/limits.ts";
import { CONFIG_PATH } from "../../core/names.ts";
import type { Problem } from "../../core/rules.ts";
import { reporter, valueAt } from "../../core/settings-file.ts";
import { fold } from "../../core/text.ts";
import { targetProblems } from "../adapters/index.ts";
import { isMisnamedConfig } from "./misnamed.ts";
import { type Entry, NOT_PLAIN, obstacle, type Place, placeOf, readAll, type Source, textOf } from "./source.ts";

export interface Reach {
  repository: Place;
  organisation: Place | null;
  open: (fullName: string) => Promise<Source | null>;
  offline?: boolean;
}

export interface Configs {
  /** From the organisation's down, each after the one that it extends. */
  layers: Layer[];
  /** Every error here leaves the rules unknown. */
  problems: Problem[];
  /** Even a broken file says which label to answer to, so that the problem is reported where someone is waiting. */
  label?: string;
}

export async function readConfigs(reach: Reach): Promise<Configs> {
  const configs: Configs = { layers: [], problems: [] };
  const done = new Set<string>();
  if (reach.organisation) await follow("organisation", reach.organisation, undefined, []);
  await follow("repository", reach.repository, undefined, []);
  for (const { entries, nameOf } of reach.organisation ? [reach.organisation, reach.repository] : [reach.repository]) {
    for (const { path } of entries.filter((entry) => isMisnamedConfig(entry.path) && !done.has(nameOf(entry.path)))) {
      configs.problems.push(
        reporter(nameOf(path))("warning", [], `This file is not read. Put its settings in \`${CONFIG_PATH}\`.`),
      );
    }
  }
  return configs;

  /** False when there is no such file. `chain` holds the files that led here. */
  async function follow(
    name: Layer["name"],
    place: Place,
    path: string | undefined,
    chain: string[],
  ): Promise<boolean> {
    const [entry, second] = candidates(place, path);
    if (!entry) return false;
    const file = place.nameOf(entry.path);
    if (done.has(file)) return true;
    const unusable = second
      ? `\`${second.path}\` exists too. Keep one of the two.`
      : entry.path.toLowerCase() === ".github"
        ? NOT_PLAIN
        : obstacle(entry, LIMITS.configBytes);
    if (unusable) {
      configs.problems.push(reporter(file)("error", [], unusable));
      done.add(file);
      return true;
    }
    const text = textOf((await readAll(place, [entry]))(entry));
    const { value, stated, problems, report } = readConfig(file, text, targetProblems);
    configs.problems.push(...problems);
    if (value?._extends) {
      const problem = await extend(name, value._extends, [...chain, file]);
      if (problem) configs.problems.push(report(problem[0], ["_extends"], `\`_extends\` ${problem[1]}`));
    }
    const label = valueAt(stated, ["label"]);
    if (label !== undefined) configs.label = Config.shape.label.safeParse(label).data ?? configs.label;
    const isOwn = place.isRepository && /^\.github\/questline\.ya?ml$/i.test(entry.path);
    if (value) configs.layers.push({ name, isOwn, value, stated, report });
    done.add(file);
    return true;
  }

  async function extend(
    name: Layer["name"],
    reference: string,
    chain: string[],
  ): Promise<[Problem["severity"], string] | undefined> {
    const [repository = "", path] = reference.split(":");
    const [owner] = partsOf(reach.repository.source.name);
    const [asked, repo] = partsOf(repository);
    // A directory's owner is not known.
    if (owner && asked && fold(asked) !== fold(owner)) {
      return ["error", `names a repository of ${asked}. It can only name one of ${owner}; copy the settings instead.`];
    }
    if (/^\.+$/.test(repo)) return ["error", "must name a repository."];
    if (chain.length > LIMITS.extendsDepth) {
      return ["error", `leads through more than ${LIMITS.extendsDepth} files. Merge some of them.`];
    }
    const known = [reach.repository, reach.organisation].find(
      (place) => place && fold(partsOf(place.source.name)[1]) === fold(repo),
    );
    const opened = known ? null : await reach.open(owner ? `${owner}/${repo}` : repository);
    const place = known ?? (opened && placeOf(opened, false));
    if (!place) {
      return reach.offline
        ? ["warning", `names ${repository}, which is not read offline. Its settings and policy are left out here.`]
        : ["error", `names ${repository}, which cannot be read. Check the name, and install the App there.`];
    }
    const again = candidates(place, path).find((entry) => chain.includes(place.nameOf(entry.path)));
    if (again) return ["error", `makes a cycle: ${[...chain, place.nameOf(again.path)].join(" → ")}. Remove one link.`];
    if (await follow(name, place, path, chain)) return undefined;
    return ["error", `names ${repository}, which has no ${path ?? CONFIG_PATH}. Add the file, or remove this line.`];
  }
}

function partsOf(fullName: string): [owner: string, repo: string] {
  const slash = fullName.indexOf("/");
  return [fullName.slice(0, Math.max(0, slash)), fullName.slice(slash + 1)];
}

/** A `.github` that is a link could hide a config, so it counts as one. */
function candidates({ entries }: Place, path: string | undefined): Entry[] {
  return entries.filter((entry) =>
    path ? fold(entry.path) === fold(path) : /^\.github(\/questline\.ya?ml)?$/i.test(entry.path),
  );
}
