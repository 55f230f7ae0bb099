/// <reference types="node" />
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { openWorkspace, type ChangedFile, type Collected, type Copy } from "../../../action/workspace/index.ts";
import { plant, scratch } from "../sandbox/harness.ts";

const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" };
export const AS_WRITER = "-c user.name=writer -c user.email=writer@example.com";

/** Runs one of the test's own scripts, standing in for a person, an agent or setup. */
export function sh(cwd: string, script: string) {
  return execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8", stdio: "pipe", timeout: 30_000 }).trim();
}

export function createOrigin() {
  const dir = join(scratch(), "origin");
  mkdirSync(dir);
  sh(dir, "git init -q -b main");
  const git = (args: string[], input?: string | Buffer) =>
    execFileSync("git", args, {
      cwd: dir,
      input,
      env: { ...env, GIT_INDEX_FILE: `${dir}.index` },
      encoding: "utf8",
    }).trim();

  return {
    dir,
    commit(files: Record<string, string | Buffer>, script = ":") {
      plant(dir, files);
      return sh(dir, `${script}; git add -Af; git ${AS_WRITER} commit -qm change --allow-empty; git rev-parse HEAD`);
    },
    /** The tree that the hub would get from the parent and the files. */
    rebuild(parent: string, files: ChangedFile[]) {
      git(["read-tree", parent]);
      const records = files.map((file) => {
        if ("deleted" in file) return `0 ${"0".repeat(40)}\t${file.path}\0`;
        return `${file.mode} ${git(["hash-object", "-w", "--stdin"], Buffer.from(file.content, "base64"))}\t${file.path}\0`;
      });
      git(["update-index", "-z", "--index-info"], records.join(""));
      return git(["write-tree"]);
    },
  };
}

export async function startWorkspace(files: Record<string, string | Buffer>, script?: string) {
  const origin = createOrigin();
  const commit = origin.commit(files, script);
  const workspace = await openWorkspace({ dir: scratch(), cloneUrl: `file://${origin.dir}`, token: () => "unused" });
  return { origin, commit, workspace };
}

/** A setup that runs a script, and counts how often. */
export function scriptedSetup(script: string) {
  const setup = {
    commands: ["install"],
    runs: 0,
    async run(copy: Copy) {
      setup.runs += 1;
      sh(copy.tree, script);
      return true;
    },
  };
  return setup;
}

/** Each file of a change as its text, or null for a deletion. */
export function contents({ files }: Collected) {
  return Object.fromEntries(
    files.map((file) => [file.path, "deleted" in file ? null : Buffer.from(file.content, "base64").toString()]),
  );
}

export const reasons = ({ leftOut }: Collected) =>
  Object.fromEntries(leftOut.map(({ path, reason }) => [path, reason]));
