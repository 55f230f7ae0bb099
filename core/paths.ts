import picomatch from "picomatch";

/** Globs as people write them in a config: from the repository's root, and a folder stands for all that is in it. */
export function pathMatcher(globs: string[], options: { anyCase?: boolean } = {}): (path: string) => boolean {
  const bare = globs
    .map((glob) => glob.trim().replace(/^\.?\/+|\/+$/g, ""))
    .map((glob) => (glob === "." || !glob ? "**" : glob));
  const matches = picomatch(
    bare.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nonegate: true, nocase: options.anyCase },
  );
  // A glob's wildcards stop at a line break, which a file's name may hold.
  return (path) => matches(path.replace(/[\n\r\u2028\u2029]/g, "_"));
}
