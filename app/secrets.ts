// A quest's refs are as public as the repository, so a credential in a change is taken out before it is stored.
import { findSecrets, type Secret } from "../agents/secret-scanner.ts";

export { findSecrets, type Secret };

const PLACEHOLDER = "SECRET_REMOVED";

export function without(content: string, secrets: Secret[]): string {
  return secrets.reduce((rest, { text }) => rest.replaceAll(text, PLACEHOLDER), content);
}

/** Takes secrets out of every string in some JSON data. The ledger is public too, and push protection would refuse it. */
export async function scrubbed<Data>(data: Data): Promise<Data> {
  const texts: string[] = [];
  const json = JSON.stringify(data, (_, value: unknown) => (typeof value === "string" && texts.push(value), value));
  const secrets = await findSecrets("text.txt", texts.join("\n"));
  if (secrets.length === 0) return data;
  return JSON.parse(json, (_, value: unknown) => (typeof value === "string" ? without(value, secrets) : value)) as Data;
}
