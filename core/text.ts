const MARKER = "… [cut]";

/** Keeps the start of a text that is too long, and says that it did. */
export function cut(text: string, max: number): string {
  if (text.length <= max) return text;
  return text.slice(0, max - MARKER.length).toWellFormed() + MARKER;
}

/** Keeps the end, which is where a command says why it failed. */
export function tail(text: string, max: number): string {
  if (text.length <= max) return text;
  return `[cut] …${text.slice(MARKER.length - max).toWellFormed()}`;
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** Labels, logins and keywords match as people type them. */
export function fold(name: string): string {
  return name.trim().toLowerCase();
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
