// Leaves a file in the job's run, where a hub can fetch it.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
// The package's entry would bundle a second GitHub client for its downloads, and would refuse a rehearsal's address.
import { uploadArtifact } from "../node_modules/@actions/artifact/lib/internal/upload/upload-artifact.js";

/** Long enough to repair a hub. The repository's own limit applies if it is lower. */
const KEPT_DAYS = 14;

export async function upload(name: string, data: string | Uint8Array, scratch: string): Promise<void> {
  if (!process.env.ACTIONS_RESULTS_URL) {
    throw new Error(
      "This GitHub has no artifact service that Questline can use. On Enterprise Server, use `app` mode.",
    );
  }
  const dir = await mkdtemp(join(scratch, "artifact-"));
  const file = join(dir, name);
  try {
    await writeFile(file, data);
    await uploadArtifact(name, [file], dir, { retentionDays: KEPT_DAYS, compressionLevel: 1 });
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
