// Projects of npm, pnpm and Yarn.
import * as z from "zod";
import type { Folder, Project } from "./folder.ts";

const DEFAULT_NODE = "24";
/** The newest pnpm that leaves each major version of the lockfile as it is. */
const PNPM_FOR_LOCKFILE: Record<string, string> = { 5: "7", 6: "8" };
const LINTERS = { eslint: "ESLint", prettier: "Prettier", "@biomejs/biome": "Biome" };

const Table = z.record(z.string(), z.unknown()).catch({});
const NodeVersion = z.object({ node: z.string().trim().optional() }).catch({});
const Manifest = z.object({
  packageManager: z.string().catch(""),
  scripts: Table,
  dependencies: Table,
  devDependencies: Table,
  optionalDependencies: Table,
  workspaces: z.unknown().optional(),
  engines: NodeVersion,
  volta: NodeVersion,
});
type Manifest = z.infer<typeof Manifest>;

interface Manager {
  name: "npm" | "pnpm" | "yarn";
  version?: string;
  install?: string;
  /** Runs the tests of each package of a workspace that has some. */
  testAll?: string;
}

export function nodeProject(folder: Folder): Project | undefined {
  if (!folder.has("package.json")) return undefined;
  const manifest = folder.data("package.json", JSON.parse, Manifest);
  const { name, version, install, testAll } = managerOf(folder, manifest);
  const { test, build } = manifest.scripts;
  // `npm init` writes a test script that only fails.
  const hasTests = typeof test === "string" && !test.includes("no test specified");
  const isWorkspace = Boolean(manifest.workspaces) || /^packages:/m.test(folder.text("pnpm-workspace.yaml"));
  const verify = hasTests ? `${name} test` : isWorkspace && testAll ? testAll : build ? `${name} run build` : undefined;
  const node = folder.version("node|nodejs", ".nvmrc", ".node-version") ?? manifest.volta.node ?? manifest.engines.node;
  return {
    manager: name,
    setup: install ? [install] : [],
    verify: verify ? [verify] : [],
    toolchains: { node: node || DEFAULT_NODE, ...(name !== "npm" && { [name]: version }) },
  };
}

/** Those that look into folders whose name starts with a dot, and so would find fault with the copied Action. */
export function lintersIn(folder: Folder): string[] {
  const manifest = folder.text("package.json");
  return Object.entries(LINTERS).flatMap(([name, title]) => (manifest.includes(`"${name}"`) ? title : []));
}

function managerOf(folder: Folder, manifest: Manifest): Manager {
  const [, stated, version] = /^(npm|pnpm|yarn)@(\d[\w.-]*)/.exec(manifest.packageManager.trim()) ?? [];
  const isNpmLocked = folder.has("package-lock.json", "npm-shrinkwrap.json");
  if (stated ? stated === "pnpm" : folder.has("pnpm-lock.yaml", "pnpm-workspace.yaml")) {
    const format = /^lockfileVersion: *['"]?(\d+)/m.exec(folder.text("pnpm-lock.yaml"))?.[1] ?? "";
    return {
      name: "pnpm",
      version: version ?? PNPM_FOR_LOCKFILE[format] ?? "10",
      install: `pnpm install ${folder.has("pnpm-lock.yaml") ? "--frozen-lockfile" : "--no-lockfile"}`,
      testAll: "pnpm --recursive --if-present run test",
    };
  }
  if (stated ? stated === "yarn" : folder.has("yarn.lock")) {
    const isClassic = version ? version.startsWith("1.") : !/^__metadata:/m.test(folder.text("yarn.lock"));
    if (isClassic) return { name: "yarn", version: version ?? "1", install: "yarn install --frozen-lockfile" };
    return {
      name: "yarn",
      version: version ?? "4",
      install: `yarn install ${folder.has("yarn.lock") ? "--immutable" : "--no-immutable"}`,
      testAll: "yarn workspaces foreach --all run test",
    };
  }
  const { dependencies, devDependencies, optionalDependencies, workspaces } = manifest;
  const needs = workspaces || Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies }).length > 0;
  const install = isNpmLocked ? "npm ci" : needs ? "npm install --no-package-lock" : undefined;
  return { name: "npm", install, testAll: "npm test --workspaces --if-present" };
}
