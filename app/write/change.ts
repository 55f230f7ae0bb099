// Checks the files that a worker sends: paths, size, workflows and secrets.
import { LIMITS } from "../../core/limits.ts";
import { type ChangedFile, Refusal } from "../../core/messages.ts";
import { isWorkflow } from "../../core/names.ts";
import type { Task } from "../../core/task.ts";
import type { Edit } from "../github/objects.ts";
import type { Remote } from "../github/remote.ts";
import { findSecrets, notIn, remover } from "../secrets.ts";
import { objectsOf, textOf } from "./git-data.ts";

export interface Change {
  edits: Edit[];
  /** Edits to workflows, when the App may not make them. */
  held: Edit[];
  refused: Task["refused"];
}

/** `forbids` gives the reason why this agent may not change a file. */
export async function checkChange(
  remote: Remote,
  files: ChangedFile[],
  parent: string,
  forbids: (path: string) => string | undefined,
): Promise<Change> {
  const allowed: Edit[] = [];
  const refused: Task["refused"] = [];
  for (const edit of decode(files)) {
    const ban = forbids(edit.path);
    const reason = ban ?? (await redact(remote, edit, parent));
    if (reason) refused.push({ path: edit.path, reason });
    if (!ban) allowed.push(edit);
  }
  const mayWriteWorkflows = await remote.installation.mayWriteWorkflows();
  const { edits = [], held = [] } = Object.groupBy(allowed, ({ path }) =>
    isWorkflow(path) && !mayWriteWorkflows ? "held" : "edits",
  );
  return { edits, held, refused: refused.slice(0, 20) };
}

function decode(files: ChangedFile[]): Edit[] {
  const seen = new Set<string>();
  let total = 0;
  return files.map((file) => {
    const { path } = file;
    const invalid = (why: string): Refusal => new Refusal("invalid", `${JSON.stringify(path)} ${why}.`);
    if (path.includes("\0") || path.split("/").some((part) => /^(\.{0,2}|\.git[. ]*|git~1)$/i.test(part))) {
      throw invalid("is not a path that git allows");
    }
    if (seen.has(path)) throw invalid("is in the change twice");
    seen.add(path);
    if ("deleted" in file) return { path, mode: "100644", content: null };
    const content = Buffer.from(file.content, "base64");
    total += content.length;
    if (content.length > LIMITS.fileBytes) throw invalid(`is larger than ${LIMITS.fileBytes / 2 ** 20} MiB`);
    if (total > LIMITS.changeBytes) throw invalid(`takes the change past ${LIMITS.changeBytes / 2 ** 20} MiB`);
    return { path, mode: file.mode, content };
  });
}

/** Takes new secrets out of the edit, and says so. One that the file had already, such as a test's key, stays. */
async function redact(remote: Remote, edit: Edit, parent: string): Promise<string | undefined> {
  const text = textOf(edit.content);
  const found = text ? await findSecrets(edit.path, text) : [];
  if (!text || found.length === 0) return undefined;

  const before = await objectsOf(remote).readText(parent, edit.path);
  const added = notIn(before, found);
  const [first] = added;
  if (!first) return undefined;
  edit.content = Buffer.from(remover(added)(text));
  return `line ${first.line} held what looks like a secret (${first.kind}), which was replaced with a placeholder. Read secrets from the environment, and make test keys at run time.`;
}
