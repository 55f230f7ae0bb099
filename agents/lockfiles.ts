// The lockfiles that Questline regenerates after a merge, and how. No command upgrades what is locked already.
import { posix } from "node:path";

interface Tool {
  manifest: string;
  run: string;
  /** It reads git's markers, and keeps what both sides locked. */
  merges?: true;
}

const NPM: Tool = {
  manifest: "package.json",
  run: "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
  merges: true,
};
/** A Node.js project may have its package manager through Corepack alone. */
const found = (name: string): string => `$(command -v ${name} || echo corepack ${name})`;

const TOOLS = new Map<string, Tool>(
  Object.entries({
    "package-lock.json": NPM,
    "npm-shrinkwrap.json": NPM,
    "pnpm-lock.yaml": { ...NPM, run: `${found("pnpm")} install --lockfile-only --no-frozen-lockfile --ignore-scripts` },
    "yarn.lock": {
      ...NPM,
      run: `YARN_ENABLE_IMMUTABLE_INSTALLS=false ${found("yarn")} install $(grep -q ^__metadata: yarn.lock && echo --mode=update-lockfile || echo --ignore-scripts)`,
    },
    "bun.lock": { manifest: "package.json", run: "bun install --lockfile-only --ignore-scripts" },
    "uv.lock": { manifest: "pyproject.toml", run: "uv lock" },
    "poetry.lock": { manifest: "pyproject.toml", run: "poetry lock $(poetry lock --help | grep -om1 -- --no-update)" },
    "pdm.lock": { manifest: "pyproject.toml", run: "pdm lock --update-reuse" },
    "Cargo.lock": { manifest: "Cargo.toml", run: "cargo update --workspace" },
    "go.sum": { manifest: "go.mod", run: "go mod tidy" },
    "Gemfile.lock": { manifest: "Gemfile", run: "bundle lock" },
    "composer.lock": { manifest: "composer.json", run: "composer update --minimal-changes --no-install --no-scripts" },
  }),
);

export interface Lockfile extends Tool {
  path: string;
  cwd: string;
}

export function lockfilesAmong(paths: readonly string[]): Lockfile[] {
  return paths.flatMap((path) => {
    const tool = TOOLS.get(posix.basename(path));
    return tool ? [{ ...tool, path, cwd: posix.dirname(path) }] : [];
  });
}
