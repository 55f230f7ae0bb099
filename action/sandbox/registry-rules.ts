// What a registry's token may be used for, and how it is kept out of the answers.
import type { IncomingHttpHeaders } from "node:http";
import { Transform } from "node:stream";

/** Audits and git's fetch only read, though they are posted. */
const READING_POSTS = /\/(-\/npm\/v1\/security\/(advisories\/bulk|audits(\/quick)?)|git-upload-pack)$/;

/** Where npm, Verdaccio, Artifactory, Nexus, GitLab and container registries show a credential or hand out a new one. */
const ACCOUNT_PATHS = new RegExp(
  [
    String.raw`/-/(user|v1/(login|done)|npm/v1/(tokens|user))(/|$)`,
    String.raw`/api/(security|npm/auth|npm/[^/]+/auth)(/|$)`,
    String.raw`/access/api/|/service/rest/(internal|[^/]+/security)/|/usertoken`,
    String.raw`/(jwt/auth|v2/token|service/token|oauth2?/token|users/authenticate|v1/api_key(\.\w+)?)/?$`,
  ].join("|"),
  "i",
);

/** No others, since some servers let a header change the method or the path. `range` would cut an echo into pieces. */
const REQUEST_HEADERS =
  /^(accept|user-agent|content-(type|length|encoding)|if-none-match|if-modified-since|cache-control|git-protocol)$/;

export function requestHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => REQUEST_HEADERS.test(name)));
}

/** The path as a server would read it, unless servers could disagree about that. */
export function plainPath({ pathname }: URL): string | undefined {
  try {
    const path = decodeURIComponent(pathname);
    return /[\\;%?#\p{Cc}]|\/\.\.?(\/|$)/u.test(path) ? undefined : path.replace(/\/+/g, "/");
  } catch {
    return undefined;
  }
}

export function objection(method: string, path: string, query: URLSearchParams): string | undefined {
  const reads = method === "GET" || method === "HEAD" || (method === "POST" && READING_POSTS.test(path));
  if (!reads || query.has("_method")) return "a registry can only be read from here";
  const asksForToken = /\/token\/?$/.test(path) && query.size > 0;
  return ACCOUNT_PATHS.test(path) || asksForToken ? "that address gives out credentials" : undefined;
}

export function isUnderPaths(path: string, prefixes: readonly string[]): boolean {
  return prefixes.length === 0 || prefixes.some((prefix) => `${path}/`.startsWith(prefix.replace(/\/?$/, "/")));
}

/** Writes over each form in place, so that lengths stay right. */
export function blank(bytes: Buffer, forms: readonly Buffer[]): Buffer {
  for (const form of forms) {
    for (let at = bytes.indexOf(form); at !== -1; at = bytes.indexOf(form, at + form.length)) {
      bytes.fill("*", at, at + form.length);
    }
  }
  return bytes;
}

/** The same for a stream. It holds back enough to see a form that spans two chunks. */
export function blanking(forms: readonly Buffer[]): Transform {
  const longest = Math.max(0, ...forms.map(({ length }) => length));
  let held: Buffer = Buffer.alloc(0);
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const bytes = blank(Buffer.concat([held, chunk]), forms);
      const safe = Math.max(0, bytes.length - longest);
      held = bytes.subarray(safe);
      done(null, bytes.subarray(0, safe));
    },
    flush: (done) => done(null, held),
  });
}
