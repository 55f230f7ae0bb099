import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { toolsOf } from "../../agents/access.ts";
import type { Launch } from "../../agents/adapters/adapter.ts";
import type { Choice } from "../../agents/adapters/candidates.ts";
import { serverCommands } from "../../agents/mcp-servers.ts";
import type { Work } from "../job.ts";
import type { Directories, RunOptions } from "../sandbox/types.ts";

type Given = Omit<Launch, "assignment" | "target" | "tools" | "mcpServers" | "tree" | "acpClient">;

/** The name of a state folder in a copy's home. To resume, launch with the same name and the same copy. */
export function newState(): string {
  return `.questline-${randomUUID()}`;
}

/** Writes the CLI's config files, and gives the options for its run. Spread all of them into the run's own. */
export function prepareLaunch(
  { job, assignment, sandbox }: Work,
  { adapter, target }: Choice,
  copy: Directories,
  given: Given,
): Pick<RunOptions, "argv" | "env" | "stdin"> & { readOnly: string[] } {
  const { tool } = job.options.scripts;
  const client = join(dirname(tool), "acp-client.cjs");
  const { files = {}, ...invocation } = adapter.buildInvocation({
    ...given,
    assignment,
    target,
    state: `${sandbox.paths.home}/${given.state}`,
    readable: given.readable.map((path) =>
      statSync(path, { throwIfNoEntry: false })?.isFile() ? dirname(path) : path,
    ),
    tree: sandbox.paths.tree,
    tools: toolsOf(assignment),
    mcpServers: serverCommands(assignment, given.rules),
    acpClient: [process.execPath, client],
  });
  folderIn(copy.home, given.state);
  for (const [path, content] of Object.entries(files)) {
    folderIn(copy.home, dirname(join(given.state, path)));
    const file = join(copy.home, given.state, path);
    rmSync(file, { recursive: true, force: true });
    writeFileSync(file, content, { flag: "wx" });
  }
  return { ...invocation, readOnly: invocation.argv.includes(client) ? [client] : [] };
}

/** An earlier run could have left a link here, to have the worker write outside the sandbox. */
function folderIn(root: string, path: string): void {
  let folder = root;
  for (const name of path.split("/")) {
    folder = join(folder, name);
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
}
