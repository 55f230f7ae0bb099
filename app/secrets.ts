// A quest's refs are as public as the repository, so a credential in a change is taken out before it is stored.
import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

// It would keep a record of every file for the life of the process.
secretLintProfiler.setEnabled(false);

/**
 * An agent must not be able to switch the scan off with a comment. Passwords in addresses are left to the security
 * review, because tests and examples are full of harmless ones.
 */
const UNUSED = /filter-comments|basicauth|database-connection-string/;
const config = { rules: rules.filter(({ meta }) => !UNUSED.test(meta.id)).map((rule) => ({ id: rule.meta.id, rule })) };
const PLACEHOLDER = "SECRET_REMOVED";

export interface Secret {
  text: string;
  kind: string;
  line: number;
}

export async function findSecrets(path: string, content: string): Promise<Secret[]> {
  const source = { content, filePath: path, ext: /\.\w+$/.exec(path)?.[0], contentType: "text" } as const;
  const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
  return messages
    .map(({ range, ruleId, loc }) => ({
      text: content.slice(...range).trim(),
      kind: ruleId.replace("@secretlint/secretlint-rule-", ""),
      line: loc.start.line,
    }))
    .filter(({ text }) => text !== "");
}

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
