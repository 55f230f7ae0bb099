import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isWithin, mountArguments, type HostView } from "./mounts.ts";
import { HAS_FILTER, seccompFilter } from "./seccomp.ts";
import { kill } from "./supervise.ts";
import type { Directories, Launcher } from "./types.ts";

const ROOT = "/questline";
export const SANDBOX_PATHS: Directories = { tree: `${ROOT}/tree`, home: `${ROOT}/home` };
/** The same in every job, since the prompt names it and providers cache prompts. */
export const namedInside = (name: string): string => `${ROOT}/${name}`;
export const socketInside = (port: number): string => `${ROOT}/sockets/${port}`;

/** Every flag here is in bubblewrap 0.9.0. The user is never root inside, because many tools act differently then. */
export const ISOLATION = [
  ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-net", "--unshare-cgroup-try"],
  ["--uid", "1000", "--gid", "1000", "--hostname", "questline"],
  ["--cap-drop", "ALL", "--new-session", "--die-with-parent"],
].flat();

const ETC_FILES = {
  passwd: `root:x:0:0::/root:/bin/sh\nagent:x:1000:1000::${SANDBOX_PATHS.home}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
  group: "root:x:0:\nagent:x:1000:\nnogroup:x:65534:\n",
  hosts: "127.0.0.1 localhost questline\n::1 localhost\n",
  "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
};

export function bubblewrapLauncher(dir: string, bridgeScript: string, view: HostView): Launcher {
  const bridge = `${ROOT}/bridge${extname(bridgeScript)}`;
  const node = realpathSync(process.execPath);
  const ownFiles = Object.entries(ETC_FILES).flatMap(([name, content]) => {
    writeFileSync(join(dir, name), content);
    return ["--ro-bind", join(dir, name), `/etc/${name}`];
  });
  const filter = HAS_FILTER ? join(dir, "seccomp") : undefined;
  if (filter) writeFileSync(filter, seccompFilter());

  return {
    paths: SANDBOX_PATHS,
    launch({ copy, readOnlyTree, readOnly = [], named = {}, path = [] }, endpoints) {
      const programs = path.filter((entry) => !isWithin(entry, ROOT) && existsSync(entry));
      const shown = [...view.shown, node, ...readOnly, ...programs, ...(copy.objects ? [copy.objects] : [])];
      const args = [
        ISOLATION,
        filter ? ["--seccomp", "5"] : [],
        ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"],
        mountArguments({ shown, hidden: view.hidden }),
        ownFiles,
        ["--ro-bind", bridgeScript, bridge],
        Object.entries(named).flatMap(([name, hostPath]) => ["--ro-bind", hostPath, namedInside(name)]),
        endpoints.flatMap(({ port, socket }) => (socket ? ["--ro-bind", socket, socketInside(port)] : [])),
        [readOnlyTree ? "--ro-bind" : "--bind", copy.tree, SANDBOX_PATHS.tree],
        ["--bind", copy.home, SANDBOX_PATHS.home],
        ["--remount-ro", "/", "--chdir", SANDBOX_PATHS.tree, "--info-fd", "4", "--", node, bridge],
      ];
      return { argv: ["bwrap", ...args.flat()], cwd: "/", home: SANDBOX_PATHS.home, filter, killAll: killNamespace };
    },
  };
}

/** The kernel lets a namespace's first process finish dying only after every other process in it is gone. */
async function killNamespace(_launcher: number, info: Promise<string>): Promise<void> {
  const pid = Number(/"child-pid": *(\d+)/.exec(await info)?.[1]);
  if (!pid || !isAlive(pid)) return;
  kill(pid);
  while (isAlive(pid)) await sleep(1);
}

function isAlive(pid: number): boolean {
  try {
    return !/^State:\s+[ZX]/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}
