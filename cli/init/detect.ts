// Works out how a repository is installed and tested, from its files alone. None of its code runs.
import { join } from "node:path";
import { Folder, type Project } from "./folder.ts";
import { nodeProject } from "./node.ts";
import { pythonProject } from "./python.ts";

const DEFAULT_JAVA = "21";
const MAX_PROJECTS = 10;
const NOT_PROJECTS = /^(node_modules|vendor|third[-_]party|docs?|examples?|samples?|fixtures|testdata)$/i;

/** The projects at the root, or failing that in the folders just below it. */
export function detect(dir: string): Project[] {
  const root = new Folder(dir);
  const own = projectsIn(root);
  if (own.length > 0) return own;
  // Only names that a shell takes as they are.
  const folders = root.names.filter((name) => /^\w[\w.-]*$/.test(name) && !NOT_PROJECTS.test(name));
  return folders
    .filter((name) => root.isFolder(name))
    .flatMap((name) => projectsIn(new Folder(join(dir, name))).map((project) => within(name, project)))
    .slice(0, MAX_PROJECTS);
}

function projectsIn(folder: Folder): Project[] {
  return [nodeProject, pythonProject, goProject, cargoProject, javaProject].flatMap((find) => find(folder) ?? []);
}

function within(name: string, { manager, setup, verify, ...rest }: Project): Project {
  const there = (command: string): string => `cd ${name} && ${command}`;
  return { ...rest, manager: `${manager} in ${name}/`, setup: setup.map(there), verify: verify.map(there) };
}

function goProject(folder: Folder): Project | undefined {
  if (!folder.has("go.mod", "go.work")) return undefined;
  const text = folder.text("go.work", "go.mod");
  const go = (/^toolchain go(\d\S*)/m.exec(text) ?? /^go (\d\S*)/m.exec(text))?.[1] ?? "stable";
  // `./...` stops at a module's edge.
  const test = folder.has("go.work") ? "go list -m -f '{{.Dir}}/...' | xargs go test" : "go test ./...";
  return { manager: "Go", setup: ["go mod download"], verify: [test], toolchains: { go } };
}

function cargoProject(folder: Folder): Project | undefined {
  if (!folder.has("Cargo.toml")) return undefined;
  const locked = folder.has("Cargo.lock") ? " --locked" : "";
  const text = folder.text("rust-toolchain.toml", "rust-toolchain");
  const rust = (/^channel\s*=\s*["']([^"']+)/m.exec(text) ?? /^([\w.-]+)\s*$/.exec(text))?.[1] ?? "stable";
  return {
    manager: "Cargo",
    setup: [`cargo fetch${locked}`],
    verify: [`cargo test --workspace${locked}`],
    toolchains: { rust },
  };
}

function javaProject(folder: Folder): Project | undefined {
  const gradleFiles = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
  const stated =
    /(?:<(?:maven\.compiler\.(?:release|source)|java\.version|release)>|JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_)\s*(?:1[._])?(\d+)/;
  const own = /(?:^|-)(?:1\.)?(\d+)/.exec(folder.version("java", ".java-version") ?? "");
  const toolchains = { java: (own ?? stated.exec(folder.text("pom.xml", ...gradleFiles)))?.[1] ?? DEFAULT_JAVA };
  if (folder.has("pom.xml")) {
    const mvn = `${folder.wrapper("mvnw") ?? "mvn"} --batch-mode`;
    // It cannot find modules that depend on each other before they are built, and the tests fetch what is left.
    const setup = [`${mvn} --fail-never dependency:go-offline`];
    return { manager: "Maven", setup, verify: [`${mvn} test`], toolchains };
  }
  if (!folder.has(...gradleFiles)) return undefined;
  const wrapper = folder.wrapper("gradlew");
  const gradle = `${wrapper ?? "gradle"} --no-daemon`;
  const note =
    "The Gradle wrapper downloads Gradle from GitHub's releases, which the sandbox cannot reach. Add `network: {allow: [github.com, release-assets.githubusercontent.com]}` to the config, which opens them to agents too, or call the runner's own `gradle`.";
  return {
    manager: "Gradle",
    setup: [`${gradle} dependencies`],
    verify: [`${gradle} test`],
    toolchains,
    notes: wrapper ? [note] : [],
  };
}
