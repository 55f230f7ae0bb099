// What a post points at: issues, uploads, and things that Questline will not follow.
import MarkdownIt from "markdown-it";
import type { Omission } from "../../core/discussion.ts";
import { fold } from "../../core/text.ts";
import { isUpload } from "../../core/uploads.ts";
import { fullNameOf, type Reach } from "../github/remote.ts";

/** Taking tags out leaves their indentation behind, which must not turn an image into code. */
const markdown = new MarkdownIt({ linkify: true }).disable("code");
const SHORT = /(?<![\w/&.-])(?:([\w-]{1,39}\/[\w.-]{1,100})?#|gh-)([1-9]\d{0,8})(?![\w-])/gi;
const LONG = /^\/([\w-]+\/[\w.-]+)\/(?:issues|pull)\/([1-9]\d{0,8})(?:\/|$)/;

export interface References {
  issues: number[];
  uploads: string[];
  leftOut: Omission[];
}

/** As on GitHub, nothing in code is a reference. */
export function referencesIn(visible: string, remote: Reach): References {
  const found: References = { issues: [], uploads: [], leftOut: [] };
  const { origin } = new URL(remote.url);
  const addIssue = ([, repository, number]: RegExpExecArray): void => {
    if (!repository || fold(repository) === fold(fullNameOf(remote))) found.issues.push(Number(number));
    else found.leftOut.push({ why: "other_repository", what: `${repository}#${number}` });
  };
  let isInLink = false;
  for (const token of markdown.parse(visible, {}).flatMap(({ children }) => children ?? [])) {
    if (token.type.startsWith("link_")) isInLink = token.nesting > 0;
    if (token.type === "text" && !isInLink) for (const match of token.content.matchAll(SHORT)) addIssue(match);
    const url = URL.parse(String(token.attrGet("href") ?? token.attrGet("src") ?? ""));
    if (!url) continue;
    const issue = url.origin === origin && LONG.exec(url.pathname);
    if (issue) addIssue(issue);
    else if (isUpload(url.href, origin)) found.uploads.push(url.href);
    else if (token.type === "image" || url.pathname.startsWith("/user-attachments/"))
      found.leftOut.push({ why: "other_host", what: url.href });
  }
  return found;
}
