// A hidden first line lets the hub find what it has already posted.

export const STATUS_KEY = "status";

/** Keys are made of ids, SHAs and logins, never of free text. */
export function marker(key: string): string {
  return `<!-- questline:${key} -->`;
}

/** Only the first line counts, which agents' text never is. */
export function keyOf(body: string): string | undefined {
  return /^<!-- questline:(\S+) -->/.exec(body)?.[1];
}
