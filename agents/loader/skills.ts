// Reads the skill folders that agents name, and no others.
import { isUtf8 } from "node:buffer";
import { LIMITS } from "../../core/limits.ts";
import type { Problem } from "../../core/rules.ts";
import { reporter, suggestion } from "../../core/settings-file.ts";
import { agentName, type Skill } from "../../core/team.ts";
import type { Member } from "./roster.ts";
import { type Entry, isPlainFile, NOT_PLAIN, type Place, readAll, sizeOf, textOf } from "./source.ts";

/** In order of precedence. */
const HOMES = [/^\.github\/questline\/skills\/([^/]+)(?=\/)/i, /^\.claude\/skills\/([^/]+)(?=\/)/i];

interface Folder {
  name: string;
  place: Place;
  path: string;
  /** SKILL.md first. */
  entries: Entry[];
}

function foldersIn(places: Place[]): Map<string, Folder> {
  const folders = new Map<string, Folder>();
  for (const place of places) {
    for (const home of HOMES) {
      for (const [path, all] of Map.groupBy(place.entries, (entry) => home.exec(entry.path)?.[0])) {
        if (!path) continue;
        const name = agentName(path.slice(path.lastIndexOf("/") + 1));
        const isMain = (entry: Entry): boolean => entry.path.slice(path.length).toLowerCase() === "/skill.md";
        const main = all.find((entry) => isMain(entry) && isPlainFile(entry));
        if (!name || !main || folders.has(name)) continue;
        folders.set(name, { name, place, path, entries: [main, ...all.filter((entry) => !isMain(entry))] });
      }
    }
  }
  return folders;
}

/** `places` has the repository first. Each agent is left with the skills that could be read. */
export async function readSkills(members: Member[], places: Place[], problems: Problem[]): Promise<Skill[]> {
  const folders = foldersIn(places);
  const names = [...folders.keys()].slice(0, LIMITS.allSkillFiles);
  const wanted = new Set<Folder>();
  for (const { agent, report } of members) {
    const missing = agent.skills.filter((name) => !folders.has(name));
    for (const name of agent.skills) if (folders.has(name)) wanted.add(folders.get(name) as Folder);
    for (const name of report ? missing.slice(0, 3) : []) {
      const advice = suggestion(name, names) || ` Add .github/questline/skills/${name}/SKILL.md, as a plain file.`;
      const path = ["skills", agent.skills.indexOf(name)];
      if (report) problems.push(report("warning", path, `There is no skill \`${name}\`.${advice}`));
    }
  }
  const affordable = withinLimits([...wanted], problems);
  const read = await Promise.all(
    places.map(async (place) => {
      const own = affordable.filter((folder) => folder.place === place);
      const bytesOf = await readAll(place, own.flatMap(({ entries }) => entries).filter(isPlainFile));
      return own.flatMap((folder) => skillFrom(folder, bytesOf, problems));
    }),
  );
  const skills = read.flat();
  const usable = new Set(skills.map(({ name }) => name));
  for (const { agent } of members) agent.skills = agent.skills.filter((name) => usable.has(name));
  return skills;
}

function withinLimits(folders: Folder[], problems: Problem[]): Folder[] {
  const used = { files: 0, bytes: 0 };
  const most = (files: number, bytes: number): string => `more than ${files} files or ${bytes / 2 ** 20} MiB`;
  return folders.filter(({ place, entries }) => {
    const bytes = sizeOf(entries);
    let cause: string | undefined;
    if (entries.length > LIMITS.skillFiles || bytes > LIMITS.skillBytes) {
      cause = `This skill has ${most(LIMITS.skillFiles, LIMITS.skillBytes)}`;
    } else if (used.files + entries.length > LIMITS.allSkillFiles || used.bytes + bytes > LIMITS.allSkillBytes) {
      cause = `With this skill, the team's have ${most(LIMITS.allSkillFiles, LIMITS.allSkillBytes)}`;
    } else Object.assign(used, { files: used.files + entries.length, bytes: used.bytes + bytes });
    const report = reporter(place.nameOf(entries[0]?.path ?? ""));
    if (cause) problems.push(report("error", [], `${cause}, so it is left out. Remove some files.`));
    return !cause;
  });
}

function skillFrom(folder: Folder, bytesOf: (entry: Entry) => Uint8Array, problems: Problem[]): Skill[] {
  const { name, place, path, entries } = folder;
  const usable = entries.filter((entry) => {
    const isText = isPlainFile(entry) && isUtf8(bytesOf(entry)) && !bytesOf(entry).includes(0);
    const message = isPlainFile(entry) ? "A skill holds only UTF-8 text, so this file is left out." : NOT_PLAIN;
    if (!isText) problems.push(reporter(place.nameOf(entry.path))("warning", [], message));
    return isText;
  });
  if (usable[0] !== entries[0]) return [];
  const files = usable.map((entry, index) => ({
    path: index === 0 ? "SKILL.md" : entry.path.slice(path.length + 1),
    text: textOf(bytesOf(entry)),
    executable: entry.mode === "100755",
  }));
  return [{ name, source: place.nameOf(path), isOrganisations: !place.isRepository, files }];
}
