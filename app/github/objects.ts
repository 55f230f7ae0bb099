export interface Edit {
  path: string;
  mode: "100644" | "100755" | "120000";
  /** Null deletes the file. */
  content: Buffer | null;
}

/** A store of git objects. */
export interface Objects {
  /** Empty if the commit has no such file. */
  readText(commit: string, path: string): Promise<string>;
  writeTree(base: string, edits: Edit[]): Promise<string>;
  writeCommit(message: string, tree: string, ...parents: string[]): Promise<string>;
}
