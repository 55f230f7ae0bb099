import { alternativesOf, folderMatcher } from "./globs.ts";

function bare(glob: string): string {
  const text = glob.trim().replace(/^\.?\/+|(?<!\/)\/+$/g, "");
  return text === "." || !text ? "**" : text;
}

/** Globs as people write them in a config: from the repository's root, and a folder stands for all that is in it. */
export function pathMatcher(globs: string[], options: { anyCase?: boolean } = {}): (path: string) => boolean {
  const cased = (text: string): string => (options.anyCase ? text.toLowerCase() : text);
  const matchers = globs.flatMap((glob) => alternativesOf(cased(bare(glob))) ?? []).map(folderMatcher);
  return (path) => {
    const names = cased(path).split("/");
    return matchers.some((matches) => matches(names));
  };
}

const WILDCARD = /[*?[\]{}()!]/;

/** What every path that a glob matches starts with, and the extension that it ends with if that is known. */
function bounds(glob: string): { start: string; extension: string | undefined } {
  const text = bare(glob).toLowerCase();
  const wildcard = text.search(WILDCARD);
  const extension = /[^/]\.([a-z0-9]+)$/.exec(text)?.[1];
  return { start: wildcard < 0 ? `${text}/` : text.slice(0, wildcard), extension };
}

/** Tells whether other globs could name a file that one of these names. In doubt, they do. */
export function overlapTest(globs: string[]): (others: string[]) => boolean {
  const own = globs.map(bounds);
  return (others) =>
    others.map(bounds).some((b) =>
      own.some((a) => {
        const [outer, inner] = a.start.length <= b.start.length ? [a, b] : [b, a];
        // A plain name may be a folder's, even with a dot in it.
        const isFolder = outer.start.endsWith(`.${outer.extension}/`);
        const differ = !isFolder && a.extension && b.extension && a.extension !== b.extension;
        return inner.start.startsWith(outer.start) && !differ;
      }),
    );
}
