// A quest's refs are as public as the repository, so a credential in a change is taken out before it is stored.
import { findSecrets, type Secret } from "../agents/secret-scanner.ts";

export { findSecrets, type Secret };

const PLACEHOLDER = "SECRET_REMOVED";

/** Gives the places where any of these secrets stands in a text, in one pass however many there are. */
function finder(secrets: Secret[]): (content: string) => Generator<{ at: number; text: string }> {
  const texts = new Set(secrets.map(({ text }) => text));
  const lengths = [...new Set(Array.from(texts, ({ length }) => length))].sort((a, b) => b - a);
  const lead = Math.min(12, lengths.at(-1) ?? 1);
  const starts = new Set(Array.from(texts, (text) => text.slice(0, lead)));
  const firsts = new Set(Array.from(texts, (text) => text.charCodeAt(0)));
  return function* (content) {
    for (let at = 0; at < content.length; at++) {
      if (!firsts.has(content.charCodeAt(at)) || !starts.has(content.slice(at, at + lead))) continue;
      const text = lengths.map((length) => content.slice(at, at + length)).find((each) => texts.has(each));
      if (text) yield { at, text };
    }
  };
}

export function notIn(content: string, secrets: Secret[]): Secret[] {
  const present = new Set(Array.from(finder(secrets)(content), ({ text }) => text));
  return secrets.filter(({ text }) => !present.has(text));
}

export function remover(secrets: Secret[]): (content: string) => string {
  const find = finder(secrets);
  return (content) => {
    let [kept, end] = ["", 0];
    for (const { at, text } of find(content)) {
      if (at >= end) kept += content.slice(end, at) + PLACEHOLDER;
      end = Math.max(end, at + text.length);
    }
    return kept + content.slice(end);
  };
}

/** Takes secrets out of every string in some JSON data. The ledger is public too, and push protection would refuse it. */
export async function scrubbed<Data>(data: Data): Promise<Data> {
  const texts: string[] = [];
  const json = JSON.stringify(data, (_, value: unknown) => (typeof value === "string" && texts.push(value), value));
  const secrets = await findSecrets("text.txt", texts.join("\n"));
  if (secrets.length === 0) return data;
  const without = remover(secrets);
  return JSON.parse(json, (_, value: unknown) => (typeof value === "string" ? without(value) : value)) as Data;
}
