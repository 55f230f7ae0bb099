// What a worker left in its run's artifacts. None of it is trusted.
import { unzipSync } from "fflate";
import type * as z from "zod";
import { LIMITS } from "../../core/limits.ts";
import { readMessage, Refusal } from "../../core/messages.ts";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";

export interface Artifact {
  id: number;
  name: string;
  size_in_bytes: number;
}

export async function listArtifacts({ octokit, at }: Remote, run_id: number): Promise<Artifact[]> {
  const query = { ...at, run_id, per_page: 100 };
  const all = await unless([404], octokit.paginate(octokit.rest.actions.listWorkflowRunArtifacts, query));
  return all?.filter(({ expired }) => !expired) ?? [];
}

/** Its one JSON file. */
export async function readArtifact<Data>(
  { octokit, at }: Remote,
  { id, name, size_in_bytes }: Artifact,
  schema: z.ZodType<Data>,
  open = (bytes: Uint8Array): Uint8Array => bytes,
): Promise<Data> {
  const invalid = (why: string): Refusal => new Refusal("invalid", `The artifact ${name} ${why}.`);
  const most = LIMITS.checkpointBytes;
  if (size_in_bytes > most) throw invalid(`is larger than ${most / 2 ** 20} MiB`);
  const request = { ...at, artifact_id: id, archive_format: "zip" };
  const answer = await unless([404, 410], octokit.rest.actions.downloadArtifact(request));
  if (!answer) throw invalid("has been deleted");
  let text: string;
  try {
    let taken = 0;
    const files = unzipSync(new Uint8Array(answer.data as ArrayBuffer), {
      filter: ({ originalSize }) => originalSize <= most && taken++ === 0,
    });
    text = new TextDecoder().decode(open(Object.values(files)[0]!));
  } catch {
    throw invalid(`does not hold a JSON file that this hub can open, of at most ${most / 2 ** 20} MiB`);
  }
  try {
    return readMessage(text, schema);
  } catch (error) {
    throw invalid(`is not what a worker writes: ${(error as Refusal).message.split("\n")[0]?.replace(/\.$/, "")}`);
  }
}
