// A copy is used again when its files' change times say that nothing wrote them. The two calls that defragmenters use
// swap a file's blocks and leave its times alone, so no run may make them.

/** The filter is right for these alone. */
export const HAS_FILTER = process.arch === "x64" || process.arch === "arm64";
/** The numbers of `ioctl`, also for the 32-bit programs that such a machine runs. */
const IOCTL = process.arch === "x64" ? [16, 54, 0x4000_0202] : [29, 54];
/** EXT4_IOC_MOVE_EXT and XFS_IOC_SWAPEXT, without the size of their argument. */
const REQUESTS = [0x660f, 0x586d];

const [LOAD, AND, JUMP_IF_EQUAL, RETURN] = [0x20, 0x54, 0x15, 0x06];
/** In `struct seccomp_data`, on a little-endian machine. */
const [NUMBER, SECOND_ARGUMENT] = [0, 24];
const [ALLOW, EPERM] = [0x7fff_0000, 0x0005_0001];

/** A classic BPF program, as `bwrap --seccomp` reads it. */
export function seccompFilter(): Buffer {
  // On a match, each skips the rest of its list and the return that follows.
  const anyOf = (values: number[]): number[][] => values.map((value, at) => [JUMP_IF_EQUAL, value, values.length - at]);
  const program = [
    [LOAD, NUMBER],
    ...anyOf(IOCTL),
    [RETURN, ALLOW],
    [LOAD, SECOND_ARGUMENT],
    [AND, 0xffff],
    ...anyOf(REQUESTS),
    [RETURN, ALLOW],
    [RETURN, EPERM],
  ];
  const bytes = Buffer.alloc(8 * program.length);
  for (const [at, [code = 0, value = 0, skip = 0]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * at);
    bytes.writeUInt8(skip, 8 * at + 2);
    bytes.writeUInt32LE(value, 8 * at + 4);
  }
  return bytes;
}
