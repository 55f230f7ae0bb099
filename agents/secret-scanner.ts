// The one secret scanner, for the hub and the worker.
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
