import type { Octokit } from "@octokit/rest";
import type { Installation } from "./installation.ts";

/** One repository on GitHub, and the means to reach it. */
export interface Remote {
  id: number;
  appId: number;
  installation: Installation;
  octokit: Octokit;
  /** The two parameters that every repository endpoint takes. */
  at: { owner: string; repo: string };
  /** Its web address. */
  url: string;
}

export async function readBlob({ octokit, at }: Remote, sha: string): Promise<Buffer> {
  const { data } = await octokit.rest.git.getBlob({ ...at, file_sha: sha });
  return Buffer.from(data.content, "base64");
}
