import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rename, rm, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import type { PinnedPackage } from "../agents/adapters/adapter.ts";
import { PINNED_PACKAGES } from "../agents/adapters/index.ts";
import { tail } from "../core/text.ts";
import { allowedEnvironment, runnerNetworkEnvironment } from "./sandbox/environment.ts";

const INSTALL_MS = 10 * 60_000;
const VERSION_MS = 60_000;

export interface Installed {
  program: string;
  /** What the sandbox must be shown for the program to run. */
  root: string;
}

export interface InstallOptions {
  toolCache: string;
  /** The runner's environment. Neither npm nor the package's scripts get its keys and tokens. */
  env: NodeJS.ProcessEnv;
  log: (line: string) => void;
  /** A command, such as bwrap with its flags, through which the CLI is asked for its version. */
  through?: string[];
}

/** The pinned version of a CLI: from the tool cache, else from PATH, else from npm. */
export async function providePackage(pinned: PinnedPackage, options: InstallOptions): Promise<Installed> {
  const isCached = existsSync(folderOf(pinned, options));
  return (!isCached && (await findOnPath(pinned, options))) || installPackage(pinned, options);
}

/** The folder appears whole or not at all, since the jobs of a self-hosted runner share its tool cache. */
export async function installPackage(pinned: PinnedPackage, options: InstallOptions): Promise<Installed> {
  const root = folderOf(pinned, options);
  const programIn = (folder: string): string => join(folder, "node_modules", ".bin", pinned.program);
  if (!existsSync(root)) {
    const spec = `${pinned.name}@${pinned.version}`;
    options.log(`Installing ${spec}`);
    await mkdir(dirname(root), { recursive: true });
    const staging = await mkdtemp(`${root}-partial-`);
    try {
      // With a manifest and a prefix of its own, npm looks for no project, and no .npmrc, further up.
      await writeFile(join(staging, "package.json"), JSON.stringify({ allowScripts: { [pinned.name]: true } }));
      const flags = ["--prefix", staging, "--ignore-scripts=false", "--include=optional", "--no-audit", "--no-fund"];
      const npm = await execa("npm", ["install", ...flags, spec], { ...confined(options, INSTALL_MS), cwd: staging });
      // npm exits 0 when it could not fetch an optional package, which is where a CLI keeps its binary.
      const fresh = { ...options, env: { ...options.env, HOME: staging } };
      if (npm.failed || !(await isPinned(programIn(staging), pinned, fresh))) {
        const advice = "The runner needs npm and its registry, or that version on PATH.";
        throw new Error(`Could not install ${spec}. ${advice}\n${tail(npm.stderr || (npm.shortMessage ?? ""), 4_000)}`);
      }
      await rename(staging, root).catch((error: unknown) => {
        if (!existsSync(root)) throw error;
      });
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  }
  return { program: await realpath(programIn(root)), root: await realpath(root) };
}

/** A package that a repository names must not take the place of one that other repositories run. */
function folderOf({ name, program, version }: PinnedPackage, { toolCache }: InstallOptions): string {
  const isOurs = PINNED_PACKAGES.some((each) => each.name === name && each.program === program);
  return join(toolCache, `questline-${isOurs ? program : `npm-${encodeURIComponent(name)}`}`, version, process.arch);
}

async function findOnPath(pinned: PinnedPackage, options: InstallOptions): Promise<Installed | undefined> {
  const folders = allowedEnvironment(options.env).PATH?.split(delimiter) ?? [];
  const found = folders.map((folder) => join(folder, pinned.program)).find((path) => existsSync(path));
  if (!found || !(await isPinned(found, pinned, options))) return undefined;
  const program = await realpath(found);
  // A launcher script needs the packages beside it.
  return { program, root: /^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? program };
}

async function isPinned(program: string, { version }: PinnedPackage, options: InstallOptions): Promise<boolean> {
  const [file, ...args] = [...(options.through ?? []), program, "--version"];
  const { failed, stdout } = await execa(file, args, { ...confined(options, VERSION_MS), cwd: "/" });
  // Some end the line with a full stop, or start with a `v`.
  return !failed && stdout.split(/\.?(?:\s+|$)/).some((word) => word.replace(/^v/, "") === version);
}

function confined(
  { env }: InstallOptions,
  timeout: number,
): { env: NodeJS.ProcessEnv; extendEnv: false; reject: false; stdin: "ignore"; timeout: number } {
  const own = { HOME: env.HOME, npm_config_registry: env.npm_config_registry ?? env.NPM_CONFIG_REGISTRY };
  const allowed = { ...allowedEnvironment(env), ...runnerNetworkEnvironment(env), ...own };
  return { env: allowed, extendEnv: false, reject: false, stdin: "ignore", timeout };
}
