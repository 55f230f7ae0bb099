// Finds and reads one repository's agent files.
import { LIMITS } from "../../core/limits.ts";
import type { Problem } from "../../core/rules.ts";
import { reporter } from "../../core/settings-file.ts";
import { agentName } from "../../core/team.ts";
import { type Format, readImported } from "./imported.ts";
import { type Definition, readNative } from "./native.ts";
import { type Entry, isPlainFile, NOT_PLAIN, obstacle, type Place, readAll, sizeOf, textOf } from "./source.ts";

const YAML_FILE = String.raw`(?:([^/]+)|([^/]+)/template)\.ya?ml`;
const PATTERNS: [Format | "native", RegExp][] = [
  ["native", new RegExp(String.raw`^\.github/questline/agents/${YAML_FILE}$`, "i")],
  ["kader", new RegExp(String.raw`^\.kader/subagents/${YAML_FILE}$`, "i")],
  ["claude", /^\.claude\/agents\/(?:[^/]+\/)*(?!readme\.md$)([^/]+?)(?:\.agent)?\.md$/i],
  ["copilot", /^\.github\/agents\/([^/]+)\.agent\.md$/i],
];

export interface AgentEntry extends Entry {
  format: Format | "native";
  stem: string;
}

export interface Listing {
  files: AgentEntry[];
  problems: Problem[];
  /** Native files that go unread might have narrowed any built-in agent. */
  blockers: Problem[];
}

export function listAgentFiles(place: Place): Listing {
  const listing: Listing = { files: [], problems: [], blockers: [] };
  const at = (severity: Problem["severity"], path: string, message: string): Problem =>
    reporter(place.nameOf(path))(severity, [], message);
  const found: AgentEntry[] = [];
  for (const entry of place.entries) {
    const { path } = entry;
    const [format, pattern] = PATTERNS.find(([, each]) => each.test(path)) ?? [];
    const [, flat, folder] = pattern?.exec(path) ?? [];
    if (format) found.push({ ...entry, format, stem: flat ?? folder ?? "" });
    else if (isPlainFile(entry)) {
      const advice = renaming(path);
      if (advice) listing.problems.push(at("warning", path, `This file is not read. ${advice}`));
    } else if (/^\.github\/questline(\/agents)?$/i.test(path)) listing.blockers.push(at("error", path, NOT_PLAIN));
    else if (/^\.github\/questline\/agents\/[^/.]+$/i.test(path)) {
      found.push({ ...entry, format: "native", stem: path.slice(path.lastIndexOf("/") + 1) });
    } else if (/^\.(claude|kader)$|^[^/]+\/(sub)?agents(\/|$)/i.test(path)) {
      listing.problems.push(at("warning", path, NOT_PLAIN));
    }
  }
  for (const isNative of [true, false]) {
    const files = found.filter(({ format }) => (format === "native") === isNative);
    const bytes = sizeOf(files.filter((file) => !obstacle(file)));
    if (files.length <= LIMITS.agentFiles && bytes <= LIMITS.allAgentBytes) listing.files.push(...files);
    else {
      const limit = `${LIMITS.agentFiles} files or ${LIMITS.allAgentBytes / 2 ** 20} MiB`;
      const message = `The ${isNative ? "" : "imported "}agents come to more than ${limit}, so none is read. Remove some.`;
      listing[isNative ? "blockers" : "problems"].push(at("error", files[0]?.path ?? "", message));
    }
  }
  return listing;
}

/** What to do with a file that looks meant as a native agent, and has no such file's name. */
function renaming(path: string): string | undefined {
  const [, stem, extension] = /^\.github\/questline\/agents\/(?!readme\b)([^/.]+)(\.[^/]*)?$/i.exec(path) ?? [];
  if (stem) {
    const asImport = /\.md$/i.test(extension ?? "") ? `, or move it to \`.claude/agents/${stem}.md\`` : "";
    return `Write it as YAML in \`${stem}.yml\`${asImport}.`;
  }
  return /^\.github\/questline\/agents\/.*\.ya?ml$/is.test(path)
    ? "Name it NAME.yml or NAME/template.yaml."
    : undefined;
}

export interface AgentReading extends Definition {
  entry: AgentEntry;
  place: Place;
}

export async function readAgentFiles(place: Place, files: AgentEntry[]): Promise<AgentReading[]> {
  const bytesOf = await readAll(
    place,
    files.filter((file) => !obstacle(file)),
  );
  const define = (entry: AgentEntry): Definition => {
    const { path, stem, format } = entry;
    const file = place.nameOf(path);
    const reason = obstacle(entry);
    if (reason)
      return { name: agentName(stem), problems: [reporter(file)("error", [], reason)], report: reporter(file) };
    const text = textOf(bytesOf(entry));
    return format === "native" ? readNative(file, stem, text) : readImported(file, stem, text, format);
  };
  return files.map((entry) => ({ ...define(entry), entry, place }));
}

/** The organisation's agents that `enabled` lists, by their own name or their file's. Others are read only to find one. */
export async function readEnabled(place: Place, files: AgentEntry[], enabled: string[]): Promise<AgentReading[]> {
  if (enabled.includes("*")) return readAgentFiles(place, files);
  const names = new Set(enabled.map(agentName));
  const stems = new Set(files.map(({ stem }) => agentName(stem)));
  const isListed = ({ stem }: AgentEntry): boolean => names.has(agentName(stem));
  const needed = [...names].every((name) => stems.has(name)) ? files.filter(isListed) : files;
  return (await readAgentFiles(place, needed)).filter(({ name, entry }) => names.has(name) || isListed(entry));
}
