import { existsSync, readdirSync, statSync, type Dirent } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { CA_VARIABLES, TOOLCHAIN_ROOT } from "./environment.ts";
import { isWithin, realPath, type HostView } from "./mounts.ts";

const words = (list: string): string[] => list.trim().split(/\s+/);

const SYSTEM = words("/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /sys/devices/system/cpu");
const NEVER = words("/run /var/run /proc /sys /dev /etc");

const ETC = words(`
  alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime timezone os-release debian_version lsb-release
  protocols services mime.types magic locale.alias fonts terminfo ca-certificates ssl/certs ssl/cert.pem
  ssl/openssl.cnf pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf pki/ca-trust pki/java crypto-policies
  maven/m2.conf maven/logging`);
const ETC_LANGUAGES = /^(java|python3|perl$|php$|mono$|R$)/;

/** What a toolchain needs from beside its `bin`. Settings and credentials (`etc`, dot files) are not listed. */
const PREFIX_PARTS = words("lib lib64 libexec include share boot conf/logging ssl/cacert.pem pyvenv.cfg Cellar opt");
const MANAGER_PARTS = words("bin shims libexec versions version installs plugins pyenv.d rbenv.d");
/** Other programs keep their tokens in `~/.local/share`. */
const LOCAL_PARTS = words("lib pipx/venvs share/pipx/venvs share/uv/tools share/uv/python");
const CREDENTIALS = words(`
  .npmrc .yarnrc.yml .netrc .pypirc .env .git-credentials credentials credentials.toml etc/npmrc pip.conf`);

/** Works out what a sandbox may see of this machine: the system, and the toolchains that the runner's PATH leads to. */
export function hostView(env: NodeJS.ProcessEnv, scratch: string): HostView {
  const home = env.HOME ?? homedir();
  const toolCache = env.RUNNER_TOOL_CACHE;
  const privateDirs = [home, tmpdir(), scratch, env.RUNNER_TEMP, env.RUNNER_WORKSPACE, env.GITHUB_WORKSPACE].flatMap(
    (dir) => (dir && realPath(dir)) || [],
  );
  const system = SYSTEM.filter((dir) => existsSync(dir));
  const shown = new Set(system);
  const visited = new Set<string>();

  const inSystem = (path: string): boolean => system.some((dir) => isWithin(path, dir));
  const holdsPrivate = (path: string): boolean => privateDirs.some((dir) => isWithin(dir, realPath(path) ?? path));

  function show(path: string): void {
    const real = realPath(path);
    if (!real || holdsPrivate(real) || NEVER.some((dir) => isWithin(real, dir))) return;
    shown.add(path).add(real);
  }

  function showParts(prefix: string, parts: string[]): void {
    for (const part of parts) show(join(prefix, part));
  }

  function showInstallOf(dir: string): void {
    if (visited.has(dir)) return;
    visited.add(dir);
    const prefix = dirname(dir);
    const has = (name: string): boolean => existsSync(join(prefix, name));
    const modules = /^.*?\/node_modules(?=\/|$)/.exec(dir)?.[0];
    const cached = toolCache && isWithin(dir, toolCache) && dir.slice(toolCache.length).split("/").slice(1, 4);
    if (modules) return show(modules);
    if (cached) return show(join(toolCache, ...cached));
    if (!/^(s?bin|shims)$/.test(basename(dir))) return;
    show(dir);
    if (holdsPrivate(prefix)) return;
    if (has("shims")) showParts(prefix, MANAGER_PARTS);
    else if (basename(prefix) === ".local") showParts(prefix, LOCAL_PARTS);
    else if (isProject(prefix)) return;
    // A JDK and Go use the whole of their directory.
    else if (has("lib/modules") || has("pkg/tool")) show(prefix);
    else showParts(prefix, PREFIX_PARTS);
  }

  function showLinkTargets(dir: string): void {
    for (const entry of list(dir)) {
      const target = entry.isSymbolicLink() && realPath(join(dir, entry.name));
      if (!target || inSystem(target) || !isProgram(target)) continue;
      show(target);
      showInstallOf(dirname(target));
    }
  }

  const sockets: string[] = [];
  for (const entry of new Set([...(env.PATH ?? "").split(delimiter), dirname(process.execPath)])) {
    const real = isAbsolute(entry) && realPath(entry);
    if (!real || holdsPrivate(real) || isProject(real)) continue;
    // The distribution's own links stay inside the system, and there are thousands of them.
    if (/^\/(usr\/)?s?bin$/.test(real)) continue;
    for (const dir of [resolve(entry), real]) {
      show(dir);
      if (!inSystem(dir)) showInstallOf(dir);
    }
    if (basename(real) !== ".bin") showLinkTargets(real);
    for (const file of list(real)) if (file.isSocket()) sockets.push(join(resolve(entry), file.name));
  }

  for (const [name, value] of Object.entries(env)) {
    if (value && isAbsolute(value) && TOOLCHAIN_ROOT.test(name) && !isProject(value)) show(resolve(value));
  }
  showParts(env.RUSTUP_HOME ?? join(home, ".rustup"), [
    "toolchains",
    "settings.toml",
    "update-hashes",
    "downloads",
    "tmp",
  ]);

  const credentials = [...shown, "/usr/local"].flatMap((dir) => CREDENTIALS.map((name) => join(dir, name)));
  const etc = [...ETC, ...list("/etc").flatMap(({ name }) => (ETC_LANGUAGES.test(name) ? name : []))];
  const certificates = CA_VARIABLES.flatMap((name) => env[name] ?? []).filter((path) => isAbsolute(path));
  return {
    shown: [...shown, ...[...etc.map((name) => `/etc/${name}`), ...certificates].filter((path) => existsSync(path))],
    hidden: [...privateDirs, ...sockets, ...[...credentials, "/usr/local/var"].flatMap(placesOf)],
  };
}

/** A link cannot be mounted over, so it is the target that is hidden. */
function placesOf(path: string): string[] {
  const real = existsSync(path) && realPath(path);
  if (!real) return [];
  return real === join(realPath(dirname(path)) ?? "", basename(path)) ? [path, real] : [real];
}

function isProject(dir: string): boolean {
  return existsSync(join(dir, ".git")) || existsSync(join(dir, "package.json"));
}

function isProgram(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && (stats.mode & 0o111) !== 0;
}

function list(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    return [];
  }
}
