import { renameSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { processTree } from "./process-tree.ts";
import { kill } from "./supervise.ts";
import type { Directories, Launcher } from "./types.ts";

/** Where nothing reaps orphans, a killed group's zombies stay for ever, so the wait has an end. */
const GROUP_POLLS = 50;

/**
 * Runs without a sandbox. To keep absolute paths the same from run to run, a copy is moved to a fixed place for the
 * length of its run, leaving links behind. A second copy that runs at the same time stays where it is.
 */
export function plainLauncher(dir: string, bridgeScript: string): Launcher {
  const paths = { tree: join(dir, "tree"), home: join(dir, "home") };
  let occupant: { tree: string; runs: number } | undefined;

  function occupy(copy: Directories): () => void {
    if (!occupant) {
      for (const part of ["tree", "home"] as const) {
        renameSync(copy[part], paths[part]);
        symlinkSync(paths[part], copy[part]);
      }
    }
    const held = (occupant ??= { tree: copy.tree, runs: 0 });
    held.runs += 1;
    return () => {
      if (--held.runs > 0) return;
      occupant = undefined;
      for (const part of ["tree", "home"] as const) {
        unlinkSync(copy[part]);
        renameSync(paths[part], copy[part]);
      }
    };
  }

  return {
    paths,
    launch({ copy }) {
      const release = !occupant || occupant.tree === copy.tree ? occupy(copy) : undefined;
      const { tree, home } = release ? paths : copy;
      return { argv: [process.execPath, bridgeScript], cwd: tree, home, killAll: killGroup, release };
    },
  };
}

async function killGroup(pid: number): Promise<void> {
  // A child may have left the group.
  for (const each of processTree(pid)) kill(each.pid);
  for (let poll = 0; poll < GROUP_POLLS && kill(-pid); poll++) await sleep(2);
}
