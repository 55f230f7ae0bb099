// Whole-directory work on what untrusted code left behind, once it has stopped. None of these programs follows a link
// that it meets on the way down, and none opens a FIFO.
import { execa } from "execa";

const QUIET = { stdin: "ignore", stdout: "ignore" } as const;

/** Shares blocks where the file system can, and never links to the source's files. */
export async function cloneDirectory(from: string, to: string): Promise<void> {
  await execa("cp", ["-a", process.platform === "darwin" ? "-c" : "--reflink=auto", from, to], QUIET);
}

/** Touches only what is locked: `chmod -R` would give every file a new change time, and each would then have to be read. */
export async function unlockDirectory(dir: string): Promise<void> {
  const unlock = ["-exec", "chmod", "u+rwX", "{}"];
  const closed = ["-type", "d", "!", "-perm", "-500", ...unlock, ";"];
  await execa("find", [dir, ...closed, "-o", "!", "-type", "l", "!", "-perm", "-600", ...unlock, "+"], QUIET);
}

export async function removeDirectory(dir: string): Promise<void> {
  const { failed } = await execa("rm", ["-rf", dir], { ...QUIET, stderr: "ignore", reject: false });
  if (!failed) return;
  await execa("chmod", ["-R", "u+rwX", dir], QUIET);
  await execa("rm", ["-rf", dir], QUIET);
}
