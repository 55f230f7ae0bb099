// Whole-directory work on what untrusted code left behind, once it has stopped. None of these programs follows a link
// that it meets on the way down, and none opens a FIFO.
import { execa } from "execa";

const QUIET = { stdin: "ignore", stdout: "ignore" } as const;

/** Shares blocks where the file system can, and never links to the source's files. */
export async function cloneDirectory(from: string, to: string): Promise<void> {
  await execa("cp", ["-a", process.platform === "darwin" ? "-c" : "--reflink=auto", from, to], QUIET);
}

export async function unlockDirectory(dir: string): Promise<void> {
  await execa("chmod", ["-R", "u+rwX", dir], QUIET);
}

export async function removeDirectory(dir: string): Promise<void> {
  const { failed } = await execa("rm", ["-rf", dir], { ...QUIET, stderr: "ignore", reject: false });
  if (!failed) return;
  await unlockDirectory(dir);
  await execa("rm", ["-rf", dir], QUIET);
}
