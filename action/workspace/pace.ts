import { setImmediate } from "node:timers/promises";

const SLICE_MS = 20;
let sliceStart = 0;

/** File work is synchronous, which is several times quicker. Awaiting this in its loops keeps the proxies answering. */
export async function pace(): Promise<void> {
  if (performance.now() - sliceStart < SLICE_MS) return;
  await setImmediate();
  sliceStart = performance.now();
}
