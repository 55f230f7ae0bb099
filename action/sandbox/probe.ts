import { execa } from "execa";
import { ISOLATION } from "./bubblewrap.ts";

const WITHOUT =
  "Or set `sandbox: false` in .github/questline.yml, which lets agents and repository code read the model key and " +
  "the runner's files and credentials, and reach any host.";
const ALLOW_NAMESPACES = ["sysctl", "-w", "kernel.apparmor_restrict_unprivileged_userns=0"];
const INSTALL = ["apt-get", "install", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=60", "bubblewrap"];

export class SandboxUnavailable extends Error {
  override name = "SandboxUnavailable";
}

type Obstacle = { kind: "platform" } | { kind: "missing" } | { kind: "blocked"; detail: string };

/** Whether a sandbox would start here as the machine stands. Installs nothing. */
export async function sandboxAvailable(env: NodeJS.ProcessEnv = process.env): Promise<boolean> {
  return (await probe(env)) === undefined;
}

/** Makes sure that bubblewrap works. Only a hosted runner, which is thrown away after the job, is ever changed. */
export async function ensureBubblewrap(env: NodeJS.ProcessEnv, log: (line: string) => void): Promise<void> {
  async function sudo(command: string[]): Promise<boolean> {
    log(`Preparing the sandbox: sudo ${command.join(" ")}`);
    const options = { env, extendEnv: false, reject: false, stdin: "ignore", timeout: 180_000 } as const;
    const result = await execa("sudo", ["-n", ...command], options);
    if (result.failed) log(`That failed: ${result.stderr || result.shortMessage}`);
    return !result.failed;
  }

  let obstacle = await probe(env);
  const hosted = env.RUNNER_ENVIRONMENT === "github-hosted";
  if (hosted && obstacle?.kind === "missing") {
    // The image's package lists usually do, and refreshing them takes seconds.
    if (!(await sudo(INSTALL))) {
      await sudo(["apt-get", "update"]);
      await sudo(INSTALL);
    }
    obstacle = await probe(env);
  }
  if (hosted && obstacle?.kind === "blocked") {
    await sudo(ALLOW_NAMESPACES);
    obstacle = await probe(env);
  }
  if (obstacle) throw new SandboxUnavailable(`${explain(obstacle)} ${WITHOUT}`);
}

async function probe(env: NodeJS.ProcessEnv): Promise<Obstacle | undefined> {
  if (process.platform !== "linux") return { kind: "platform" };
  const args = [...ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":"];
  const options = { extendEnv: false, reject: false, stdin: "ignore", timeout: 30_000 } as const;
  const result = await execa("bwrap", args, { ...options, env: { PATH: env.PATH } });
  if (!result.failed) return undefined;
  if (result.code === "ENOENT") return { kind: "missing" };
  return { kind: "blocked", detail: result.stderr || (result.shortMessage ?? "") };
}

function explain(obstacle: Obstacle): string {
  switch (obstacle.kind) {
    case "platform":
      return `The sandbox needs Linux, and this runner is ${process.platform}. Use a Linux runner.`;
    case "missing":
      return "The sandbox needs bubblewrap, which is not on this runner. Install it: `sudo apt-get install bubblewrap`.";
    case "blocked":
      return (
        `bubblewrap cannot start a sandbox on this runner (${obstacle.detail}). Allow user namespaces: on Ubuntu with ` +
        `\`sudo ${ALLOW_NAMESPACES.join(" ")}\`, in a container through its security options.`
      );
  }
}
