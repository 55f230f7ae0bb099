import { createHash } from "node:crypto";
import { join } from "node:path/posix";
import { SUBMODULE, type Entries } from "./store.ts";

/** The files that decide what `setup` installs. `*` stands for any part of a name. */
const MANIFESTS = `
  package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock bun.lockb
  deno.json deno.jsonc deno.lock .npmrc .pnpmfile.cjs .yarnrc .yarnrc.yml .nvmrc .node-version patches/*.patch
  *requirements*.txt *requirements*.in requirements/*.txt constraints*.txt pyproject.toml setup.py setup.cfg
  Pipfile Pipfile.lock poetry.lock pdm.lock uv.lock uv.toml pylock*.toml environment.yml environment.yaml .python-version
  go.mod go.sum go.work go.work.sum Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml
  pom.xml *.gradle *.gradle.kts gradle.properties gradle.lockfile gradle-wrapper.properties *.versions.toml build.sbt
  Gemfile Gemfile.lock *.gemspec .ruby-version composer.json composer.lock
  *.csproj *.fsproj *.vbproj *.sln packages.config packages.lock.json Directory.*.props global.json nuget.config
  mix.exs mix.lock pubspec.yaml pubspec.lock Package.swift Package.resolved *.cabal stack.yaml deps.edn project.clj
  conanfile.txt conanfile.py vcpkg.json .tool-versions mise.toml .gitmodules`;

const names = MANIFESTS.trim().replaceAll(".", "\\.").replaceAll("*", "[^/]*").split(/\s+/);
const MANIFEST = new RegExp(`(^|/)(${names.join("|")})$`, "i");

/** Programs that take their commands from a file which they need not be told. */
const RECIPES = new Map([
  ["make", ["Makefile", "makefile", "GNUmakefile"]],
  ["just", ["justfile", "Justfile", ".justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml"]],
]);

/** The paths that a command may mean: from the root, and from each folder that it enters. */
function namedBy(command: string): string[] {
  const words = command.replace(/(\$\w+|\$\{\w+\}|\$\([^()]*\))"?\//g, "").split(/[\s"';&|<>()=]+/);
  const entered = words.filter((_, index) => /^(cd|pushd|-C)$/.test(words[index - 1] ?? ""));
  const folders = new Set([".", ...entered, join(".", ...entered)]);
  const files = words.flatMap((word) => RECIPES.get(word) ?? word);
  return [...folders].flatMap((folder) => files.map((file) => join(folder, file)));
}

/** Equal for two trees when one run of setup serves both. A script that a command names counts as a manifest, as does a submodule. */
export function setupKey(commands: readonly string[], entries: Entries): string {
  const named = new Set(commands.flatMap(namedBy));
  const manifests: string[] = [];
  for (const [path, { id, mode }] of entries) {
    if (mode === SUBMODULE || MANIFEST.test(path) || named.has(path)) manifests.push(`${path}\0${id}`);
  }
  return createHash("sha256")
    .update(JSON.stringify([commands, manifests.toSorted()]))
    .digest("hex");
}
