// Reads a work tree that untrusted code may be changing at this moment. Each directory is opened from the one above
// it without following links, so no swap of a directory for a link can lead out of the tree.
import { createHash } from "node:crypto";
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
} from "node:fs";
import { splitName, under, type BytePath } from "./byte-path.ts";
import type { FileMode } from "./types.ts";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;

export interface Found {
  mode: FileMode | "directory" | "special";
  size: number;
  changedAt: number;
  /** The inode of the directory that holds it. */
  directory: number;
}

/** Whether an error says that the thing is no longer there, or no longer of its kind. */
export function isGone(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR", "ELOOP", "EINVAL"].includes((error as NodeJS.ErrnoException).code ?? "");
}

export function listDirectory(root: string, directory: BytePath): Map<BytePath, Found> {
  return inDirectory(root, directory, (at) => {
    const listing = new Map<BytePath, Found>();
    const { ino } = lstatSync(at("."));
    for (const name of readdirSync(at("."), "latin1")) {
      const stats = lstatSync(at(name), { throwIfNoEntry: false });
      if (stats) listing.set(name, { mode: modeOf(stats), size: stats.size, changedAt: stats.ctimeMs, directory: ino });
    }
    return listing;
  });
}

/** A link's target, or a file's bytes up to the size that it was found with. */
export function readContent(root: string, path: BytePath, found: Found): Buffer {
  const [directory, name] = splitName(path);
  return inDirectory(root, directory, (at) => {
    if (found.mode === "120000") return readlinkSync(at(name), "buffer");
    // Without O_NONBLOCK, a FIFO put in the file's place would hang the worker.
    const fd = openSync(at(name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      if (!fstatSync(fd).isFile()) throw Object.assign(new Error("No longer a file"), { code: "EINVAL" });
      const content = Buffer.allocUnsafe(found.size);
      return content.subarray(0, readSync(fd, content));
    } finally {
      closeSync(fd);
    }
  });
}

export function blobId(content: Buffer): string {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
}

function modeOf(stats: Stats): Found["mode"] {
  if (stats.isFile()) return stats.mode & 0o100 ? "100755" : "100644";
  if (stats.isSymbolicLink()) return "120000";
  return stats.isDirectory() ? "directory" : "special";
}

function inDirectory<T>(root: string, directory: BytePath, use: (at: (name: BytePath) => Buffer) => T): T {
  let fd = openSync(root, O_RDONLY | O_DIRECTORY);
  let walked = "";
  // Node has no openat; Linux's /proc does the same. Other systems have no sandbox, so no race worth winning.
  const at = (name: BytePath): Buffer =>
    process.platform === "linux" ? under(`/proc/self/fd/${fd}`, name) : under(root, walked + name);
  try {
    for (const name of directory ? directory.split("/") : []) {
      const next = openSync(at(name), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
      closeSync(fd);
      fd = next;
      walked += `${name}/`;
    }
    return use(at);
  } finally {
    closeSync(fd);
  }
}
