import { randomUUID } from "node:crypto";
import { constants, openSync, unlinkSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { execa } from "execa";

const PIPE_BYTES = 64 * 1024;

export interface Stdio {
  /** The child's ends. The caller closes the numbered ones once the child has started. */
  child: [number, number | "pipe", number | "pipe"];
  stdout?: Socket;
  stderr?: Socket;
}

/**
 * Node gives a child sockets where a shell would give it pipes, and Linux cannot open a socket by name, which breaks
 * `echo >/dev/stderr` and `cat /dev/stdin`. So input is a file and, on Linux, output goes through real pipes.
 */
export async function openStdio(dir: string, input: string): Promise<Stdio> {
  const name = join(dir, randomUUID());
  if (process.platform !== "linux") return { child: [openInput(name, input), "pipe", "pipe"] };
  await execa("mkfifo", [`${name}.out`, `${name}.err`], { stdin: "ignore", stdout: "ignore" });
  const stdout = openPipe(`${name}.out`);
  const stderr = openPipe(`${name}.err`);
  return { child: [openInput(name, input), stdout.fd, stderr.fd], stdout: stdout.reader, stderr: stderr.reader };
}

function openInput(file: string, input: string): number {
  writeFileSync(file, input);
  const fd = openSync(file, "r");
  unlinkSync(file);
  return fd;
}

function openPipe(file: string): { fd: number; reader: Socket } {
  const readEnd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  const fd = openSync(file, constants.O_WRONLY);
  unlinkSync(file);
  // A new buffer for each read would pile up until the next collection. So a chunk lasts only as long as its event.
  const buffer = Buffer.allocUnsafeSlow(PIPE_BYTES);
  const callback = (bytes: number): boolean => (reader.emit("data", buffer.subarray(0, bytes)), true);
  const reader: Socket = new Socket({ fd: readEnd, writable: false, onread: { buffer, callback } });
  return { fd, reader };
}
