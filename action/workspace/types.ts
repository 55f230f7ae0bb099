export interface WorkspaceOptions {
  /** Scratch space that only the worker writes. */
  dir: string;
  cloneUrl: string;
  /** Gives a read-only token. It reaches only the environment of `git fetch`. */
  token: () => string;
  /** How many commits of history to fetch. */
  depth?: number;
  /** The runner's environment, for PATH, proxy and CA settings. Defaults to the process's. */
  env?: NodeJS.ProcessEnv;
  log?: (line: string) => void;
}

/** A work tree and a home for one assignment. Pass it whole to `sandbox.run`. */
export interface Copy {
  tree: string;
  home: string;
  /** The worker's git objects, which the copy's own `.git` borrows. */
  objects: string;
  /** Call it only when nothing runs in the copy any more: its unchanged files go to the next one. */
  dispose(): Promise<void>;
}

export interface Setup {
  commands: readonly string[];
  /** A commit or tree to run them on, in place of the copy's own files. */
  at?: string;
  /** Runs the commands on the copy, and says whether they passed. The workspace disposes of that copy. */
  run: (copy: Copy) => Promise<boolean>;
}

export interface CopyOptions {
  /** Becomes HEAD. */
  commit: string;
  /** The files, when they are not the commit's: a tree from `collect`. */
  tree?: string;
  setup?: Setup;
}

export interface Limits {
  maxFileBytes: number;
  maxTotalBytes: number;
  /** Deletions count too. */
  maxFiles: number;
}

export interface Censor {
  /** The bytes without the secrets that `published` lacks; undefined when they hold none. */
  bytes(content: Buffer, published?: Buffer): Buffer | undefined;
  onCensored(path: string): void;
}

export interface CollectOptions extends Partial<Limits> {
  parent: string;
  /** More patterns in .gitignore syntax. */
  excludes?: readonly string[];
  /** Applies to what is collected. The copy stays as it is. */
  censor?: Censor;
}

export type FileMode = "100644" | "100755" | "120000";

/** `content` is the blob in base64. */
export type ChangedFile = { path: string; mode: FileMode; content: string } | { path: string; deleted: true };

export interface LeftOut {
  path: string;
  reason: string;
}

export interface Collected {
  /** The id of the parent's tree with `files` applied. */
  tree: string;
  /** Deletions come first. */
  files: ChangedFile[];
  /** These paths stay as they are in the parent. */
  leftOut: LeftOut[];
}

export interface Diff {
  file: string;
  bytes: number;
  paths: string[];
  /** The paths whose content the diff does not show, because it holds a NUL byte. */
  binaryPaths: string[];
}

export interface RestoreOptions {
  /** A change, and what it is measured against. */
  commit: string;
  parent: string;
  /** The commit whose version of the wanted files takes the place of the change's. */
  from: string;
  wanted: (path: string) => boolean;
}

export interface Restored {
  /** For `copy`. */
  tree: string;
  /** Where that differs from the commit. */
  paths: string[];
}

export interface MergeOptions {
  /** The change from `parent` to `commit` is applied to `onto`. */
  parent: string;
  commit: string;
  onto: string;
}

export interface Merged {
  tree: string;
  /** The tree's difference from `onto`. Deletions come first. */
  files: ChangedFile[];
  conflicts: string[];
}

/** A file that a change adds, edits, renames or deletes. */
export type Edit = Record<"before" | "after", { path: string; text: string } | undefined>;

export interface Workspace {
  /** Fetches the commits that are missing, with some recent history. The other methods call this themselves. */
  fetch(commits: readonly string[]): Promise<void>;
  /** A plain directory of the commit, shared between callers: show it read-only. It lasts until another is asked for. */
  checkout(commit: string): Promise<string>;
  copy(options: CopyOptions & { setup?: undefined }): Promise<Copy>;
  /** Undefined when setup failed. */
  copy(options: CopyOptions): Promise<Copy | undefined>;
  /** The difference between `parent` and the copy as it stands. Safe while an agent still runs. */
  collect(copy: Copy, options: CollectOptions): Promise<Collected>;
  /** Between two commits or collected trees. The file lasts until the next call with that name. */
  diff(from: string, to: string, name?: string): Promise<Diff>;
  /** Those of the texts, each within one line, that some file of the commit holds. */
  search(commit: string, texts: string[]): Promise<Set<string>>;
  /** The path of every file and link of a commit. */
  list(commit: string): Promise<string[]>;
  /** The text of those paths that are, or link within the commit to, a file of at most `maxBytes`. */
  read(commit: string, paths: string[], maxBytes: number): Promise<Map<string, string>>;
  /** The commit's tree, without its edits to some files. */
  restore(options: RestoreOptions): Promise<Restored>;
  /** The changed source files whose old or new path is wanted. */
  edits(from: string, to: string, wanted: (path: string) => boolean): Promise<Edit[]>;
  /** The paths that differ between two commits or trees. */
  touched(from: string, to: string): Promise<string[]>;
  /** What makes `to` of `from`, deletions first. */
  changes(from: string, to: string): Promise<ChangedFile[]>;
  merge(options: MergeOptions): Promise<Merged>;
  treeOf(commit: string): Promise<string>;
  /** These two are for a worker that has no hub to make its commits. A null `content` deletes the file. */
  writeTree(base: string, edits: { path: string; mode: FileMode; content: Buffer | null }[]): Promise<string>;
  writeCommit(message: string, tree: string, parents: string[]): Promise<string>;
  /** Removes everything that the workspace made. */
  close(): Promise<void>;
}
