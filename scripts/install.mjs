// Makes a fresh clone ready for any npm script. Plain JavaScript, because it runs on Node 20 before Node 24 is there.
// It must be a `pre` script: a shell that has run Node 20 once remembers its path, and would miss the new one.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const modules = join(root, "node_modules");

/** @type {(path: string) => number} */
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt(join(modules, ".package-lock.json")) < changedAt(join(root, "package-lock.json")) - 5000) {
  console.error("Installing dependencies. This happens once.");
  // The options of the npm that started this are inherited, as from `npm pack --dry-run` or `npm install --global`.
  const { status } = spawnSync("npm", ["ci", "--include=dev", "--no-dry-run", "--no-global", "--loglevel=error"], {
    cwd: root,
    env: { ...process.env, QUESTLINE_INSTALLING: "1" },
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) process.exit(status ?? 1);
}

// Debian's and Ubuntu's bubblewrap can be unpacked without root. Where that fails, the demo and the tests say so.
const unpacked = join(modules, ".cache/bubblewrap");
if (process.platform === "linux" && spawnSync("bwrap", ["--version"]).error && !existsSync(unpacked)) {
  mkdirSync(unpacked, { recursive: true });
  spawnSync("apt-get", ["download", "bubblewrap"], { cwd: unpacked, timeout: 30_000 });
  const [archive] = readdirSync(unpacked);
  if (archive && spawnSync("dpkg-deb", ["--extract", archive, "."], { cwd: unpacked }).status === 0) {
    symlinkSync(join(unpacked, "usr/bin/bwrap"), join(modules, ".bin/bwrap"));
  }
}
